"""What a Study judges: a sweep of ours, or another tool's results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.blocks import Chunks
from qoverfit.blocks.summary import Census


class Source(Protocol):
    """Trials, numbered from 0, over the same bars. Per-bar arrays cover the scored bars."""

    name: str
    #: The columns of `table` that tell trials apart.
    parameters: list[str]
    index: pd.Index
    #: The first bar of each block, then the number of bars.
    edges: Ints

    @property
    def table(self) -> pd.DataFrame:
        """A row per trial: its `parameters`, then the columns of `blocks.summary.summarise`."""

    @property
    def census(self) -> Census: ...

    @property
    def chunks(self) -> Chunks: ...

    @property
    def warmup(self) -> int:
        """How many bars a trial looks back over, as far as is known."""

    @property
    def benchmark(self) -> Floats | None:
        """The returns of buying and holding."""

    @property
    def moves(self) -> Floats | None:
        """The market's return over which each bar's position is held."""

    def settings(self, trial: int) -> dict[str, Any]: ...

    def returns(self, trial: int) -> Floats: ...

    def positions(self, trial: int) -> Floats | None: ...

    def timing(self, trials: Ints, edges: Ints) -> Floats:
        """Some trials' `Timing.score`, summed between other `edges`."""

    def joined(self, pieces: Sequence[tuple[int, int, int | None]]) -> Floats:
        """The returns of one account that trades each `(first bar, end bar, trial)` in turn."""
