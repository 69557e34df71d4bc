"""A whole search's block table, handed out a chunk of trials at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

import numpy as np

from qoverfit._arrays import Bools, Floats, Ints
from qoverfit.blocks.table import BlockTable

Summary = TypeVar("Summary")

#: Trials per chunk of a kept table: enough for fast matrix products, small enough for the cache.
_ROWS = 2048


class Chunks(Protocol):
    """Trials that may be too many to hold, so that each statistic is a reduction over chunks."""

    @property
    def bars(self) -> Floats:
        """The number of bars in each block."""

    @property
    def bars_per_year(self) -> float: ...

    def __len__(self) -> int: ...

    def map(self, summarise: Callable[[BlockTable], Summary]) -> Iterator[Summary]:
        """Yield `summarise` of each chunk, in order of trial id. No chunk is empty.

        It may run in another thread or on another machine, and each call may simulate every trial
        again: pass a pure function that returns something small, and make few passes.
        """

    def only(self, keep: Bools) -> Chunks:
        """The trials for which `keep[id]` is true, with their ids unchanged."""

    def untimed(self) -> Chunks:
        """The same trials, for a statistic that does not read `timing`, which is dear to make."""

    def rows(self, ids: Ints) -> BlockTable:
        """The table of a few trials, in the order given; an id may repeat."""


class KeptChunks:
    """The chunks of a table that is held in memory."""

    def __init__(self, table: BlockTable) -> None:
        self.table = table
        self.bars = table.bars
        self.bars_per_year = table.bars_per_year

    def __len__(self) -> int:
        return len(self.table)

    def map(self, summarise: Callable[[BlockTable], Summary]) -> Iterator[Summary]:
        for first in range(0, len(self), _ROWS):
            yield summarise(self.table.take(slice(first, first + _ROWS)))

    def only(self, keep: Bools) -> KeptChunks:
        rows = keep[self.table.ids]
        return self if rows.all() else KeptChunks(self.table.take(rows))

    def untimed(self) -> KeptChunks:
        return self

    def rows(self, ids: Ints) -> BlockTable:
        return self.table.take(np.searchsorted(self.table.ids, ids))
