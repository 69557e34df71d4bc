"""How far the Sharpe ratio and the drawdown could have differed by luck alone."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from qoverfit._arrays import Floats
from qoverfit._jit import kernel
from qoverfit.blocks.scores import sharpe_from_sums
from qoverfit.errors import InputError
from qoverfit.validation.bootstrap import MIN_PERIODS, Bootstrap, Rows, block_length
from qoverfit.validation.inputs import Returns, as_series, between


@dataclass(frozen=True, eq=False)
class Range:
    """A figure as `observed`, and the central range of its `draws`; NaN where returns are flat."""

    observed: float
    low: float
    median: float
    high: float
    confidence: float
    draws: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class BootstrapRanges:
    """Ranges of the Sharpe ratio and of the drawdown (a positive fraction), and the block used."""

    sharpe: Range
    max_drawdown: Range
    block: float


def bootstrap_ranges(
    returns: Returns,
    confidence: float = 0.9,
    *,
    bars_per_year: float = 1.0,
    cash: float = 0.0,
    reps: int = 1000,
    block: float | None = None,
    seed: int = 0,
) -> BootstrapRanges:
    """Percentile ranges for one series, by the stationary bootstrap. They ignore selection.

    The Sharpe ratio is of the returns less `cash` per bar, and is per bar unless `bars_per_year`
    is given. `block` is the mean block length, by default `block_length`.
    """
    values = _fractions(as_series(returns, min_rows=MIN_PERIODS))
    confidence = between(confidence, "confidence", 0, 1)
    annualise = math.sqrt(between(bars_per_year, "bars_per_year", 0))
    bootstrap = Bootstrap(len(values), block_length(values) if block is None else block, reps, seed)
    cash = between(cash, "cash")
    walks = [_walk(values, _in_order(values), cash)]
    walks += (_walk(values, rows, cash) for rows in bootstrap.rows())
    sums, squares, drawdowns = np.concatenate(walks, axis=1)
    sharpes = sharpe_from_sums(sums, squares, len(values)) * annualise
    return BootstrapRanges(
        _range(sharpes, confidence), _range(drawdowns, confidence), bootstrap.block
    )


def reordered_drawdown(
    trade_returns: Returns, confidence: float = 0.9, *, reps: int = 1000, seed: int = 0
) -> Range:
    """The range of the drawdown had the same trades come in another order.

    `trade_returns` are fractions of equity, which compound; cash profits cannot be reordered.
    Equity is seen between trades only, so falls inside a trade are missed.
    """
    values = _fractions(as_series(trade_returns, name="trade returns"))
    confidence = between(confidence, "confidence", 0, 1)
    plan = Bootstrap(len(values), 1.0, reps, seed)
    walks = [_walk(values, _in_order(values), 0.0)]
    walks += (_walk(values, rows, 0.0) for rows in plan.permutations())
    return _range(np.concatenate(walks, axis=1)[2], confidence)


def _fractions(values: Floats) -> Floats:
    """An account is wiped out once at most, and by little more than all that it has."""
    if (values < -1).sum() > 1 or values.min() < -10:
        raise InputError(
            f"A return of {values.min():g} loses more than everything. "
            "Give fractions of equity (0.01 for 1%), not percentages or cash profits."
        )
    return values


def _in_order(values: Floats) -> Rows:
    return np.arange(len(values), dtype=np.uint32)[None]


def _range(figures: Floats, confidence: float) -> Range:
    """`figures` holds the observed one first."""
    draws = figures[1:][~np.isnan(figures[1:])]
    shares = [(1 - confidence) / 2, 0.5, (1 + confidence) / 2]
    low, median, high = np.quantile(draws, shares).tolist() if len(draws) else [math.nan] * 3
    return Range(float(figures[0]), low, median, high, confidence, draws)


@kernel()
def _walk(values: Floats, rows: Rows, cash: float) -> Floats:
    """For each order of `rows`: the sum of excess returns, of their squares, and the drawdown."""
    figures = np.empty((3, len(rows)))
    for rep in range(len(rows)):
        total = squares = 0.0
        of_peak = lowest = 1.0
        for row in rows[rep]:
            total += values[row] - cash
            squares += (values[row] - cash) ** 2
            of_peak = min(of_peak * max(1 + values[row], 0.0), 1.0)
            lowest = min(lowest, of_peak)
        figures[0, rep], figures[1, rep], figures[2, rep] = total, squares, 1 - lowest
    return figures
