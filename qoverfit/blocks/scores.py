"""The figures that trials are ranked by, over any set of blocks."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from qoverfit._arrays import Bools, Floats
from qoverfit.blocks.table import BlockTable

#: A variance below this share of the mean square is rounding error.
NO_VARIANCE = 1e-12


def total(values: Floats, blocks: Bools | None) -> Floats:
    """Sum the last axis over `blocks`: all of them, one mask, or masks of shape (sets, blocks)."""
    return values.sum(axis=-1) if blocks is None else values @ blocks.T.astype(np.float64)


def sharpe_from_sums(sums: Floats, squares: Floats, bars: Floats | float) -> Floats:
    """The per-bar Sharpe ratio (ddof 1); NaN where the returns do not vary."""
    with np.errstate(divide="ignore", invalid="ignore"):
        scatter = squares - sums * sums / bars
        ratio = sums / bars / np.sqrt(scatter / (bars - 1))
        return np.where(scatter > NO_VARIANCE * squares, ratio, np.nan)


def sharpe(table: BlockTable, blocks: Bools | None = None) -> Floats:
    """Annual Sharpe ratio. Like every score, of shape (trials,), or (trials, sets) for masks."""
    sums = (total(values, blocks) for values in (table.returns, table.squares, table.bars))
    return sharpe_from_sums(*sums) * np.sqrt(table.bars_per_year)


def sortino(table: BlockTable, blocks: Bools | None = None) -> Floats:
    """Annual mean excess return over the root mean square of losses; NaN with no losses."""
    risk = np.sqrt(total(table.downside, blocks) * total(table.bars, blocks) / table.bars_per_year)
    return _ratio(total(table.returns, blocks), risk)


def total_return(table: BlockTable, blocks: Bools | None = None) -> Floats:
    with np.errstate(over="ignore"):
        return np.expm1(total(table.growth, blocks))


def max_drawdown(table: BlockTable, blocks: Bools | None = None) -> Floats:
    """The deepest fall from a peak, as a positive fraction, with the chosen blocks joined up."""
    if table.path is None:
        raise ValueError("drawdowns need a table that was built with its path")
    if blocks is not None and blocks.ndim == 2:
        return np.column_stack([max_drawdown(table, mask) for mask in blocks])
    chosen = slice(None) if blocks is None else blocks
    growth, high = table.growth[:, chosen], table.path.high[:, chosen]
    start = growth.cumsum(axis=1) - growth
    peak = np.maximum.accumulate(start + high, axis=1)
    across = peak[:, :-1] - (start + table.path.low[:, chosen])[:, 1:]
    within = table.path.fall[:, chosen].max(axis=1, initial=0.0)
    return -np.expm1(-np.maximum(within, across.max(axis=1, initial=0.0)))


def calmar(table: BlockTable, blocks: Bools | None = None) -> Floats:
    """Compound annual growth over the maximum drawdown; NaN with no drawdown."""
    years = total(table.bars, blocks) / table.bars_per_year
    with np.errstate(over="ignore"):
        return _ratio(np.expm1(total(table.growth, blocks) / years), max_drawdown(table, blocks))


SCORES: dict[str, Callable[[BlockTable, Bools | None], Floats]] = {
    "sharpe": sharpe,
    "total_return": total_return,
    "sortino": sortino,
    "calmar": calmar,
    "max_drawdown": max_drawdown,
}
#: The scores that need every bar of a trade, and so are computed only when asked for.
PATH_SCORES = frozenset({"calmar", "max_drawdown"})


def merit(table: BlockTable, objective: str, blocks: Bools | None = None) -> Floats:
    """The objective turned so that higher is better; NaN for a trial that holds nothing there."""
    ranked = as_merit(SCORES[objective](table, blocks), objective, total(table.growth, blocks))
    return np.where(total(table.exposure, blocks) > 0, ranked, np.nan)


def as_merit(score: Floats, objective: str, profit: Floats) -> Floats:
    if objective in ("sortino", "calmar"):  # undefined for want of a loss, which beats any ratio
        return np.where(np.isnan(score) & (profit > 0), np.inf, score)
    return -score if objective == "max_drawdown" else score


def _ratio(gain: Floats, risk: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(risk > 0, gain / risk, np.nan)
