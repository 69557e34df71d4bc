"""Any trials of a search to their block table."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.blocks import BlockTable, Path, Timing, TimingBasis, block_sums, even_edges
from qoverfit.blocks.table import log_growth
from qoverfit.engine.account import Account
from qoverfit.engine.basket import Basket
from qoverfit.engine.grid import Grid
from qoverfit.engine.kernels import FALL, GROWTH, HIGH, LOW, SUMS, Record
from qoverfit.engine.leg import NOTHING, Leg
from qoverfit.engine.memory import BUDGET
from qoverfit.engine.rules import Strategy
from qoverfit.errors import InputError
from qoverfit.market.market import Market

#: Gives the block edges for the scored timestamps.
Layout = Callable[[pd.DatetimeIndex], Ints]

_LONGEST_BLOCK = 16_384  # equity is rescaled between blocks, and cannot overflow within one
_BASKET_CELLS = 250_000  # trials times bars that a basket mixes at once


class LateWarmup(Exception):
    """A trial needs a longer warm-up than the grid's extremes did. Holds the new `starts`."""


@dataclass(eq=False)
class Simulation:
    """All that defines a search. It pickles without its working arrays.

    Attributes
    ----------
    layout : cuts the scored bars into blocks; by default into as few as will do.
    timing, path : whether to fill those parts of the block table.
    starts : each market's first scored bar; `warm_up` finds them.
    """

    markets: Sequence[Market]
    strategy: Strategy
    grid: Grid
    account: Account
    layout: Layout | None = None
    timing: bool = False
    path: bool = False
    workers: int = 1
    starts: list[int] = field(default_factory=list)

    def __reduce__(self) -> tuple[Any, ...]:
        markets = [replace(market) for market in self.markets]
        rest = (self.layout, self.timing, self.path, 1, self.starts)
        return Simulation, (markets, self.strategy, self.grid, self.account, *rest)

    @cached_property
    def legs(self) -> list[Leg]:
        budget = BUDGET // len(self.markets)
        return [
            Leg(market, self.strategy, self.grid, self.account, budget, self.workers)
            for market in self.markets
        ]

    @cached_property
    def basket(self) -> Basket:
        return Basket(self.markets, self.starts)

    @cached_property
    def edges(self) -> Ints:
        """Block edges, counted from the first scored bar."""
        bars = len(self.basket.index)
        if self.layout:
            return self.layout(self.basket.index)
        return even_edges(bars, bars // _LONGEST_BLOCK + 1)

    def warm_up(self, starts: list[int] | None = None) -> None:
        """Start scoring at `starts`, or else after the warm-up of the grid's extremes."""
        extremes = self.grid.extremes(self.markets[0].clock)
        self.starts = starts or [leg.warmup(extremes) for leg in self.legs]
        for leg, start in zip(self.legs, self.starts, strict=True):
            if start > len(leg) - 2:
                raise InputError(
                    f"The rule's longest window, {start:,} bars, leaves too few to score: "
                    f"{leg.market.name} has {len(leg):,}. Shorten it, or give more prices."
                )
        self._discard("basket", "edges", "_bases", "_series")

    def prepare(self) -> None:
        """Work out what all trials share, before several threads each try to."""
        shared = ["legs", "edges"]
        if self.timing:
            shared.append("_series" if len(self.markets) == 1 else "_bases")
        for name in shared:
            getattr(self, name)

    def rest(self) -> None:
        """Give up memory that only a pass over all the trials needs."""
        self._discard("_bases", "_series")
        for leg in self.legs:
            leg.history.memory.limit(BUDGET // 2 // len(self.legs))

    def table(self, trials: Ints, timed: bool = True) -> BlockTable:
        """The block table of `trials`, in their order; unless `timed`, without its timing."""
        timed = timed and self.timing
        if len(self.legs) == 1:
            return self._single(trials, timed)
        size = max(_BASKET_CELLS // len(self.basket.index), 1)
        parts = [trials[first : first + size] for first in range(0, len(trials), size)]
        return BlockTable.stack([self._mixed(part, timed) for part in parts])

    @cached_property
    def _bases(self) -> list[TimingBasis]:
        return [
            TimingBasis(leg.moves[start:] - leg.terms.interest, leg.market.clock.bars_per_year)
            for leg, start in zip(self.legs, self.starts, strict=True)
        ]

    @cached_property
    def _series(self) -> tuple[Floats, Floats]:
        """The running sums of the timing series, a column each, and their block sums."""
        series = self._bases[0].series()
        running = np.zeros((len(series[0]) + 1, len(series)))
        for column, values in enumerate(series):
            np.cumsum(values, out=running[1:, column])
        return running, np.diff(running[self.edges], axis=0).T

    def _single(self, trials: Ints, timed: bool) -> BlockTable:
        edges, blocks = self.edges + self.starts[0], len(self.edges) - 1
        sums = np.empty((len(SUMS) + 3 * self.path, len(trials), blocks))
        timing = None
        if timed:
            running, market = self._series
            moments = np.zeros((2, len(trials), blocks, len(market)))
            self._check(0, self.legs[0].run(trials, edges, sums, running, moments))
            timing = self._bases[0].from_sums(market, *moments.transpose(0, 3, 1, 2))
        else:
            self._check(0, self.legs[0].run(trials, edges, sums))
        log_growth(sums[GROWTH])
        log_growth(sums[HIGH:])
        return BlockTable(
            ids=trials,
            bars=np.diff(edges).astype(np.float64),
            bars_per_year=self.basket.bars_per_year,
            **dict(zip(SUMS, sums, strict=False)),
            timing=timing,
            path=Path(sums[HIGH], sums[LOW], -sums[FALL]) if self.path else None,
        )

    def _mixed(self, trials: Ints, timed: bool) -> BlockTable:
        """A basket's squares mix its markets bar by bar, so each is recorded and then summed."""
        basket, edges = self.basket, self.edges
        per_bar = np.zeros((2 + 4 * timed, len(trials), len(basket.index)))
        returns, exposure, mix = per_bar[0], per_bar[1], per_bar[2:]
        trades, additions, costs = np.zeros((3, len(trials), len(edges) - 1))
        weights = block_sums(basket.shares, edges) / np.diff(edges)
        for member, (leg, start) in enumerate(zip(self.legs, self.starts, strict=True)):
            own_edges = basket.own_bars(member, edges)
            sums = np.empty((len(SUMS), len(trials), len(edges) - 1))
            shape = len(trials), len(leg)
            record = Record(np.zeros(shape), np.zeros(shape), NOTHING)
            self._check(member, leg.run(trials, own_edges, sums, record=record))
            positions = record.positions[:, start:]
            basket.add(returns, member, record.returns[:, start:])
            trades += sums[SUMS.index("trades")]
            additions += sums[SUMS.index("additions")]
            costs += sums[SUMS.index("costs")] * weights
            if timed:
                self._bases[member].add_bars(positions, mix, basket.places[member], basket.shares)
            basket.add(exposure, member, np.abs(positions, out=positions))
        interest = self.account.interest(basket.bars_per_year)
        table = BlockTable.from_returns(
            returns, edges, basket.bars_per_year, cash=interest, path=self.path
        )
        timing = Timing.of_mix(mix, edges) if timed else None
        exposed = block_sums(exposure, edges)
        return replace(
            table,
            ids=trials,
            exposure=exposed,
            trades=trades,
            costs=costs,
            additions=additions,
            timing=timing,
        )

    def _discard(self, *cached: str) -> None:
        for name in cached:
            vars(self).pop(name, None)

    def _check(self, member: int, start: int) -> None:
        if start > self.starts[member]:
            raise LateWarmup([*self.starts[:member], start, *self.starts[member + 1 :]])
