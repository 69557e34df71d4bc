"""How a search's winner is chosen and tested."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from qoverfit._arrays import Ints
from qoverfit.blocks.scores import PATH_SCORES, SCORES
from qoverfit.errors import InputError, unknown
from qoverfit.validation.inputs import whole
from qoverfit.validation.plan import block_edges

Split = float | str | date


@dataclass(frozen=True)
class Judging:
    """The keywords that `analyze` and `audit` share.

    Attributes
    ----------
    objective : "sharpe", "total_return", "sortino", "calmar" or "max_drawdown" (the least wins).
    min_trades : the fewest trades that a winner needs over the whole history.
    split : the share of the scored bars that is in sample, or the first date that is not.
    folds : the number of cross-validation folds, and of walk-forward steps.
    seed : seeds every random draw.
    """

    objective: str = "sharpe"
    min_trades: int = 10
    split: Split = 0.7
    folds: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        if self.objective not in SCORES:
            raise unknown("objective", self.objective, SCORES)
        whole(self.min_trades, "min_trades", 0)
        whole(self.seed, "seed", 0)
        if isinstance(self.split, str) and self.split.startswith(("0.", ".")):
            object.__setattr__(self, "split", float(pd.to_numeric(self.split, errors="coerce")))

    @property
    def needs_path(self) -> bool:
        return self.objective in PATH_SCORES

    def edges(self, index: pd.Index) -> Ints:
        """Block edges over the scored bars, one of them at the split."""
        return block_edges(len(index), self.split_bar(index), folds=self.folds)

    def split_bar(self, index: pd.Index) -> int:
        """The first out-of-sample bar."""
        split = self.split
        if isinstance(split, float) and 0 < split < 1:
            return round(split * len(index))
        when = pd.NaT
        if isinstance(split, str | date | np.datetime64) and isinstance(index, pd.DatetimeIndex):
            when = pd.to_datetime(split, format="ISO8601", errors="coerce")
        if when is pd.NaT:
            raise InputError(
                f"The split {split!r} is neither a fraction between 0 and 1, such as 0.7, nor a "
                "date of the data written as 2019-01-31."
            )
        when = when.tz_convert(index.tz) if when.tz else when.tz_localize(index.tz)
        if not index[0] < when <= index[-1]:
            raise InputError(
                f"The split {split} is outside the scored bars, which run from "
                f"{index[0]:%Y-%m-%d} to {index[-1]:%Y-%m-%d}. Choose a date between them."
            )
        return int((index < when).sum())
