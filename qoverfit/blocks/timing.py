"""Timing returns: what a trial earns by varying its position, with the market's drift left out.

A position `x` is known at a bar's open and is credited with the market's move `r` from that open
to the next. A stop or target hit inside a bar therefore leaves at the next open, and no evidence
rests on its assumed fill.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints


@dataclass(frozen=True)
class Timing:
    """Sums, of shape (trials, blocks), of two kinds of timing return, both before costs.

    Attributes
    ----------
    score, score_squares : sums of `v = (x - weighted mean of x) * u` and of its square, where `u`
        is the market's demeaned move divided by its forecast volatility.
    score_floor : what `score_squares` would be if every `u` had its typical size.
    active, active_squares : sums of `(x - mean of x) * (r - mean of r)` and of its square.
    """

    score: Floats
    score_squares: Floats
    score_floor: Floats
    active: Floats
    active_squares: Floats

    @staticmethod
    def from_bars(score: Floats, floor: Floats, active: Floats, edges: Ints) -> Timing:
        """Sum per-bar values of shape (trials, bars); `floor` is a standard deviation."""
        series = (score, score * score, floor * floor, active, active * active)
        return Timing(*(np.add.reduceat(values, edges[:-1], axis=1) for values in series))


class TimingBasis:
    """The per-bar series of one market that timing returns are made from."""

    def __init__(self, moves: Floats, bars_per_year: float) -> None:
        """`moves` holds the market's return over each scored bar."""
        self.surprise = moves - moves.mean()
        variance = float(self.surprise.var()) or 1.0
        decay = 0.94 if bars_per_year < 1000 else 0.97
        earlier = pd.Series(np.concatenate(([variance], self.surprise[:-1] ** 2)))
        recent = earlier.ewm(alpha=1 - decay, adjust=False).mean().to_numpy()
        self.weight = 1 / np.sqrt(0.9 * recent + 0.1 * variance)
        self.shock = self.weight * (moves - np.average(moves, weights=self.weight))
        self.typical_shock = float(np.sqrt(np.mean(self.shock**2)))

    def series(self) -> list[Floats]:
        """The series that the engine sums under each position, for `from_sums`."""
        ones = np.ones(len(self.shock))
        return [ones, self.shock**2, self.surprise**2, self.weight, self.shock, self.surprise]

    def from_sums(self, market: Floats, linear: Floats, squared: Floats) -> Timing:
        """Expand the timing returns from block sums of each of `series`.

        `market` (series, blocks) holds their plain sums. `linear` and `squared` (series, trials,
        blocks) hold their sums times the position and times its square.
        """
        ones, shock2, surprise2, weight, shock, surprise = range(6)

        def mean(by: int) -> Floats:
            return linear[by].sum(axis=1, keepdims=True) / market[by].sum()

        def spread(of: int, centre: Floats) -> Floats:
            return np.maximum(squared[of] - centre * (2 * linear[of] - centre * market[of]), 0.0)

        weighted, plain = mean(weight), mean(ones)
        return Timing(
            score=linear[shock] - weighted * market[shock],
            score_squares=spread(shock2, weighted),
            score_floor=self.typical_shock**2 * spread(ones, weighted),
            active=linear[surprise] - plain * market[surprise],
            active_squares=spread(surprise2, plain),
        )

    def per_bar(self, positions: Floats) -> tuple[Floats, Floats, Floats]:
        """`score`, `floor` and `active` on each bar, for positions of shape (trials, bars)."""
        tilt = positions - (positions @ self.weight)[:, None] / self.weight.sum()
        active = (positions - positions.mean(axis=1, keepdims=True)) * self.surprise
        return tilt * self.shock, np.abs(tilt) * self.typical_shock, active
