"""The best score after each try, beside what luck alone would have reached by then."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtri

from qoverfit._arrays import Floats
from qoverfit.ledger.entries import Run


def race(runs: Sequence[Run]) -> pd.DataFrame:
    """Each testable try's best score, the best so far, and what luck alone would make of that.

    The score is an annual Sharpe ratio from timing, before costs. Luck's best is below `luck` half
    of the time, and below `luck_high` 19 times in 20.
    """
    tested = [run for run in runs if not run.repeats and run.result.luck]
    table = pd.DataFrame(
        {"run": [run.number for run in tested], "name": [run.name for run in tested]},
        index=pd.RangeIndex(1, len(tested) + 1, name="try"),
    )
    if not tested:
        return table.assign(score=np.nan, best=np.nan, luck=np.nan, luck_high=np.nan)
    z, luck, novelty, years = (
        np.array([getattr(run.result, name) for run in tested])
        for name in ("z", "luck", "novelty", "years")
    )
    novelty[0] = 1.0
    root = np.sqrt(years)
    usual, high = luck.T / root
    return table.assign(
        score=z / root,
        best=np.maximum.accumulate(z / root),
        luck=luck_ceiling(usual, high, novelty, 0.5),
        luck_high=luck_ceiling(usual, high, novelty, 0.95),
    )


def luck_ceiling(usual: Floats, high: Floats, novelties: Floats, chance: float) -> Floats:
    """After each try, the score that luck keeps the best so far below, with `chance`.

    Each try's own best is taken as normal, with median `usual` and 95% point `high`.
    """
    spread = (high - usual) / ndtri(0.95)
    scores = np.linspace((usual - 4 * spread).min(), (usual + 7 * spread).max(), 2000)
    below = novelties[:, None] * log_ndtr((scores - usual[:, None]) / spread[:, None])
    return np.array([np.interp(math.log(chance), row, scores) for row in below.cumsum(axis=0)])
