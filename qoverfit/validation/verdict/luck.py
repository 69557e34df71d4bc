"""The timing test: does any trial time the market better than the search's luck would?

Each trial gets a z-score, and the search gets their soft maximum. Under the null hypothesis the
z-scores are jointly normal, correlated as the trials' block sums are, so the soft maximum can be
drawn by weighting the blocks with standard normals.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from qoverfit._arrays import Floats, Ints
from qoverfit.blocks import BlockTable, Timing

#: A trial with fewer round trips says too little to be tested.
MIN_TRADES = 10
#: The soft maximum is the most powerful statistic when one trial's expected z is this.
TILT = 2.0
DRAWS = 2000
#: With fewer draws than this beyond a statistic, a bound replaces their count.
_TAIL_DRAWS = 20
#: A sum of squares below this share of its natural size is rounding error.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Scores:
    """The trials that can be tested.

    Attributes
    ----------
    ids, z : (trials,)
    columns : (trials, blocks) block sums, centred and of unit length. The product of two rows
        estimates the correlation of their z-scores.
    steps : (trials, blocks) each block's part of z.
    shares : (trials, blocks) each block's share of the variance of z.
    """

    ids: Ints
    z: Floats
    columns: Floats
    steps: Floats
    shares: Floats


def timing_of(table: BlockTable) -> Timing:
    if table.timing is None:
        raise ValueError("the verdict needs a table that was built with its timing returns")
    return table.timing


def round_trips(table: BlockTable, trades_known: bool) -> Floats:
    """Each trial's trades; where unknown, the most that its time in the market allows."""
    return table.trades.sum(axis=1) if trades_known else table.exposure.sum(axis=1) / 2


def standardise(
    table: BlockTable, trades_known: bool = True, min_trades: int = MIN_TRADES
) -> Scores:
    """Score the trials that traded enough and whose timing returns vary."""
    timing = timing_of(table)
    squares = timing.score_squares.sum(axis=1)
    centred = timing.score - timing.score.mean(axis=1, keepdims=True)
    scatter = np.einsum("ij,ij->i", centred, centred)
    usable = (round_trips(table, trades_known) >= min_trades) & (scatter > _ROUNDING * squares)
    usable &= squares > 0
    rows = slice(None) if usable.all() else usable
    # The floor stops a trial that happened to miss every large move from looking certain.
    variance = np.maximum(squares, timing.score_floor.sum(axis=1))
    steps = timing.score[rows] / np.sqrt(variance[rows, None])
    return Scores(
        ids=table.ids[rows],
        z=steps.sum(axis=1),
        columns=centred[rows] / np.sqrt(scatter[rows, None]),
        steps=steps,
        shares=timing.score_squares[rows] / squares[rows, None],
    )


def null_draws(seed: int, blocks: int) -> Floats:
    """Standard normal weights of shape (blocks, DRAWS); the second half mirrors the first."""
    half = np.random.default_rng(seed).standard_normal((blocks, DRAWS // 2))
    return np.hstack([half, -half])


def log_sum_exp(values: Floats) -> Floats:
    """`log(sum(exp(values)))` along the first axis, without overflow."""
    peak = values.max(axis=0)
    return peak + np.log(np.exp(values - peak).sum(axis=0))


def soft_maximum(z: Floats) -> Floats:
    """A figure between the mean and the maximum of `z`, along its first axis."""
    return (log_sum_exp(TILT * z) - math.log(len(z))) / TILT


def tail_probability(statistic: float, null: Floats) -> float:
    """The chance that luck gives a soft maximum this high, from draws of it.

    Beyond the draws it is bounded by a normal tail of unit variance, which is exact for one trial
    and cautious for more (the Gaussian isoperimetric inequality).
    """
    beyond = int((null >= statistic).sum())
    if beyond >= _TAIL_DRAWS:
        return (beyond + 1) / (len(null) + 1)
    anchor, deviate = _tail(null)
    return 0.5 * math.erfc((deviate + statistic - anchor) / math.sqrt(2))


def critical_value(level: float, null: Floats) -> float:
    """The soft maximum whose `tail_probability` is `level`."""
    if level * len(null) > _TAIL_DRAWS:
        return float(np.quantile(null, 1 - level))
    anchor, deviate = _tail(null)
    return anchor - NormalDist().inv_cdf(level) - deviate


def _tail(null: Floats) -> tuple[float, float]:
    """Where counting stops, and the normal deviate with the same chance beyond it."""
    anchor = float(np.partition(null, -_TAIL_DRAWS)[-_TAIL_DRAWS])
    return anchor, -NormalDist().inv_cdf((_TAIL_DRAWS + 1) / (len(null) + 1))
