"""One pass over a search's trials, which gathers every number that the verdict rests on."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from qoverfit._arrays import Floats
from qoverfit.blocks import BlockTable, Chunks
from qoverfit.validation.verdict import luck, power
from qoverfit.validation.verdict.decay import Decay, find_decay
from qoverfit.validation.verdict.stories import Stories, candidate_breaks
from qoverfit.validation.verdict.winner import Winner


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one search shows. With no eligible trial, the fields after `winner` are undefined.

    Attributes
    ----------
    trials, eligible : how many were weighed, and how many of those traded enough to be tested.
    winner : None when no trial traded.
    statistic, null : the soft maximum of the eligible trials' z-scores, and its draws under luck.
    p_value : for "no trial has timing skill", allowing for this search.
    reach : what the statistic would be with edges of several sizes planted.
    """

    trials: int
    years: float
    winner: Winner | None
    eligible: int = 0
    statistic: float = math.nan
    p_value: float = math.nan
    null: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    reach: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    stories: Stories | None = field(default=None, repr=False)
    decay: Decay = field(default_factory=Decay)


@dataclass(frozen=True)
class Tally:
    """Of some eligible trials: the highest z, and the weighted sum of `exp(TILT z)`.

    `observed` is the log of that sum, and `drawn` holds draws of it. `mix` is the weighted sum of
    their columns.
    """

    eligible: int
    highest: float
    observed: float
    drawn: Floats
    mix: Floats
    stories: Stories


def merge(first: Tally | None, second: Tally | None) -> Tally | None:
    if first is None or second is None:
        return first or second
    return Tally(
        first.eligible + second.eligible,
        max(first.highest, second.highest),
        float(np.logaddexp(first.observed, second.observed)),
        first.drawn + second.drawn,
        first.mix + second.mix,
        Stories.merge([first.stories, second.stories]),
    )


class Scales:
    """Weighs chunks of trials against one winner, with one set of draws."""

    def __init__(self, winner: BlockTable, seed: int, trades_known: bool) -> None:
        self.winner, self.trades_known = winner, trades_known
        self.draws = luck.null_draws(seed, len(winner.bars))
        own = luck.standardise(winner, trades_known, min_trades=0)
        # Both are zero for a winner with no timing, which is then like no other trial.
        self.column, self.z = own.columns.sum(axis=0), float(own.z.sum())
        self.breaks = candidate_breaks(winner.bars)

    def tally(self, table: BlockTable) -> Tally | None:
        scores = luck.standardise(table, self.trades_known)
        if not len(scores.z):
            return None
        likeness = np.clip(scores.columns @ self.column, -1.0, 1.0)
        return Tally(
            eligible=len(scores.z),
            highest=float(scores.z.max()),
            observed=float(luck.log_sum_exp(luck.TILT * scores.z + np.log(scores.weights))),
            drawn=power.planted_sums(scores, likeness, self.draws),
            mix=scores.weights @ scores.columns,
            stories=Stories.of(scores, likeness, self.z, self.breaks, table.years),
        )

    def evidence(self, trials: int, tally: Tally | None) -> Evidence:
        winner = Winner.of(self.winner, self.trades_known)
        if tally is None:
            return Evidence(trials, self.winner.years, winner)
        statistic = (tally.observed - math.log(tally.stories.weight)) / luck.TILT
        drawn = np.log(tally.drawn / tally.stories.weight) / luck.TILT
        return Evidence(
            trials=trials,
            years=self.winner.years,
            winner=winner,
            eligible=tally.eligible,
            statistic=statistic,
            p_value=luck.p_value(statistic, drawn[0], tally.highest, tally.eligible),
            null=drawn[0],
            reach=power.reach(drawn, float(np.linalg.norm(tally.mix)) / tally.stories.weight),
            stories=tally.stories,
            decay=find_decay(tally.stories, self.breaks, self.winner),
        )


def weigh(
    chunks: Chunks, winner_id: int | None, *, seed: int, trades_known: bool = True
) -> Evidence:
    """Weigh live, distinct trials that were summed with their timing returns.

    `winner_id` is the trial that the user would trade, or None when none traded. Pass
    `trades_known=False` when the table was made from bare returns.
    """
    if winner_id is None:
        return Evidence(len(chunks), float(chunks.bars.sum() / chunks.bars_per_year), None)
    scales = Scales(chunks.rows(np.array([winner_id])), seed, trades_known)
    return scales.evidence(len(chunks), reduce(merge, chunks.map(scales.tally), None))
