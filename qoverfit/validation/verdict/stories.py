"""Three stories that could lie behind a search: no edge, a live edge, and an edge that has ended.

In the last two, one trial is the source of the edge, and every other shares in it by their
correlation. The source's expected z has a prior of a few normals, so each story's likelihood has a
closed form in each trial's z, and adds up over chunks.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qoverfit._arrays import Floats, Ints
from qoverfit.validation.verdict.luck import Scores, log_sum_exp

#: Prior chances of no edge, a live edge and an ended edge.
_PRIOR = np.array([20, 7, 3]) / 30
#: The size of a live edge, as (chance, mean, standard deviation). In z, it scales with what the
#: history can resolve, and the broad part lets plain evidence of a large edge stand. In Sharpe
#: ratio, it keeps in mind the ordinary edges that a short history cannot see.
_SIZES_IN_Z = ((0.5, 3.5, 1.5), (0.1, 7.0, 7.0))
_SIZE_IN_SHARPE = (0.4, 1.0, 0.5)
#: An edge that lasted only part of the history must have been stronger to show at all.
_ENDED_SCALE = 1.3
#: The shares of the history after which an edge may have ended, and the prior chance of each.
_ENDS = np.linspace(0.1, 0.9, 17)
_END_CHANCES = (_ENDS * (1 - _ENDS)) ** 2 / ((_ENDS * (1 - _ENDS)) ** 2).sum()
#: No trial matches the true edge, so where the winner differs from the source it has an edge of
#: its own, whose standard deviation is this share of the source's.
_MISMATCH = 0.25


def candidate_breaks(bars: Floats) -> Ints:
    """The blocks at whose start an edge may have ended, given each block's number of bars."""
    elapsed = bars.cumsum()[:-1] / bars.sum()
    return np.abs(elapsed[:, None] - _ENDS).argmin(axis=0) + 1


@dataclass(frozen=True)
class Stories:
    """What some trials say for an edge, against none.

    Attributes
    ----------
    weight : the sum of the trials' weights.
    live : log of the weighted sum over trials of the likelihood ratio of a live edge.
    ended : the same for an end at each candidate block, times that block's prior chance.
    mean, square : the first two moments of the winner's expected z, given a live edge.
    """

    weight: float
    live: float
    ended: Floats
    mean: float
    square: float

    @staticmethod
    def of(
        scores: Scores, likeness: Floats, winner_z: float, breaks: Ints, years: float
    ) -> Stories:
        """Weigh one chunk; `likeness` is each trial's correlation with the winner."""
        sizes = np.array([*_SIZES_IN_Z, _stretched(np.array(_SIZE_IN_SHARPE), math.sqrt(years))])
        live, mean, variance = _update(scores.z, np.ones(1), sizes)
        live += np.log(scores.weights)
        total = float(log_sum_exp(live.ravel()))
        chance = np.exp(live - total)
        believed = 1 - 1 / (1 + (_MISMATCH * mean) ** 2)
        winner = likeness * mean + believed * (winner_z - likeness * scores.z)
        doubt = likeness**2 * variance + believed * (1 - likeness**2)
        return Stories(
            weight=float(scores.weights.sum()),
            live=total,
            ended=_ended(scores, breaks, _stretched(sizes, _ENDED_SCALE)),
            mean=float((chance * winner).sum()),
            square=float((chance * (winner**2 + doubt)).sum()),
        )

    @staticmethod
    def merge(parts: Sequence[Stories]) -> Stories:
        live = np.array([part.live for part in parts])
        total = float(log_sum_exp(live))
        chance = np.exp(live - total)
        return Stories(
            weight=sum(part.weight for part in parts),
            live=total,
            ended=log_sum_exp(np.array([part.ended for part in parts])),
            mean=float(chance @ [part.mean for part in parts]),
            square=float(chance @ [part.square for part in parts]),
        )

    def chance_live(self, searches: float) -> float:
        """The chance of a live edge, if this was the best of that many `searches`."""
        odds = self._log_odds(searches)
        return math.exp(odds[1] - log_sum_exp(odds))

    def chance_ended(self) -> float:
        """The chance that the edge has ended, supposing that there was one."""
        odds = self._log_odds(1.0)
        return math.exp(odds[2] - log_sum_exp(odds[1:]))

    def _log_odds(self, searches: float) -> Floats:
        none = math.log(self.weight * searches)
        return np.log(_PRIOR) + np.array([none, self.live, log_sum_exp(self.ended)])


def _stretched(sizes: Floats, by: float) -> Floats:
    return sizes * [1.0, by, by]


def _ended(scores: Scores, breaks: Ints, sizes: Floats) -> Floats:
    before = (np.arange(scores.steps.shape[1])[:, None] < breaks).astype(np.float64)
    z, share = scores.steps @ before, scores.shares @ before
    ratio, _, _ = _update(z, share, sizes)
    # An edge that comes in bursts strays further from a steady climb without having ended.
    stray = (z - share * scores.z[:, None]) ** 2 / np.maximum(share * (1 - share), 0.01)
    ratio += np.log(scores.weights[:, None]) - stray * (1 - 1 / scores.burstiness[:, None]) / 2
    return log_sum_exp(ratio.reshape(-1, len(breaks))) + np.log(_END_CHANCES)


def _update(z: Floats, share: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
    """Log likelihood ratio, and posterior mean and variance, of an edge over a `share` of time.

    Each has a new first axis, for the parts of the prior.
    """
    chance, centre, spread = sizes.T.reshape(3, -1, *[1] * z.ndim)
    precision = spread**-2
    variance = 1 / (share + precision)
    mean = variance * (z + centre * precision)
    ratio = mean**2 / variance - centre**2 * precision + np.log(variance * precision * chance**2)
    return ratio / 2, mean, variance
