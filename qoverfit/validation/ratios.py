"""Overfitting ratios: how much worse a rule does out of sample. Above 1 means worse.

They diagnose, and must not be used to choose: a rule that learns nothing has a ratio near 1.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from qoverfit._arrays import Floats
from qoverfit.errors import InputError
from qoverfit.validation.inputs import Returns, as_series
from qoverfit.validation.sharpe import estimate_sharpe


@dataclass(frozen=True)
class MseRatio:
    """The errors of reading a position as a forecast of the market's return.

    Attributes
    ----------
    raw : `mse_out` over `mse_in`. It mostly measures the change in the market's variance.
    normalised : `nmse_out` over `nmse_in`, which takes that out. It stays close to 1 on markets.
    scale : the forecast return per unit of position, fitted in sample and never negative.
    nmse_in, nmse_out : the mean squared error over that of forecasting zero; below 1 is skill.
    reason : why a ratio is NaN or says nothing.
    """

    raw: float
    normalised: float
    scale: float
    mse_in: float
    mse_out: float
    nmse_in: float
    nmse_out: float
    reason: str | None = None


@dataclass(frozen=True)
class SharpeGap:
    """The fall of the Sharpe ratio from in sample to out of sample.

    Attributes
    ----------
    ratio : in over out, softened by `error` so that it is finite and positive at any sign.
    z : the fall in standard errors; standard normal for a rule that was fixed in advance.
    error : the standard error of the fall, in the units of the Sharpe ratios.
    """

    ratio: float
    z: float
    error: float
    reason: str | None = None


def mse_ratio(
    positions_in: Returns, market_in: Returns, positions_out: Returns, market_out: Returns
) -> MseRatio:
    """Compare errors in and out of sample. `positions[t]` is held over the return `market[t]`."""
    inside = _paired(positions_in, market_in, "in-sample")
    outside = _paired(positions_out, market_out, "out-of-sample")
    held, moves = inside
    scale = max(0.0, float(held @ moves / (held @ held))) if held.any() else 0.0
    (mse_in, nmse_in), (mse_out, nmse_out) = _errors(*inside, scale), _errors(*outside, scale)
    reason = None
    if math.isnan(nmse_in + nmse_out):
        reason = "the market did not move"
    elif scale == 0:
        reason = "no in-sample edge, so the normalised ratio is 1 and says nothing"
    raw, normalised = _over(mse_out, mse_in), _over(nmse_out, nmse_in)
    return MseRatio(raw, normalised, scale, mse_in, mse_out, nmse_in, nmse_out, reason)


def sharpe_gap(returns_in: Returns, returns_out: Returns) -> SharpeGap:
    """Compare the per-bar Sharpe ratios of net returns over cash. It needs no positions."""
    inside, outside = estimate_sharpe(returns_in), estimate_sharpe(returns_out)
    error = math.hypot(inside.standard_error, outside.standard_error)
    return gap_between(inside.sharpe, outside.sharpe, error)


def gap_between(sharpe_in: float, sharpe_out: float, error: float) -> SharpeGap:
    """The gap between two Sharpe ratios, whose difference has the standard error `error`."""
    if math.isnan(sharpe_in + sharpe_out):
        side = "in" if math.isnan(sharpe_in) else "out of"
        return SharpeGap(math.nan, math.nan, math.nan, f"the returns do not vary {side} sample")
    # x + √(x² + s²) is s·exp(asinh(x / s)), which loses no digits when x is negative.
    ratio = math.exp(math.asinh(sharpe_in / error) - math.asinh(sharpe_out / error))
    return SharpeGap(ratio, (sharpe_in - sharpe_out) / error, error)


def _paired(positions: Returns, market: Returns, side: str) -> tuple[Floats, Floats]:
    held = as_series(positions, min_rows=1, name=f"{side} positions")
    moves = as_series(market, min_rows=1, name=f"{side} market returns")
    if len(held) != len(moves):
        raise InputError(
            f"There are {len(held):,} {side} positions for {len(moves):,} market returns. "
            "Give the position that is held over each return."
        )
    return held, moves


def _errors(held: Floats, moves: Floats, scale: float) -> tuple[float, float]:
    missed = moves - scale * held
    squares = float(missed @ missed)
    return squares / len(moves), _over(squares, float(moves @ moves)) if moves.any() else math.nan


def _over(error: float, other: float) -> float:
    if other == 0:
        return math.inf if error > 0 else math.nan
    return error / other
