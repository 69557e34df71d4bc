"""What the data could have shown: the null draws again, with an edge like the winner's planted."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from qoverfit._arrays import Floats
from qoverfit.validation.verdict.luck import TILT

POWER = 0.8
#: The expected z-scores that are planted. The first is the null hypothesis itself.
PLANTED = np.array([0.0, 2.0, 3.0, 4.0, 6.0, 9.0])


def planted_sums(columns: Floats, likeness: Floats, draws: Floats) -> Floats:
    """Sums over trials of `exp(TILT z)`, of shape (PLANTED, draws).

    An edge planted in the winner lifts each trial's z by its `likeness` to the winner.
    """
    half = draws[:, : draws.shape[1] // 2].astype(np.float32)
    tilted = np.exp((TILT * columns).astype(np.float32) @ half)
    lift = np.exp(TILT * np.outer(PLANTED, likeness)).astype(np.float32)
    return np.hstack([lift @ tilted, lift @ (1 / tilted)], dtype=np.float64)


def reach(statistics: Floats) -> Floats:
    """For each planted edge, the soft maximum that it exceeds four times in five."""
    return np.quantile(statistics, 1 - POWER, axis=1)


def detectable_z(critical: float, reached: Floats, eligible: int) -> float:
    """The least expected z that passes the `critical` soft maximum four times in five."""
    unaided = critical + math.log(eligible) / TILT + NormalDist().inv_cdf(POWER)
    rising = np.maximum.accumulate(reached)
    return min(unaided, float(np.interp(critical, rising, PLANTED, right=math.inf)))
