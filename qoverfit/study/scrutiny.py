"""The verdict on another tool's trials, which allows for what they do not show."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from qoverfit.blocks.summary import best_trial
from qoverfit.errors import InputError
from qoverfit.market.results.alignment import TRACKS, fit
from qoverfit.study.imported import Imported
from qoverfit.study.judging import Judging
from qoverfit.validation.inputs import whole
from qoverfit.validation.standout import Standout, is_steered, z_beyond_drift
from qoverfit.validation.verdict import Evidence, Verdict, decide
from qoverfit.validation.verdict.decision import LEVEL

#: How many fixed trials find as much luck as one that an optimiser chose.
_STEERED = 5


@dataclass(frozen=True)
class Scrutiny:
    """A judge of evidence, in place of `decide`.

    Attributes
    ----------
    trials : how many were tried, if that is more than were given.
    best_p : the p-value of the best trial, which the search's own may not undercut.
    drift_p : the same after what a rising market could pay; None if the market was taken out.
    """

    trials: int | None
    best_p: float
    drift_p: float | None
    notes: tuple[str, ...]

    @staticmethod
    def of(source: Imported, judging: Judging, trials: int | None) -> Scrutiny:
        notes, census, market = [], source.census, source.benchmark
        if trials is not None and (trials := whole(trials, "trials")) < census.trials:
            raise InputError(
                f"trials={trials} is fewer than the {census.trials:,} in the results. "
                "Count every trial, those given included."
            )
        if trials is None and census.trials == 1:
            notes.append("Judged as the only one tried. If there were others, give --trials N.")
        standout = Standout.of(source.chunks, judging.seed, source.trades_known)
        winner = best_trial(source.table, census.distinct, judging.objective, judging.min_trades)
        drift_p = None if market is not None else 1.0
        if winner is not None and (market is None or fit(source.returns(winner), market) < TRACKS):
            row = source.chunks.rows(np.array([winner]))
            drift_p = standout.p_value(z_beyond_drift(row, source.bars_held(winner)))
            if market is not None:
                notes.append(
                    "The winner hardly moves with the market given, so that cannot stand for its "
                    "drift. Check that it is the one traded, and the time zone."
                )
        if is_steered(source.chunks, source.trades_known):
            trials = _STEERED * (trials or census.trials)
            notes.append(
                "The trials close in on the best, as an optimiser's do. That finds more luck than "
                f"a grid of their number, so they count as {trials:,}; and it flatters the figures "
                "called out of sample."
            )
        unseen = None if trials == census.trials else trials
        return Scrutiny(unseen, standout.p_value(standout.z), drift_p, tuple(notes))

    def tighten(self, evidence: Evidence) -> Evidence:
        return replace(evidence, p_value=max(evidence.p_value, self.best_p))

    def __call__(self, evidence: Evidence, *, p_value: float | None = None) -> Verdict:
        evidence = self.tighten(evidence)
        verdict = decide(evidence, p_value=p_value, trials=self.trials)
        if self.drift_p is None:
            return verdict
        # Unseen and earlier tries weigh on both tests in the same proportion.
        beyond = self.drift_p * verdict.p_value <= LEVEL * verdict.p_value_alone
        return decide(
            evidence,
            p_value=p_value,
            trials=self.trials,
            drift_separated=False,
            beyond_drift=beyond,
        )
