"""How far the Sharpe ratio and the drawdown could have differed by luck alone."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from qoverfit._arrays import Floats, Ints
from qoverfit._jit import kernel
from qoverfit.blocks import even_edges
from qoverfit.blocks.scores import sharpe_from_sums
from qoverfit.errors import InputError
from qoverfit.validation.bootstrap import MIN_PERIODS, Bootstrap, Rows, block_length
from qoverfit.validation.inputs import Returns, as_series, between

#: A longer series is resampled in this many stretches, each summarised exactly.
_MOST_STRETCHES = 3000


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
    is given. `block` is the mean block length, by default `block_length`. Over 3,000 bars,
    neighbours are joined into 3,000 stretches that stay whole, so no block is shorter than one.
    """
    values = _fractions(as_series(returns, min_rows=MIN_PERIODS))
    confidence = between(confidence, "confidence", 0, 1)
    annualise = math.sqrt(between(bars_per_year, "bars_per_year", 0))
    steps = _stretches(values, even_edges(len(values), _MOST_STRETCHES), between(cash, "cash"))
    size = len(values) / len(steps)
    if block is None:
        block = block_length(steps[:, 1])
    elif size > 1:
        block = max(between(block, "block", 0) / size, 1.0)
    bootstrap = Bootstrap(len(steps), block, reps, seed)
    bars, sums, squares, drawdowns = _walks(steps, bootstrap.rows())
    sharpes = sharpe_from_sums(sums, squares, bars) * annualise
    return BootstrapRanges(
        _range(sharpes, confidence), _range(drawdowns, confidence), bootstrap.block * size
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
    steps = _stretches(values, np.arange(len(values) + 1), 0.0)
    orders = Bootstrap(len(values), 1.0, reps, seed).permutations()
    return _range(_walks(steps, orders)[3], confidence)


def _fractions(values: Floats) -> Floats:
    """An account is wiped out once at most, and by little more than all that it has."""
    if (values < -1).sum() > 1 or values.min() < -10:
        raise InputError(
            f"A return of {values.min():g} loses more than everything. "
            "Give fractions of equity (0.01 for 1%), not percentages or cash profits."
        )
    return values


def _walks(steps: Floats, orders: Iterator[Rows]) -> Floats:
    """`_walk` of the steps as they came, and then in each of the `orders`."""
    given = np.arange(len(steps), dtype=np.uint32)[None]
    return np.concatenate([_walk(steps, rows) for rows in chain([given], orders)], axis=1)


def _range(figures: Floats, confidence: float) -> Range:
    """`figures` holds the observed one first."""
    draws = figures[1:][~np.isnan(figures[1:])]
    shares = [(1 - confidence) / 2, 0.5, (1 + confidence) / 2]
    low, median, high = np.quantile(draws, shares).tolist() if len(draws) else [math.nan] * 3
    return Range(float(figures[0]), low, median, high, confidence, draws)


@kernel()
def _stretches(values: Floats, edges: Ints, cash: float) -> Floats:
    """A row per stretch: its bars, and its sums of excess returns and of their squares; then its
    last and lowest equity, as shares of its first, and as shares of its own peak.
    """
    steps = np.empty((len(edges) - 1, 7))
    for step in range(len(steps)):
        total = squares = 0.0
        equity = low = of_peak = lowest = 1.0
        for value in values[edges[step] : edges[step + 1]]:
            total += value - cash
            squares += (value - cash) ** 2
            equity *= max(1 + value, 0.0)
            of_peak = min(of_peak * max(1 + value, 0.0), 1.0)
            low, lowest = min(low, equity), min(lowest, of_peak)
        bars = float(edges[step + 1] - edges[step])
        steps[step] = bars, total, squares, equity, low, of_peak, lowest
    return steps


@kernel()
def _walk(steps: Floats, rows: Rows) -> Floats:
    """For each order of `rows`: the bars, the two sums, and the drawdown."""
    figures = np.empty((4, len(rows)))
    for rep in range(len(rows)):
        bars = total = squares = 0.0
        of_peak = lowest = 1.0
        for row in rows[rep]:
            bars += steps[row, 0]
            total += steps[row, 1]
            squares += steps[row, 2]
            lowest = min(lowest, min(of_peak * steps[row, 4], steps[row, 6]))
            of_peak = min(of_peak * steps[row, 3], steps[row, 5])
        figures[:, rep] = bars, total, squares, 1 - lowest
    return figures
