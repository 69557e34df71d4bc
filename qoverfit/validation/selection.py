"""Choosing the best trial on each training window, in one pass over the search."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoverfit._arrays import Bools, Floats, Ints
from qoverfit.blocks import scores
from qoverfit.blocks.chunks import Chunks
from qoverfit.blocks.table import BlockTable
from qoverfit.validation.plan import Plan

#: Merits this close, relatively, differ only by the order in which their sums were taken.
_TIE = 1e-12


@dataclass(frozen=True)
class Pick:
    """The trial chosen on one window, or None with the reason."""

    trial: int | None
    reason: str | None = None


@dataclass(frozen=True)
class Selection:
    """What the search would have chosen on each training window of a plan.

    Attributes
    ----------
    picks : by procedure, as in `plan.splits`, a Pick for each split.
    picked : the block table of every trial that was picked.
    trials : indexed by trial id: `merit` in sample (NaN for a trial that cannot be chosen there),
        and the annual `in_sample_sharpe` and `out_of_sample_sharpe`.
    """

    plan: Plan
    bars_per_year: float
    picks: dict[str, tuple[Pick, ...]]
    picked: BlockTable | None
    trials: pd.DataFrame

    def sums(self, trial: int) -> BlockTable:
        """The one row of a picked trial."""
        assert self.picked is not None
        return self.picked.take(self.picked.ids == trial)


@dataclass(frozen=True)
class Leaders:
    """For each window: the best merit so far, whose it is (−1 for none), and if any trial held."""

    merit: Floats
    trial: Ints
    held: Bools

    @staticmethod
    def among(ids: Ints, merit: Floats, held: Bools) -> Leaders:
        """The first of the best in each column of `merit`, whose rows are `ids`."""
        best = np.fmax.reduce(merit, axis=0)
        rows = (merit >= _just_below(best)).argmax(axis=0)
        return Leaders(best, np.where(np.isnan(best), -1, ids[rows]), held)

    @staticmethod
    def merge(parts: Iterable[Leaders], windows: int) -> Leaders:
        """Reduce the leaders of chunks that come in order of trial id."""
        merit, trial = np.full(windows, np.nan), np.full(windows, -1)
        held = np.zeros(windows, dtype=np.bool_)
        for part in parts:
            ahead = (trial < 0) | (_just_below(part.merit) > merit)
            merit, trial = np.where(ahead, part.merit, merit), np.where(ahead, part.trial, trial)
            held |= part.held
        return Leaders(merit, trial, held)


def select(chunks: Chunks, plan: Plan, objective: str, min_trades: int) -> Selection:
    """Choose by `objective` on every training window, among the trials that traded enough there.

    `min_trades` is for the whole history, and is scaled to each window's share of the bars.
    Ties go to the lowest trial id.
    """
    windows = np.concatenate([splits.train for splits in plan.splits.values()])
    needed = trades_needed(chunks.bars, windows, min_trades)
    sides = np.array([plan.in_sample, ~plan.in_sample])

    def summarise(table: BlockTable) -> tuple[Leaders, Ints, Floats]:
        merit, held = guarded_merit(table, objective, windows, needed)
        figures = np.column_stack((merit[:, 0], scores.sharpe(table, sides)))  # the holdout is 0
        return Leaders.among(table.ids, merit, held), table.ids, figures

    parts = list(chunks.map(summarise))
    leaders = Leaders.merge((part[0] for part in parts), len(windows))
    picks = iter(map(_pick, leaders.trial.tolist(), leaders.held, needed))
    picked = np.unique(leaders.trial[leaders.trial >= 0])
    trials = pd.DataFrame(
        np.concatenate([np.empty((0, 3)), *(part[2] for part in parts)]),
        pd.Index(np.concatenate([picked[:0], *(part[1] for part in parts)]), name="trial"),
        ["merit", "in_sample_sharpe", "out_of_sample_sharpe"],
        copy=False,
    )
    return Selection(
        plan,
        chunks.bars_per_year,
        {name: tuple(next(picks) for _ in splits.train) for name, splits in plan.splits.items()},
        chunks.rows(picked) if len(picked) else None,
        trials,
    )


def trades_needed(bars: Floats, windows: Bools, min_trades: int) -> Floats:
    """Each window's share of `min_trades`, rounded down: a trade may have opened before it."""
    return min_trades * scores.total(bars, windows) // bars.sum()


def guarded_merit(
    table: BlockTable, objective: str, windows: Bools, needed: Floats
) -> tuple[Floats, Bools]:
    """Merit by trial and window, NaN with too few trades; and the windows where any trial held."""
    merit = scores.merit(table, objective, windows)
    enough = scores.total(table.trades, windows) >= needed
    return np.where(enough, merit, np.nan), scores.total(table.exposure.sum(axis=0), windows) > 0


def _just_below(merit: Floats) -> Floats:
    return merit * (1 - _TIE * np.sign(merit))


def _pick(trial: int, held: bool, needed: float) -> Pick:
    if trial >= 0:
        return Pick(trial)
    if not held:
        return Pick(None, "no trial held a position in the training window")
    if needed:
        return Pick(None, f"no trial could be scored on {needed:.0f} or more trades in training")
    return Pick(None, "no trial's returns varied in the training window")
