"""A judged search: the winner, the verdict, and the evidence behind it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from qoverfit import __version__, performance
from qoverfit._plain import plain
from qoverfit.blocks import Chunks
from qoverfit.blocks.summary import best_trial
from qoverfit.engine.search import Sweep
from qoverfit.engine.single import Backtest, Standing
from qoverfit.engine.stress import Stress, stress
from qoverfit.errors import InputError
from qoverfit.market.market import Market
from qoverfit.performance import Metrics
from qoverfit.study import symbols
from qoverfit.study.checks import check, needed
from qoverfit.study.judging import Judging
from qoverfit.study.source import Source
from qoverfit.validation import deflation, procedures, sharpe
from qoverfit.validation.bagging import Mix, bagged_mix
from qoverfit.validation.cscv import PBO, pbo
from qoverfit.validation.plan import Plan, make_plan
from qoverfit.validation.ranges import BootstrapRanges, Range, bootstrap_ranges, reordered_drawdown
from qoverfit.validation.search_curve import SearchCurve, search_curve
from qoverfit.validation.seasonality import Seasonality, seasonality
from qoverfit.validation.selection import Selection, select
from qoverfit.validation.snooping import Snooping, snooping_tests
from qoverfit.validation.stationarity import Stationarity, stationarity
from qoverfit.validation.verdict import Evidence, Stability, Verdict, decide, stability, weigh

if TYPE_CHECKING:
    from qoverfit.learning.diagnostics import Diagnostics
    from qoverfit.ledger.history import History
    from qoverfit.market.quality import Finding
    from qoverfit.study.recording import Admission

_NO_WINNER = "No trial ever traded."
_NO_ENGINE = "It needs the rule and its prices, and another tool's results hold neither."
_NO_MARKET = "No prices or benchmark were given."
_RESAMPLED_BARS = 50_000_000  # draws times bars in a bootstrap of the winner

_REPORTED = (
    *("best", "verdict", "metrics", "buy_and_hold", "standing", "census", "split", "folds"),
    *("walk_forward", "rolling_walk_forward", "paths", "yearly", "stability", "mix", "stress"),
    *("search_curve", "by_symbol", "leave_one_out", "model", "pbo", "snooping", "ranges"),
    *("reordered_drawdown", "probabilistic_sharpe", "deflated_sharpe", "haircuts"),
    *("minimum_track_record", "minimum_backtest_length", "stationarity", "seasonality"),
    *("second_opinion", "findings", "notes", "options", "command", "skipped"),
)


class Study:
    """What `analyze` and `audit` return.

    `best` and `verdict` are the answer. The supporting evidence is computed when first read; a
    check that cannot run is None, with its reason in `skipped`. Sharpe ratios are annual, but for
    those inside `pbo` and `deflated_sharpe`, which are per bar as in their papers.

    Attributes
    ----------
    table : a row per trial. `winner` is the row of `best`.
    findings : what looks wrong in the prices, as (symbol, finding) pairs.
    history : the earlier tries that the verdict allows for, if there is a ledger.
    command : the command line that reproduces the study.
    """

    def __init__(
        self,
        source: Source,
        judging: Judging,
        *,
        judge: Callable[..., Verdict] = decide,
        trades_known: bool = True,
        cash_rate: float = 0.0,
        markets: Sequence[Market] = (),
        notes: Sequence[str] = (),
    ) -> None:
        self.source, self.judging, self.judge = source, judging, judge
        self.search = source if isinstance(source, Sweep) else None
        simulation = self.search.simulation if self.search else None
        self.name, self.table, self.census = source.name, source.table, source.census
        self.markets = simulation.markets if simulation else markets
        self.cash_rate = simulation.account.cash_rate if simulation else cash_rate
        self.options: dict[str, Any] = {"judging": asdict(judging)}
        if simulation:
            self.options |= {"grid": simulation.grid.values, "trading": asdict(simulation.account)}
        self.findings: Sequence[tuple[str, Finding]] = ()
        self.history: History | None = None
        self.second_opinion: Any = None
        self.command = ""
        self.skipped: dict[str, str] = {}
        self._trades_known, self._notes = trades_known, tuple(notes)

        distinct = self.census.distinct
        self.winner = best_trial(self.table, distinct, judging.objective, judging.min_trades)
        self.best = {} if self.winner is None else source.settings(self.winner)
        self.chunks: Chunks = source.chunks.only(distinct)
        self.evidence: Evidence = weigh(
            self.chunks, self.winner, seed=judging.seed, trades_known=trades_known
        )
        self.verdict: Verdict = judge(self.evidence)

    def __repr__(self) -> str:
        return f"<Study of {self.name}: {self.verdict.label}, best {self.best}>"

    def __str__(self) -> str:
        from qoverfit.report.summary import terminal

        return terminal(self)

    def _repr_html_(self) -> str:
        from qoverfit.report.summary import notebook

        return notebook(self)

    def report(self, path: str | PathLike[str]) -> None:
        """Write the full report, as a .pdf or .html file."""
        from qoverfit.report import write_report

        write_report(self, path)

    def to_dict(self) -> dict[str, Any]:
        """The verdict and all its evidence as strict JSON, with None for what is undefined."""
        index = self.source.index
        data = [
            {"name": each.name, "fingerprint": each.fingerprint, "notes": each.notes}
            for each in self.markets
        ]
        head = {"version": __version__, "name": self.name, "data": data, "trials": len(self.table)}
        scored = {"start": index[0], "end": index[-1], "bars": len(index), "ledger": self.history}
        result: dict[str, Any] = plain(
            head | scored | {name: getattr(self, name) for name in _REPORTED}
        )
        return result

    def record(self, admission: Admission, kind: str, note: str) -> None:
        """Add the study to a ledger, and let the verdict allow for the tries already there."""
        from qoverfit.study.recording import record

        self.history = record(
            admission,
            kind=kind,
            source=self.source,
            chunks=self.chunks,
            winner=self.winner,
            evidence=self.evidence,
            settings=self.options,
            strategy=self.search.simulation.strategy if self.search else None,
            unseen=self.unseen,
            decide=lambda p_value: self.judge(self.evidence, p_value=p_value),
            note=note,
            trades_known=self._trades_known,
        )
        self.verdict = self.judge(self.evidence, p_value=self.history.p_value)

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know to trust the figures."""
        notes = [*self._notes, *(self.run.notes if self.search and self.run else ())]
        if (
            self.winner is not None
            and self.table["trades"].iloc[self.winner] < self.judging.min_trades
        ):
            notes.append(
                f"No trial made the {self.judging.min_trades} trades that a winner needs. "
                "The best of those that traded is shown."
            )
        return [*notes, *self.plan.notes]

    # The winner, over the scored bars.

    @check
    def run(self) -> Backtest:
        search = needed(self.search, _NO_ENGINE)
        return Backtest(search.simulation, self._winner, search.replays(self._winner))

    @check
    def returns(self) -> pd.Series:
        return pd.Series(self.source.returns(self._winner), self.source.index, name="return")

    @check
    def metrics(self) -> Metrics:
        return self._run.metrics if self.search else self._measure(self._returns)

    @check
    def trades(self) -> pd.DataFrame:
        return self._run.trades

    @check
    def standing(self) -> list[Standing]:
        return self._run.standing

    @check
    def benchmark(self) -> pd.Series:
        held = needed(self.source.benchmark, _NO_MARKET)
        return pd.Series(held, self.source.index, name="buy and hold")

    @check
    def buy_and_hold(self) -> Metrics:
        return self._measure(needed(self.benchmark, _NO_MARKET))

    @check
    def rolling(self) -> pd.DataFrame:
        return performance.rolling(self._returns, **self._rates)

    @check
    def yearly(self) -> pd.DataFrame:
        return performance.by_period(self._returns, "year", **self._rates)

    @check
    def monthly(self) -> pd.DataFrame:
        return performance.by_period(self._returns, "month", **self._rates)

    @check
    def stress(self) -> Stress:
        return stress(needed(self.search, _NO_ENGINE), self._winner)

    @check
    def by_symbol(self) -> pd.DataFrame:
        return symbols.by_symbol(needed(self.search, _NO_ENGINE), self._winner)

    @check
    def leave_one_out(self) -> pd.DataFrame:
        return symbols.leave_one_out(needed(self.search, _NO_ENGINE), self.judging)

    @check
    def model(self) -> Diagnostics:
        """A fitted model's errors in and out of sample, on the first market."""
        simulation = needed(self.search, _NO_ENGINE).simulation
        if type(simulation.strategy).__module__.startswith("qoverfit.engine."):
            raise InputError("The strategy is a rule, not a fitted model.")
        from qoverfit.learning.diagnostics import diagnose

        model: Any = simulation.strategy
        return diagnose(
            model, self.markets[0], self.source.settings(self._winner), simulation.workers
        )

    # The procedure: choose on one part of the history, and score on another.

    @cached_property
    def plan(self) -> Plan:
        index, trades = self.source.index, self.table["trades"].to_numpy()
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
        return select(self.chunks, self.plan, self.judging.objective, self.judging.min_trades)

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
        return bagged_mix(self.chunks, self.selection, self._replay, *rules, seed=self.judging.seed)

    @check
    def stability(self) -> Stability:
        def judge(evidence: Evidence) -> Verdict:
            if not self.history or not self.evidence.p_value > 0:
                return self.judge(evidence)
            penalty = self.history.p_value / self.evidence.p_value
            return self.judge(evidence, p_value=min(evidence.p_value * penalty, 1.0))

        known, seed = self._trades_known, self.judging.seed
        return stability(self.chunks, self._winner, seed=seed, trades_known=known, judge=judge)

    # The established statistics.

    @check
    def pbo(self) -> PBO:
        return pbo(self.chunks)

    @check
    def snooping(self) -> Snooping:
        """The Reality Check, SPA and Romano-Wolf, against holding cash."""
        return snooping_tests(self.chunks, seed=self.judging.seed)

    @check
    def probabilistic_sharpe(self) -> float:
        return sharpe.probabilistic_sharpe(self._estimate)

    @check
    def deflated_sharpe(self) -> deflation.DeflatedSharpe:
        return deflation.deflated_sharpe(self._estimate, self._tried, sharpes=self._sharpes)

    @check
    def haircuts(self) -> pd.DataFrame:
        per_year, sharpes = self.chunks.bars_per_year, self._sharpes
        return deflation.haircuts(
            self._estimate, self._tried, bars_per_year=per_year, sharpes=sharpes
        )

    @check
    def minimum_track_record(self) -> float:
        """In years."""
        bars = sharpe.minimum_track_record(self._gaining)
        return bars / self.chunks.bars_per_year

    @check
    def minimum_backtest_length(self) -> float:
        """In years."""
        annual = self._gaining.sharpe * math.sqrt(self.chunks.bars_per_year)
        return deflation.minimum_backtest_length(self._tried, annual)

    @check
    def ranges(self) -> BootstrapRanges:
        return bootstrap_ranges(
            self._returns.to_numpy(),
            bars_per_year=self.chunks.bars_per_year,
            cash=self._cash,
            reps=int(np.clip(_RESAMPLED_BARS // len(self._returns), 100, 1000)),
            seed=self.judging.seed,
        )

    @check
    def reordered_drawdown(self) -> Range:
        if len(self.markets) > 1 or self.options.get("trading", {}).get("shares"):
            raise InputError("Trades compound only when each puts in all the equity.")
        gains = self._run.trades["return"].to_numpy()
        reps = int(np.clip(_RESAMPLED_BARS // 10 // len(gains), 100, 1000))
        return reordered_drawdown(gains, reps=reps, seed=self.judging.seed)

    @check
    def stationarity(self) -> dict[str, Stationarity]:
        return {name: stationarity(returns) for name, returns in self._both.items()}

    @check
    def seasonality(self) -> dict[str, tuple[Seasonality, ...]]:
        return {name: seasonality(returns) for name, returns in self._both.items()}

    # What the checks share. Each skips a check, with the reason, where it is undefined.

    @property
    def _winner(self) -> int:
        return needed(self.winner, _NO_WINNER)

    @property
    def _run(self) -> Backtest:
        return needed(self.run, _NO_WINNER if self.search else _NO_ENGINE)

    @property
    def _returns(self) -> pd.Series:
        return needed(self.returns, _NO_WINNER)

    @property
    def _both(self) -> dict[str, pd.Series]:
        both = {"market": self.benchmark, "winner": self.returns}
        known = {name: returns for name, returns in both.items() if returns is not None}
        return needed(known or None, _NO_WINNER)

    @property
    def _cash(self) -> float:
        return performance.cash_per_bar(self.cash_rate, self.chunks.bars_per_year)

    @property
    def _rates(self) -> dict[str, Any]:
        return {"bars_per_year": self.chunks.bars_per_year, "cash_rate": self.cash_rate}

    def _measure(self, returns: pd.Series) -> Metrics:
        return performance.metrics(returns, **self._rates)

    @cached_property
    def _replay(self) -> procedures.Replay:
        source = self.source
        return procedures.Replay(
            source.returns, source.joined, source.positions, source.moves, self._cash
        )

    @cached_property
    def _estimate(self) -> sharpe.SharpeEstimate:
        estimate = sharpe.estimate_sharpe(self._returns.to_numpy() - self._cash)
        return needed(None if estimate.reason else estimate, estimate.reason or "")

    @property
    def _gaining(self) -> sharpe.SharpeEstimate:
        gains = self._estimate.sharpe > 0
        return needed(
            self._estimate if gains else None, "The winner's Sharpe ratio is not above 0."
        )

    @cached_property
    def _sharpes(self) -> np.ndarray:
        annual = self.table["sharpe"].to_numpy()[self.census.distinct]
        return annual[np.isfinite(annual)] / math.sqrt(self.chunks.bars_per_year)

    @property
    def _tried(self) -> int:
        return max(len(self.chunks), self.options.get("trials") or 0)
