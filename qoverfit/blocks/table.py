"""A chunk of trials, summed over contiguous blocks of time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np

from qoverfit._arrays import Bools, Floats, Ints
from qoverfit.blocks.timing import Timing

#: The log growth recorded for the bar on which an account is wiped out. It is finite so that
#: blocks still add up, and low enough that its exponential is exactly zero.
RUIN = -1e6


@dataclass(frozen=True)
class Path:
    """The course of log equity inside each block, from which drawdowns over any blocks follow.

    `high` (≥ 0) and `low` (≤ 0) are measured from the block's start. `fall` (≥ 0) is the deepest
    drop from an earlier peak in the same block, its start included.
    """

    high: Floats
    low: Floats
    fall: Floats


@dataclass(frozen=True)
class BlockTable:
    """Sums per trial and block. Arrays have shape (trials, blocks) unless they say otherwise.

    Attributes
    ----------
    ids : (trials,) each row's number in the whole search, ascending.
    bars : (blocks,) the number of bars in each block.
    returns, squares, downside : sums of the net return in excess of cash, of its square, and of
        its square on losing bars.
    growth : the log of equity's growth, interest included.
    exposure : the sum of the absolute position.
    trades : trades opened. One that is already open when scoring starts counts in the first block.
    costs : the sum of fees and holding costs, as fractions of equity.
    timing : what the verdict needs; a plain sweep leaves it out.
    path : what drawdowns need; present only when asked for.
    """

    ids: Ints
    bars: Floats
    bars_per_year: float
    returns: Floats
    squares: Floats
    downside: Floats
    growth: Floats
    exposure: Floats
    trades: Floats
    costs: Floats
    timing: Timing | None = None
    path: Path | None = None

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def years(self) -> float:
        return float(self.bars.sum() / self.bars_per_year)

    def take(self, rows: Ints | Bools | slice) -> BlockTable:
        """The table of some of the rows (positions in this table, not ids)."""
        return replace(_combine([self], lambda arrays: arrays[0][rows]), ids=self.ids[rows])

    @staticmethod
    def stack(tables: Sequence[BlockTable]) -> BlockTable:
        """One table of all the rows of `tables`, which share their blocks."""
        if len(tables) == 1:
            return tables[0]
        ids = np.concatenate([table.ids for table in tables])
        return replace(_combine(tables, np.concatenate), ids=ids)

    @staticmethod
    def from_returns(
        returns: Floats,
        edges: Ints,
        bars_per_year: float,
        *,
        cash: float = 0.0,
        path: bool = False,
    ) -> BlockTable:
        """Sum per-bar net returns of shape (trials, bars); `cash` is the interest per bar.

        Returns alone do not show positions: a bar with a return counts as exposed, the first of a
        run of them as a trade, and costs are zero. Callers that know better replace those fields.
        """
        excess = returns - cash
        exposed = returns != 0
        opened = exposed.copy()
        opened[:, 1:] &= ~exposed[:, :-1]
        with np.errstate(divide="ignore"):
            growth = np.maximum(np.log1p(np.maximum(returns, -1.0)), RUIN)
        return BlockTable(
            ids=np.arange(len(returns)),
            bars=np.diff(edges).astype(np.float64),
            bars_per_year=bars_per_year,
            returns=block_sums(excess, edges),
            squares=block_sums(excess * excess, edges),
            downside=block_sums(np.minimum(excess, 0.0) ** 2, edges),
            growth=block_sums(growth, edges),
            exposure=block_sums(exposed, edges),
            trades=block_sums(opened, edges),
            costs=np.zeros((len(returns), len(edges) - 1)),
            path=_path(growth, edges) if path else None,
        )


def even_edges(bars: int, blocks: int) -> Ints:
    """Edges of `blocks` near-equal blocks (fewer if there are fewer bars), from 0 to `bars`."""
    count = min(blocks, bars)
    return np.arange(count + 1, dtype=np.int64) * bars // count


def block_sums(values: Floats | Bools, edges: Ints) -> Floats:
    """Sum the last axis between strictly increasing `edges`."""
    return np.add.reduceat(values[..., : edges[-1]], edges[:-1], axis=-1, dtype=np.float64)


def _path(growth: Floats, edges: Ints) -> Path:
    high, low, fall = np.empty((3, len(growth), len(edges) - 1))
    for block in range(len(edges) - 1):
        level = growth[:, edges[block] : edges[block + 1]].cumsum(axis=1)
        peak = np.maximum(np.maximum.accumulate(level, axis=1), 0.0)
        high[:, block] = peak[:, -1]
        low[:, block] = level.min(axis=1, initial=0.0)
        fall[:, block] = (peak - level).max(axis=1)
    return Path(high, low, fall)


def _combine(parts: Sequence[Any], join: Callable[[list[Floats]], Floats]) -> Any:
    """Apply `join` to each (trials, blocks) array of like dataclasses, nested ones included."""
    changes = {}
    for field in fields(parts[0]):
        values = [getattr(part, field.name) for part in parts]
        if is_dataclass(values[0]):
            changes[field.name] = _combine(values, join)
        elif np.ndim(values[0]) == 2:
            changes[field.name] = join(values)
    return replace(parts[0], **changes)
