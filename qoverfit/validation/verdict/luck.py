"""The timing test: does any trial time the market better than the search's luck would?

Each trial gets a z-score, and the search gets their soft maximum. Under the null hypothesis the
z-scores are jointly normal, correlated as the trials' block sums are, so the soft maximum can be
drawn by weighting the blocks with standard normals. The soft maximum finds an edge that many trials
share; a small part of the error rate is kept for one that a single trial has to itself.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from qoverfit._arrays import Floats, Ints
from qoverfit.blocks import BlockTable, Timing

#: A trial with fewer round trips says too little to be tested.
MIN_TRADES = 10
#: The soft maximum is the most powerful statistic when one trial's expected z is this.
TILT = 1.5
DRAWS = 2000
#: A trial with this many round trips counts half as much as one with very many.
_HALF_WEIGHT = 50
#: The share of the error rate that is kept for the highest z-score.
_LONE_SHARE = 0.1
#: By how many standard errors the blocks may scatter more widely than the bars imply.
_SCATTER_LEEWAY = 2.4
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
    weights : (trials,) how much each counts. Rare traders have the most luck and the least room
        for skill.
    burstiness : (trials,) the variance of the block sums over what the bars imply; at least 1.
    columns : (trials, blocks) block sums, centred and of unit length. The product of two rows
        estimates the correlation of their z-scores.
    steps : (trials, blocks) each block's part of z.
    shares : (trials, blocks) each block's share of the variance of z.
    """

    ids: Ints
    z: Floats
    weights: Floats
    burstiness: Floats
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
    squares, floor = timing.score_squares.sum(axis=1), timing.score_floor.sum(axis=1)
    centred = timing.score - timing.score.mean(axis=1, keepdims=True)
    scatter = np.einsum("ij,ij->i", centred, centred)
    trades = round_trips(table, trades_known)
    usable = (trades >= min_trades) & (scatter > _ROUNDING * squares) & (squares * floor > 0)
    rows = slice(None) if usable.all() else usable
    # The floor stops a trial that happened to miss every large move from looking certain.
    variance = np.maximum(squares, floor)[rows]
    burstiness = np.maximum(scatter[rows] / variance, 1.0)
    # Bars that echo each other, as stale prices make them, are not separate pieces of evidence.
    leeway = 1 + _SCATTER_LEEWAY * math.sqrt(2 / len(table.bars))
    variance *= np.maximum(burstiness / leeway, 1.0)
    steps = timing.score[rows] / np.sqrt(variance[:, None])
    return Scores(
        ids=table.ids[rows],
        z=steps.sum(axis=1),
        weights=trades[rows] / (trades[rows] + _HALF_WEIGHT),
        burstiness=burstiness,
        columns=centred[rows] / np.sqrt(scatter[rows, None]),
        steps=steps,
        shares=timing.score_floor[rows] / floor[rows, None],
    )


@lru_cache(maxsize=8)
def null_draws(seed: int, blocks: int) -> NDArray[np.float32]:
    """Standard normal weights of shape (blocks, DRAWS); the second half mirrors the first."""
    half = np.random.default_rng(seed).standard_normal((blocks, DRAWS // 2), np.float32)
    draws = np.hstack([half, -half])
    draws.flags.writeable = False
    return draws


def log_sum_exp(values: Floats) -> Floats:
    """`log(sum(exp(values)))` along the first axis, without overflow."""
    peak = values.max(axis=0)
    return peak + np.log(np.exp(values - peak).sum(axis=0))


def soft_maximum(z: Floats) -> Floats:
    """A figure between the mean and the maximum of `z`, along its first axis."""
    return (log_sum_exp(TILT * z) - math.log(len(z))) / TILT


def p_value(statistic: float, null: Floats, highest: float, trials: int) -> float:
    """For a search with this soft maximum and this `highest` z-score among its `trials`."""
    pooled = tail_probability(statistic, null)
    if trials == 1:
        return pooled
    lone = trials * _normal_tail(highest) / _LONE_SHARE
    return min(in_any(pooled, 1 / (1 - _LONE_SHARE)), lone)


def critical_values(level: float, null: Floats, trials: int) -> tuple[float, float]:
    """The soft maximum, and the highest z-score, either of which gives a `p_value` of `level`."""
    if trials == 1:
        return (_critical(level, null),) * 2
    lone = -NormalDist().inv_cdf(level * _LONE_SHARE / trials)
    return _critical(in_any(level, 1 - _LONE_SHARE), null), lone


def in_any(chance: float, tries: float) -> float:
    """The chance of at least one success in independent `tries` (Šidák)."""
    if tries == 1 or chance == 1:
        return chance
    return -math.expm1(tries * math.log1p(-chance))


def tail_probability(statistic: float, null: Floats) -> float:
    """The chance that luck gives a soft maximum this high, from draws of it.

    Beyond the draws it is bounded by a normal tail of unit variance, which is exact for one trial
    and cautious for more (the Gaussian isoperimetric inequality).
    """
    beyond = int((null >= statistic).sum())
    if beyond >= _TAIL_DRAWS:
        return (beyond + 1) / (len(null) + 1)
    anchor, deviate = _tail(null)
    return _normal_tail(deviate + statistic - anchor)


def _critical(level: float, null: Floats) -> float:
    """The soft maximum whose `tail_probability` is `level`."""
    if level * len(null) > _TAIL_DRAWS:
        return float(np.quantile(null, 1 - level))
    anchor, deviate = _tail(null)
    return anchor - NormalDist().inv_cdf(level) - deviate


def _normal_tail(z: float) -> float:
    return 0.5 * math.erfc(z / math.sqrt(2))


def _tail(null: Floats) -> tuple[float, float]:
    """Where counting stops, and the normal deviate with the same chance beyond it."""
    anchor = float(np.partition(null, -_TAIL_DRAWS)[-_TAIL_DRAWS])
    return anchor, -NormalDist().inv_cdf((_TAIL_DRAWS + 1) / (len(null) + 1))
