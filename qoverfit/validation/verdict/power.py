"""What the data could have shown: the null draws again, with an edge planted in them."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from qoverfit._arrays import Floats
from qoverfit.validation.verdict.luck import TILT, Scores

#: The chances of detection that are worked out: as often as not, and four times in five.
POWERS = np.array([0.5, 0.8])
#: The expected z-scores that are planted. The first is the null hypothesis itself.
PLANTED = np.array([0.0, 1.5, 2.25, 3.0, 4.0, 5.0, 7.0])


def planted_sums(scores: Scores, likeness: Floats, draws: NDArray[np.float32]) -> Floats:
    """Weighted sums over trials of `exp(TILT z)`, of shape (PLANTED, draws).

    An edge planted in the winner lifts each trial's z by its `likeness` to the winner.
    """
    lift = (scores.weights * np.exp(TILT * np.outer(PLANTED, likeness))).astype(np.float32)
    tilted = (TILT * scores.columns).astype(np.float32) @ draws[:, : draws.shape[1] // 2]
    drawn = lift @ np.exp(tilted, out=tilted)
    mirrored = lift @ np.divide(1, tilted, out=tilted)
    return np.hstack([drawn, mirrored], dtype=np.float64)


def reach(statistics: Floats, alike: float) -> Floats:
    """The soft maximum that each planted edge exceeds, of shape (POWERS, PLANTED).

    The edge is the winner's, or that of the mix of all trials if that is easier to see: luck often
    picks a winner unlike the rest. `alike` is the trials' mean correlation with their mix.
    """
    places = ((1 - POWERS) * statistics.shape[1]).round().astype(int)
    in_winner = np.sort(statistics)[:, places].T
    return np.maximum(in_winner, in_winner[:, :1] + alike * PLANTED)


def detectable_z(pooled: float, lone: float, reached: Floats) -> list[float]:
    """For each of POWERS, the least expected z that passes one of the two critical values."""
    return [
        min(
            lone + NormalDist().inv_cdf(power),
            float(np.interp(pooled, np.maximum.accumulate(row), PLANTED, right=math.inf)),
        )
        for power, row in zip(POWERS, reached, strict=True)
    ]
