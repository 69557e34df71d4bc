"""How the procedure did: choose on one part of the history, and score on another."""

from __future__ import annotations

import math
from functools import cached_property

import pandas as pd

from qoverfit.errors import InputError
from qoverfit.study.checks import check, needed
from qoverfit.study.evidence.judged import Judged
from qoverfit.validation import procedures
from qoverfit.validation.bagging import Mix, bagged_mix
from qoverfit.validation.plan import Plan, make_plan
from qoverfit.validation.search_curve import SearchCurve, search_curve
from qoverfit.validation.selection import Selection, select
from qoverfit.validation.verdict import Evidence, Stability, Verdict, stability


class ProcedureEvidence(Judged):
    @cached_property
    def plan(self) -> Plan:
        index, trades = self.source.index, self.table["round_trips"].to_numpy()
        busy = trades >= 10
        lengths = self.table["exposure"].to_numpy()[busy] * len(index) / trades[busy]
        return make_plan(
            self.source.edges,
            self.judging.split_bar(index),
            folds=self.judging.folds,
            purge=math.ceil(lengths.max(initial=0)),
            lookback=self.source.warmup,
        )

    @cached_property
    def selection(self) -> Selection:
        return select(
            self.chunks.untimed(), self.plan, self.judging.objective, self.judging.min_trades
        )

    @check
    def split(self) -> procedures.Fold:
        return procedures.holdout(self.selection, self._replay)

    @check
    def folds(self) -> procedures.CrossValidation:
        return procedures.k_fold(self.selection, self._replay)

    @check
    def walk_forward(self) -> procedures.Walk:
        return procedures.walk_forward(self.selection, self._replay)

    @check
    def rolling_walk_forward(self) -> procedures.Walk:
        return procedures.walk_forward(self.selection, self._replay, anchored=False)

    @check
    def unseen(self) -> pd.Series:
        """The returns of the anchored walk-forward, all of them out of sample."""
        walk = needed(self.walk_forward, self.skipped.get("walk_forward", ""))
        return pd.Series(walk.returns, self.source.index[walk.first_bar :], name="return")

    @check
    def paths(self) -> procedures.Paths:
        return procedures.combinatorial_paths(self.selection, self._cash)

    @check
    def search_curve(self) -> SearchCurve:
        return search_curve(self.selection.trials, self.table[self.source.parameters])

    @check
    def mix(self) -> Mix:
        if self.verdict.label != "edge":
            raise InputError("A mix of trials is offered only when there is an edge.")
        rules = self.judging.objective, self.judging.min_trades
        return bagged_mix(
            self.chunks.untimed(), self.selection, self._replay, *rules, seed=self.judging.seed
        )

    @check
    def stability(self) -> Stability:
        def judge(evidence: Evidence) -> Verdict:
            if not self.history or not self.evidence.p_value > 0:
                return self.judge(evidence)
            penalty = self.history.p_value / self.evidence.p_value
            return self.judge(evidence, p_value=min(evidence.p_value * penalty, 1.0))

        known, seed = self.trades_known, self.judging.seed
        return stability(self.chunks, self._winner, seed=seed, trades_known=known, judge=judge)

    @cached_property
    def _replay(self) -> procedures.Replay:
        source = self.source
        return procedures.Replay(
            source.returns, source.joined, source.positions, source.moves, self._cash
        )
