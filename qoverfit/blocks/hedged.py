"""Timing returns where positions are unknown: a trial's returns less its usual part of the market's.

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
    """Takes one market, or none, out of trials' returns in excess of cash."""

    def __init__(self, moves: Floats | None, bars_per_year: float) -> None:
        self.moves = moves
        if moves is None:
            return
        basis = TimingBasis(moves, bars_per_year)
        self.weight = basis.weight
        shock = basis.shock / (basis.typical_shock or 1.0)
        # Least squares would weigh a bar's position by its squared move, and so miss the mean of a
        # rule that prefers calm days. Dividing by the move weighs all but the smallest alike.
        self.lens = shock / (shock**2 + _SMALL_MOVE) * self.weight
        self.seen = np.minimum(shock**2 / _SMALL_MOVE, 1.0)

    def timing(self, excess: Floats, present: Bools | None, edges: Ints) -> Timing:
        """Of trials (rows) that are 0 wherever they are not `present`."""
        score = active = excess
        if self.moves is not None:
            score = self.weight * self._less_market(excess, present, self.weight)
            active = self._less_market(excess, present, np.ones(len(self.weight)))
        left = active.var(axis=1)
        timed = left > np.maximum(_PASSIVE * excess.var(axis=1), NO_VARIANCE * _squares(excess))
        score, active = score * timed[:, None], active * timed[:, None]
        return Timing.from_bars(score, score * np.sqrt(_smoothing(score))[:, None], active, edges)

    def _less_market(self, excess: Floats, present: Bools | None, weight: Floats) -> Floats:
        assert self.moves is not None
        lens = self.lens * weight
        lens -= lens.mean()  # so that a steady gain is not taken for a position
        if present is None:
            return excess - np.outer(excess @ lens / (self.moves @ lens or np.inf), self.moves)
        moves = present * self.moves
        scale = moves @ lens
        return excess - (excess @ lens / np.where(scale, scale, np.inf))[:, None] * moves


def _squares(values: Floats) -> Floats:
    return np.einsum("ij,ij->i", values, values) / values.shape[1]


def _smoothing(returns: Floats) -> Floats:
    """By how much autocorrelation, beyond what chance gives, widens the variance of a sum.

    Stale marks and overlapping periods smooth returns, which would make luck look like skill.
    """
    centred = returns - returns.mean(axis=1, keepdims=True)
    products = centred[:, 1:] * centred[:, :-1]
    beyond = products.sum(axis=1) - 2 * np.sqrt(np.einsum("ij,ij->i", products, products))
    scatter = np.einsum("ij,ij->i", centred, centred)
    rho = np.clip(beyond / np.where(scatter, scatter, 1.0), 0.0, 0.99)
    return (1 + rho) / (1 - rho)
