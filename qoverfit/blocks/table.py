"""A chunk of trials, summed over contiguous blocks of time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np

from qoverfit._arrays import Bools, Floats, Ints
from qoverfit._jit import kernel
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
    trades : round trips. Opening a trade counts 1, and adding to one counts the share of equity
        added. One that is already open when scoring starts counts in the first block.
    additions : the part of `trades` that comes from adding, if any can.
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
    additions: Floats | None = None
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
        sums = np.empty((9, len(returns), len(edges) - 1))
        _sum_returns(np.ascontiguousarray(returns, np.float64), edges, float(cash), sums)
        total, squares, downside, exposure, trades = sums[:5]
        growth, high, low, fall = log_growth(sums[5:])
        return BlockTable(
            ids=np.arange(len(returns)),
            bars=np.diff(edges).astype(np.float64),
            bars_per_year=bars_per_year,
            returns=total,
            squares=squares,
            downside=downside,
            growth=growth,
            exposure=exposure,
            trades=trades,
            costs=np.zeros_like(total),
            path=Path(high, low, -fall) if path else None,
        )


def even_edges(bars: int, blocks: int) -> Ints:
    """Edges of `blocks` near-equal blocks (fewer if there are fewer bars), from 0 to `bars`."""
    count = min(blocks, bars)
    return np.arange(count + 1, dtype=np.int64) * bars // count


def block_sums(values: Floats | Bools, edges: Ints) -> Floats:
    """Sum the last axis between strictly increasing `edges`."""
    return np.add.reduceat(values[..., : edges[-1]], edges[:-1], axis=-1, dtype=np.float64)


def log_growth(ratios: Floats) -> Floats:
    """Turn ratios of equity into logs, in place."""
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(ratios, out=ratios), RUIN, out=ratios)


@kernel()
def _sum_returns(returns: Floats, edges: Ints, cash: float, sums: Floats) -> None:
    for trial, row in enumerate(returns):
        was_held = False
        for block in range(len(edges) - 1):
            total = squares = downside = 0.0
            exposure = trades = 0
            level = high = low = fall = 1.0
            for gain in row[edges[block] : edges[block + 1]]:
                excess, held = gain - cash, gain != 0
                total += excess
                squares += excess * excess
                downside += min(excess, 0.0) ** 2
                exposure, trades, was_held = exposure + held, trades + (held > was_held), held
                level *= max(1 + gain, 0.0)
                high, low = max(high, level), min(low, level)
                if level < fall * high:
                    fall = level / high
            counts = float(exposure), float(trades)
            for at, value in enumerate((total, squares, downside, *counts, level, high, low, fall)):
                sums[at, trial, block] = value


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
