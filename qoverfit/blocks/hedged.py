"""Timing returns where positions are unknown: a trial's returns less its part of the market's.

A trial that holds `x` earns `x r`, so taking off `r` times its mean position leaves what `timing`
would compute from `x` itself, but for costs. The mean position is estimated from the returns.
"""

from __future__ import annotations

import numpy as np

from qoverfit._arrays import Bools, Floats, Ints
from qoverfit.blocks.scores import NO_VARIANCE
from qoverfit.blocks.timing import Timing, TimingBasis

#: Moves smaller than this, in typical moves squared, say too little about the position.
_SMALL_MOVE = 0.1
#: A trial with less of its variance left than this only holds the market. What remains is
#: dividends, fees and rounding, which can be steady enough to pass for skill.
_PASSIVE = 0.01


class Hedge:
    """Takes one market out of trials' returns in excess of cash."""

    def __init__(self, moves: Floats, bars_per_year: float) -> None:
        basis = TimingBasis(moves, bars_per_year)
        self.moves, self.weight = moves, basis.weight
        own = self.weight * (moves - np.average(moves, weights=self.weight))
        unit = basis.typical_shock or 1.0
        squares = (own / unit) ** 2
        # Least squares would weigh a bar's position by its squared move, and so miss the mean of a
        # rule that prefers calm days. Dividing by the move weighs all but the smallest alike.
        inverse = 1 / (squares + _SMALL_MOVE)
        self.lens = own * inverse * self.weight
        # Whatever the basis adds to a shock reaches a trial through the position that it implies.
        implied = own * inverse / (unit**2 * np.mean(squares * inverse) or 1.0)
        self.correction = 1 + implied * (basis.shock - own)
        # Weights that give the variance had every move been of typical size. They leave alone the
        # risk that does not come from the market, which shows on the bars where it hardly moved.
        parts = np.array([inverse, squares < _SMALL_MOVE / 2])
        sums = np.array([np.ones(len(moves)), squares])
        self.typical = np.linalg.lstsq(sums @ parts.T, sums.sum(axis=1))[0] @ parts

    def timing(self, excess: Floats, present: Bools | None, edges: Ints) -> Timing:
        """Of trials (rows) that are 0 wherever they are not `present`."""
        score = self.weight * self._less_market(excess, present, self.weight)
        active = self._less_market(excess, present, np.ones(len(self.weight)))
        squares = score * score
        shortfall = squares @ self.typical / np.maximum(squares.sum(axis=1), 1e-300)
        caution = np.sqrt(np.maximum(shortfall, 1.0))[:, None]
        return _timing(excess, score * self.correction, active, caution, edges)

    def _less_market(self, excess: Floats, present: Bools | None, weight: Floats) -> Floats:
        lens = self.lens * weight
        lens -= lens.mean()  # so that a steady gain is not taken for a position
        if present is None:
            return excess - np.outer(excess @ lens / (self.moves @ lens or np.inf), self.moves)
        moves = present * self.moves
        scale = moves @ lens
        return excess - (excess @ lens / np.where(scale, scale, np.inf))[:, None] * moves


def unhedged(excess: Floats, present: Bools | None, edges: Ints) -> Timing:
    """In place of `Hedge.timing` where the market is unknown: drift is left in."""
    return _timing(excess, excess, excess, 1.0, edges)


def _timing(
    excess: Floats, score: Floats, active: Floats, caution: Floats | float, edges: Ints
) -> Timing:
    """`caution` multiplies each trial's standard deviation."""
    mean, variance = excess.mean(axis=1), excess.var(axis=1)
    timed = active.var(axis=1) > _PASSIVE * variance
    timed &= variance > NO_VARIANCE * mean**2
    if not timed.all():
        score, active = score * timed[:, None], active * timed[:, None]
    return Timing.from_bars(score, score * caution, active, edges, passive=excess - active)
