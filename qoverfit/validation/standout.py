"""What an audit asks of the best trial, beyond what the verdict asks of a search."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from qoverfit._arrays import Floats
from qoverfit.blocks import BlockTable, Chunks
from qoverfit.validation.verdict import luck

#: The Sharpe ratio that time in a rising market is taken to pay. It is above that of most markets
#: because a rule that keeps to calm days gets their drift for less risk.
MARKET_SHARPE = 0.9
#: A move of this many standard deviations is allowed for, which a rare trader may not have met.
_UNSEEN_MOVE = 5.0
#: Optimisers begin with at least this many random trials.
_FIRST_TRIALS = 10
#: The rise in the trials' mean correlation that shows them closing in.
_CLOSER = 0.15


@dataclass(frozen=True, eq=False)
class Standout:
    """The highest z-score among some trials, and draws of it under luck.

    The verdict's soft maximum counts every trial alike. An optimiser crowds its trials around
    whatever did well by luck, which fools that; the maximum does not depend on the crowding.
    """

    z: float
    null: Floats

    @staticmethod
    def of(chunks: Chunks, seed: int, trades_known: bool) -> Standout:
        draws = luck.null_draws(seed, len(chunks.bars))

        def highest(table: BlockTable) -> Floats:
            scores = luck.standardise(table, trades_known)
            drawn = scores.columns.astype(np.float32) @ draws
            return np.column_stack([scores.z, drawn]).max(axis=0, initial=-np.inf)

        found = np.max([np.full(1 + draws.shape[1], -np.inf), *chunks.map(highest)], axis=0)
        return Standout(float(found[0]), found[1:])

    def p_value(self, z: float) -> float:
        """The chance that luck takes some trial to `z`."""
        return luck.tail_probability(z, self.null) if math.isfinite(self.z) else math.nan


def is_steered(chunks: Chunks, trades_known: bool) -> bool:
    """Whether the trials, in their order, start scattered and close in on high scores.

    An optimiser's do. The first trials of a grid or a random search are as alike as the last.
    """
    if len(chunks) < 3 * _FIRST_TRIALS:
        return False
    last = np.unique(np.linspace(len(chunks) // 2, len(chunks) - 1, 50).astype(np.int64))
    early, late = (
        luck.standardise(chunks.rows(ids), trades_known) for ids in (np.arange(_FIRST_TRIALS), last)
    )
    if min(len(early.z), len(late.z)) < 3:
        return False
    closer = _likeness(late.columns) - _likeness(early.columns)
    return bool(closer > _CLOSER and late.z.mean() > early.z.mean())


def _likeness(columns: Floats) -> float:
    """The mean correlation of different trials."""
    count, total = len(columns), columns.sum(axis=0)
    return float((total @ total - count) / (count * (count - 1)))


def z_beyond_drift(trial: BlockTable, held: int) -> float:
    """One trial's z-score, less what `held` bars in a rising market could have paid it."""
    z = luck.standardise(trial, min_trades=0).z.sum()
    z /= math.sqrt(1 + _UNSEEN_MOVE**2 / trial.exposure.sum())
    return float(z - MARKET_SHARPE * math.sqrt(held / trial.bars_per_year))
