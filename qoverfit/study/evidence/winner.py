"""How the winner did over the scored bars."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from qoverfit import performance
from qoverfit.engine.rules import Strategy
from qoverfit.engine.single import Backtest, Standing
from qoverfit.engine.stress import Stress, stress
from qoverfit.errors import InputError
from qoverfit.performance import Metrics
from qoverfit.study import symbols
from qoverfit.study.checks import check, needed
from qoverfit.study.evidence.judged import NO_ENGINE, NO_WINNER, Judged

if TYPE_CHECKING:
    from qoverfit.learning.diagnostics import Diagnostics

NO_MARKET = "No prices or benchmark were given."


class WinnerEvidence(Judged):
    @check
    def run(self) -> Backtest:
        search = needed(self.search, NO_ENGINE)
        return Backtest(search.simulation, self._winner, search.replays(self._winner))

    @check
    def returns(self) -> pd.Series:
        return pd.Series(self.source.returns(self._winner), self._shown, name="return")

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
        held = needed(self.source.benchmark, NO_MARKET)
        return pd.Series(held, self._shown, name="buy and hold")

    @check
    def buy_and_hold(self) -> Metrics:
        return self._measure(needed(self.benchmark, NO_MARKET))

    @check
    def rolling(self) -> pd.DataFrame:
        return performance.rolling(self._returns, most_rows=100_000, **self._rates)

    @check
    def yearly(self) -> pd.DataFrame:
        return performance.by_period(self._returns, "year", **self._rates)

    @check
    def monthly(self) -> pd.DataFrame:
        return performance.by_period(self._returns, "month", **self._rates)

    @check
    def stress(self) -> Stress:
        return stress(needed(self.search, NO_ENGINE), self._winner)

    @check
    def by_symbol(self) -> pd.DataFrame:
        return symbols.by_symbol(needed(self.search, NO_ENGINE), self._winner)

    @check
    def leave_one_out(self) -> pd.DataFrame:
        return symbols.leave_one_out(needed(self.search, NO_ENGINE), self.judging)

    @check
    def model(self) -> Diagnostics:
        """A fitted model's errors in and out of sample, on the first market."""
        simulation = needed(self.search, NO_ENGINE).simulation
        if type(simulation.strategy) is Strategy:
            raise InputError("The strategy is a rule, not a fitted model.")
        from qoverfit.learning.diagnostics import diagnose

        model: Any = simulation.strategy
        return diagnose(
            model, self.markets[0], self.source.settings(self._winner), simulation.workers
        )

    @property
    def _run(self) -> Backtest:
        return needed(self.run, NO_WINNER if self.search else NO_ENGINE)

    @property
    def _returns(self) -> pd.Series:
        return needed(self.returns, NO_WINNER)

    @property
    def _rates(self) -> dict[str, Any]:
        return {"bars_per_year": self.chunks.bars_per_year, "cash_rate": self.cash_rate}

    def _measure(self, returns: pd.Series) -> Metrics:
        return performance.metrics(returns, **self._rates)

    @property
    def _shown(self) -> pd.Index:
        return self.search.simulation.basket.shown if self.search else self.source.index
