"""The established statistics of the search and its winner."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd

from qoverfit.errors import InputError
from qoverfit.study.checks import Result, check, needed
from qoverfit.study.evidence.judged import NO_WINNER
from qoverfit.study.evidence.winner import WinnerEvidence
from qoverfit.validation import deflation, sharpe
from qoverfit.validation.cscv import PBO, pbo
from qoverfit.validation.ranges import BootstrapRanges, Range, bootstrap_ranges, reordered_drawdown
from qoverfit.validation.seasonality import Seasonality, seasonality
from qoverfit.validation.snooping import Snooping, snooping_tests
from qoverfit.validation.stationarity import Stationarity, stationarity

_REORDERED_TRADES = 5_000_000  # over all draws


class EstablishedEvidence(WinnerEvidence):
    @check
    def pbo(self) -> PBO:
        return pbo(self.chunks.untimed())

    @check
    def snooping(self) -> Snooping:
        """The Reality Check, SPA and Romano-Wolf, against holding cash."""
        return snooping_tests(self.chunks.untimed(), seed=self.judging.seed)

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
            seed=self.judging.seed,
        )

    @check
    def reordered_drawdown(self) -> Range:
        if len(self.markets) > 1 or self.options.get("trading", {}).get("shares"):
            raise InputError("Trades compound only when each puts in all the equity.")
        gains = self._run.trades["return"].to_numpy()
        reps = int(np.clip(_REORDERED_TRADES // len(gains), 100, 1000))
        return reordered_drawdown(gains, reps=reps, seed=self.judging.seed)

    @check
    def stationarity(self) -> dict[str, Stationarity]:
        return self._of_both("stationarity", stationarity)

    @check
    def seasonality(self) -> dict[str, tuple[Seasonality, ...]]:
        return self._of_both("seasonality", seasonality)

    def _of_both(self, check: str, test: Callable[[pd.Series], Result]) -> dict[str, Result]:
        """`test` of the market's returns and the winner's; either may be skipped alone."""
        results, reason = {}, NO_WINNER
        for name, returns in (("market", self.benchmark), ("winner", self.returns)):
            try:
                if returns is not None:
                    results[name] = test(returns)
            except InputError as error:
                reason = self.skipped[f"{check}_of_{name}"] = str(error)
        return needed(results or None, reason)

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
