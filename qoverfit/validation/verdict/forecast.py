"""The winner's future Sharpe ratio, averaged over three stories: no edge, a live one, an ended one.

In the last two, one trial (any, with equal chance) is the source of the edge. Its expected z has a
normal prior, and every other trial shares in it by their correlation. Each story's likelihood then
has a closed form in each trial's z, and adds up over chunks.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from qoverfit._arrays import Floats, Ints
from qoverfit.validation.verdict.luck import Scores, log_sum_exp

#: Prior chances of no edge, a live edge and an ended edge.
_NONE, _LIVE, _ENDED = 0.5, 0.35, 0.15
#: Mean and standard deviation of the source's expected z, were its edge to last the whole history.
_EDGE_MEAN, _EDGE_SPREAD = 3.0, 2.5
#: The error, as an annual Sharpe ratio, of what the stories leave out.
_MODEL_ERROR = 0.1
_COVERAGE = 0.9


@dataclass(frozen=True)
class Stories:
    """What some trials say for an edge, against none.

    Attributes
    ----------
    live : log of the sum over trials of the likelihood ratio of a live edge.
    ended : the same for an edge that ended at each candidate block.
    mean, square : the first two moments of the winner's expected z, given a live edge.
    """

    live: float
    ended: Floats
    mean: float
    square: float

    @staticmethod
    def of(scores: Scores, likeness: Floats, breaks: Ints) -> Stories:
        """Weigh one chunk; `likeness` is each trial's correlation with the winner."""
        before = (np.arange(scores.steps.shape[1])[:, None] < breaks).astype(np.float64)
        ended, _, _ = _update(scores.steps @ before, scores.shares @ before)
        live, mean, variance = _update(scores.z, np.ones(1))
        total = float(log_sum_exp(live))
        chance = np.exp(live - total)
        return Stories(
            live=total,
            ended=log_sum_exp(ended),
            mean=float(chance @ (likeness * mean)),
            square=float(chance @ (likeness**2 * (mean**2 + variance))),
        )

    @staticmethod
    def merge(parts: Sequence[Stories]) -> Stories:
        live = np.array([part.live for part in parts])
        total = float(log_sum_exp(live))
        chance = np.exp(live - total)
        return Stories(
            live=total,
            ended=log_sum_exp(np.array([part.ended for part in parts])),
            mean=float(chance @ [part.mean for part in parts]),
            square=float(chance @ [part.square for part in parts]),
        )

    def chances(self, trials: float) -> Floats:
        """The posterior chances of no edge, a live and an ended one, if `trials` were tried."""
        ended = log_sum_exp(self.ended) - math.log(len(self.ended))
        odds = np.log([_NONE * trials, _LIVE, _ENDED]) + np.array([0.0, self.live, ended])
        return np.exp(odds - log_sum_exp(odds))


def forecast(
    stories: Stories, live: float, years: float, cost_drag: float
) -> tuple[float, tuple[float, float]]:
    """The expected Sharpe ratio and its 90% range, given the chance of a `live` edge."""
    mean = stories.mean / math.sqrt(years)
    variance = max(stories.square - stories.mean**2, 0.0) / years
    alive = NormalDist(mean - cost_drag, math.sqrt(variance + _MODEL_ERROR**2))
    dead = NormalDist(-cost_drag, _MODEL_ERROR)

    def quantile(share: float) -> float:
        low, high = sorted((alive.inv_cdf(share), dead.inv_cdf(share)))
        for _ in range(30):
            middle = (low + high) / 2
            below = live * alive.cdf(middle) + (1 - live) * dead.cdf(middle)
            low, high = (middle, high) if below < share else (low, middle)
        return low

    tail = (1 - _COVERAGE) / 2
    return live * mean - cost_drag, (quantile(tail), quantile(1 - tail))


def _update(z: Floats, share: Floats) -> tuple[Floats, Floats, Floats]:
    """Log likelihood ratio, and posterior mean and variance, of an edge over a `share` of time."""
    precision = _EDGE_SPREAD**-2
    variance = 1 / (share + precision)
    mean = variance * (z + _EDGE_MEAN * precision)
    ratio = (mean**2 / variance - _EDGE_MEAN**2 * precision + np.log(variance * precision)) / 2
    return ratio, mean, variance
