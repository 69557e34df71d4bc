"""The trials that cannot be told from the best: the Model Confidence Set."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit._jit import kernel
from qoverfit.errors import InputError
from qoverfit.validation.bootstrap import MIN_PERIODS, Bootstrap, centre, median_block_length
from qoverfit.validation.inputs import Returns, as_matrix, between, first_copies, labels

#: Each removal looks at every survivor's every draw, so the work is trials squared times reps.
_MOST_WORK = 25 * 10**9


@dataclass(frozen=True, eq=False)
class ConfidenceSet:
    """`members` are the trials whose `p_values` reach the level. Many means "cannot tell"."""

    members: pd.Index
    p_values: pd.Series


def model_confidence_set(
    returns: Returns,
    level: float = 0.05,
    *,
    reps: int = 1000,
    block: float | None = None,
    seed: int = 0,
) -> ConfidenceSet:
    """The set that holds the best mean return, but for a chance of `level`.

    From Hansen, Lunde and Nason (2011), with their maximum statistic. `returns` has a column per
    trial; equal columns count once and share a p-value. The bootstrap is that of `spa`.
    """
    level = between(level, "level", 0, 1)
    matrix = as_matrix(returns, min_rows=MIN_PERIODS)
    distinct, copy_of = np.unique(first_copies(matrix), return_inverse=True)
    centred = centre(matrix.T[distinct])
    mean_block = median_block_length(centred) if block is None else block
    bootstrap = Bootstrap(len(matrix), mean_block, reps, seed)
    if len(distinct) ** 2 * bootstrap.reps > _MOST_WORK:
        raise InputError(
            f"{len(distinct):,} trials are too many for a confidence set with reps={reps:,}. "
            f"Give {int((_MOST_WORK / reps) ** 0.5):,} or fewer."
        )
    # Only differences matter, and taking out what the trials share keeps them precise.
    draws = bootstrap.sums((centred[0] - centred).astype(np.float32)).astype(np.float64)
    removed, reached = _eliminate(-matrix.sum(axis=0)[distinct], draws)
    p_values = np.ones(len(distinct))
    p_values[removed] = np.maximum.accumulate(bootstrap.p_value(reached))
    named = pd.Series(p_values[copy_of], index=labels(returns, matrix), name="p_value")
    return ConfidenceSet(named.index[named >= level], named)


@kernel(fastmath={"reassoc", "contract"})
def _eliminate(losses: Floats, draws: Floats) -> tuple[Ints, Ints]:
    """The trials in order of removal, and the draws that reached each one's statistic."""
    trials, reps = draws.shape
    survivors, total = list(range(trials)), draws.sum(axis=0)
    removed, reached = np.empty((2, trials - 1), np.int64)
    for step in range(trials - 1):
        average, most = total / len(survivors), np.full(reps, -np.inf)
        mean_loss = sum([losses[trial] for trial in survivors]) / len(survivors)
        worst, statistic = survivors[0], -np.inf
        for trial in survivors:
            own, squares = draws[trial], 1e-200
            for rep in range(reps):
                squares += (own[rep] - average[rep]) ** 2
            scale = np.sqrt(reps / squares)
            for rep in range(reps):
                most[rep] = max(most[rep], (own[rep] - average[rep]) * scale)
            if (losses[trial] - mean_loss) * scale > statistic:
                worst, statistic = trial, (losses[trial] - mean_loss) * scale
        removed[step], reached[step] = worst, (most >= statistic).sum()
        survivors.remove(worst)
        total -= draws[worst]
    return removed, reached
