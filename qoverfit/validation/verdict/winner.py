"""The figures of the trial that the user would trade."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from qoverfit.blocks import BlockTable, scores
from qoverfit.blocks.table import RUIN
from qoverfit.validation.verdict.luck import round_trips, standardise, timing_of


@dataclass(frozen=True)
class Winner:
    """Sharpe ratios are annual, and NaN where nothing varies.

    Attributes
    ----------
    z : its own timing score, with no allowance for the search.
    sharpe, total_return : of the backtest.
    timing_sharpe : after costs, with the market's drift left out.
    cost_drag : what costs take off `timing_sharpe`.
    held_sharpe : of its positions from open to open, after costs. It differs from `sharpe` by what
        the fills of stops and the sizing of trades add.
    passive_sharpe : the part of `held_sharpe` that its average position would have earned.
    carry : the share of `z` that an unweighted Sharpe ratio keeps: the correlation of its timing
        returns with and without the volatility weights.
    burstiness : by how much its timing returns come in runs; 1 when they do not.
    risk_ratio : the volatility of its timing returns over that of its positions.
    """

    trades: float
    ruined: bool
    z: float
    sharpe: float
    total_return: float
    timing_sharpe: float
    cost_drag: float
    held_sharpe: float
    passive_sharpe: float
    carry: float
    burstiness: float
    risk_ratio: float

    @staticmethod
    def of(row: BlockTable, trades_known: bool) -> Winner:
        """Read a table of one trial."""
        timing, own = timing_of(row), standardise(row, min_trades=0)
        sharpe, net = float(scores.sharpe(row)[0]), timing_sharpe(row, slice(None))
        timing_scatter, held = float(timing.active_squares.sum()), float(timing.held_squares.sum())
        passive = _per_risk(timing.passive.sum(), held, row.years)
        risk_ratio = math.sqrt(timing_scatter / held) if held > 0 else math.nan
        active = timing.active[0] - timing.active.mean()
        return Winner(
            trades=float(round_trips(row, trades_known)[0]),
            ruined=bool(row.growth.min() <= RUIN / 2),
            z=float(own.z[0]) if len(own.z) else math.nan,
            sharpe=sharpe,
            total_return=float(scores.total_return(row)[0]),
            timing_sharpe=net,
            cost_drag=_per_risk(row.costs.sum(), timing_scatter, row.years),
            held_sharpe=passive + float(np.nan_to_num(net)) * risk_ratio,
            passive_sharpe=passive,
            carry=max(_per_risk(own.columns.sum(axis=0) @ active, active @ active, 1.0), 0.0),
            burstiness=float(own.burstiness.max(initial=1.0)),
            risk_ratio=risk_ratio,
        )


def timing_sharpe(row: BlockTable, blocks: slice) -> float:
    """One trial's annual Sharpe ratio over `blocks`, after costs and without the market's drift."""
    timing = timing_of(row)
    gain = timing.active[0, blocks].sum() - row.costs[0, blocks].sum()
    years = row.bars[blocks].sum() / row.bars_per_year
    return _per_risk(gain, timing.active_squares[0, blocks].sum(), years)


def _per_risk(gain: float, squares: float, years: float) -> float:
    return float(gain / math.sqrt(squares * years)) if squares > 0 else math.nan
