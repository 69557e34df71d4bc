"""One pass over a search's trials, which gathers every number that the verdict rests on."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from qoverfit._arrays import Floats
from qoverfit.blocks import BlockTable, Chunks
from qoverfit.validation.verdict import luck, power
from qoverfit.validation.verdict.decay import Decay, candidate_breaks, find_decay
from qoverfit.validation.verdict.forecast import Stories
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
    reach : for each planted edge, the statistic that it exceeds four times in five.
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
    """Sums over some eligible trials of `exp(TILT z)`: its log as observed, and as drawn."""

    eligible: int
    observed: float
    drawn: Floats
    stories: Stories


def merge(first: Tally | None, second: Tally | None) -> Tally | None:
    if first is None or second is None:
        return first or second
    return Tally(
        first.eligible + second.eligible,
        float(np.logaddexp(first.observed, second.observed)),
        first.drawn + second.drawn,
        Stories.merge([first.stories, second.stories]),
    )


class Scales:
    """Weighs chunks of trials against one winner, with one set of draws."""

    def __init__(self, winner: BlockTable, seed: int, trades_known: bool) -> None:
        self.winner, self.trades_known = winner, trades_known
        self.draws = luck.null_draws(seed, len(winner.bars))
        # All zero for a winner with no timing, which is then like no other trial.
        self.column = luck.standardise(winner, min_trades=0).columns.sum(axis=0)

    def tally(self, table: BlockTable) -> Tally | None:
        scores = luck.standardise(table, self.trades_known)
        if not len(scores.z):
            return None
        likeness = scores.columns @ self.column
        return Tally(
            eligible=len(scores.z),
            observed=float(luck.log_sum_exp(luck.TILT * scores.z)),
            drawn=power.planted_sums(scores.columns, likeness, self.draws),
            stories=Stories.of(scores, likeness, candidate_breaks(table.bars)),
        )

    def evidence(self, trials: int, tally: Tally | None) -> Evidence:
        winner = Winner.of(self.winner, self.trades_known)
        if tally is None:
            return Evidence(trials, self.winner.years, winner)
        statistic = (tally.observed - math.log(tally.eligible)) / luck.TILT
        drawn = np.log(tally.drawn / tally.eligible) / luck.TILT
        return Evidence(
            trials=trials,
            years=self.winner.years,
            winner=winner,
            eligible=tally.eligible,
            statistic=statistic,
            p_value=luck.tail_probability(statistic, drawn[0]),
            null=drawn[0],
            reach=power.reach(drawn),
            stories=tally.stories,
            decay=find_decay(tally.stories, candidate_breaks(self.winner.bars), self.winner),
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
