"""A search, its winner and its verdict: all that is computed up front."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from qoverfit import performance
from qoverfit.blocks import Chunks
from qoverfit.blocks.summary import best_trial
from qoverfit.engine.search import Sweep
from qoverfit.market.market import Market
from qoverfit.study.checks import needed
from qoverfit.study.judging import Judging
from qoverfit.study.source import Source
from qoverfit.validation.verdict import Evidence, Verdict, decide, weigh

if TYPE_CHECKING:
    from qoverfit.ledger.history import History
    from qoverfit.market.quality import Finding

NO_WINNER = "No trial ever traded."
NO_ENGINE = "It needs the rule and its prices, and another tool's results hold neither."


class Judged:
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
        self.trades_known, self._notes = trades_known, tuple(notes)

        distinct = self.census.distinct
        self.winner = best_trial(self.table, distinct, judging.objective, judging.min_trades)
        self.best = {} if self.winner is None else source.settings(self.winner)
        self.chunks: Chunks = source.chunks.only(distinct)
        self.evidence: Evidence = weigh(
            self.chunks, self.winner, seed=judging.seed, trades_known=trades_known
        )
        self.verdict: Verdict = judge(self.evidence)

    @property
    def _winner(self) -> int:
        return needed(self.winner, NO_WINNER)

    @property
    def _cash(self) -> float:
        return performance.cash_per_bar(self.cash_rate, self.chunks.bars_per_year)
