"""One backtest: its returns, trades and figures, and where it stands on the last bar."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qoverfit._plain import plain
from qoverfit.engine.kernels import HOLD, INSIDE_BAR, REASONS, SIGNAL
from qoverfit.engine.replay import Replay, holding, replay
from qoverfit.engine.simulation import Simulation
from qoverfit.performance import Metrics, metrics


@dataclass(frozen=True, kw_only=True)
class TradeMetrics(Metrics):
    """The figures of the returns, and those of the trades; one still open is marked to market.

    Attributes
    ----------
    exposure : the mean absolute position.
    turnover : changes of position per year; one round trip of all equity counts 2.
    profit_factor : the winning trades' returns over the losing ones'.
    """

    trades: int
    exposure: float
    turnover: float
    win_rate: float
    profit_factor: float
    average_trade: float

    @property
    def undefined(self) -> dict[str, str]:
        if not self.trades:
            return super().undefined | {"win_rate": "there are no trades"}
        no_loss = {"profit_factor": "no trade lost"} if math.isnan(self.profit_factor) else {}
        return super().undefined | no_loss


@dataclass(frozen=True)
class Standing:
    """Where a rule stands after the last bar, as signed shares of equity.

    `order` says in words what is due at the next open, if anything is.
    """

    symbol: str
    time: pd.Timestamp
    position: float
    next_position: float
    order: str | None


class Backtest:
    """One set of parameters, traded over each market from its first scored bar on.

    Attributes
    ----------
    returns : the net return of each bar.
    trades : a row per trade; `return` is on the equity before it, or with `shares` on its cost.
    """

    def __init__(
        self, simulation: Simulation, trial: int, runs: list[Replay], notes: tuple[str, ...] = ()
    ) -> None:
        self._simulation, self._trial, self._runs, self._notes = simulation, trial, runs, notes
        self._basket = simulation.basket
        self.name, self.account = simulation.strategy.name, simulation.account
        self.parameters = simulation.grid.parameters(trial)

    def __repr__(self) -> str:
        return f"<Backtest of {self.name} {self.parameters}: {len(self.trades):,} trades>"

    @cached_property
    def returns(self) -> pd.Series:
        return self._series((run.returns for run in self._runs), "return")

    @cached_property
    def positions(self) -> pd.Series:
        """The signed share of equity wanted in the market during each bar."""
        return self._series((run.positions for run in self._runs), "position")

    @cached_property
    def equity(self) -> pd.Series:
        return ((1 + self.returns).cumprod() * self.account.capital).rename("equity")

    @cached_property
    def trades(self) -> pd.DataFrame:
        tables = {}
        for run, start in zip(self._runs, self._basket.starts, strict=True):
            counted = run.trades["exit_time"] >= run.leg.history.index[start]
            tables[run.leg.market.name] = run.trades[counted].reset_index(drop=True)
        if len(self._runs) == 1:
            return next(iter(tables.values()))
        joined = pd.concat(tables, names=["symbol"]).reset_index(level=0)
        for column in ("entry_time", "exit_time"):
            if joined[column].dtype == object:  # the markets keep different time zones
                joined[column] = pd.to_datetime(joined[column], utc=True)
        return joined.sort_values("entry_time", kind="stable", ignore_index=True)

    @cached_property
    def metrics(self) -> TradeMetrics:
        overall = metrics(self.returns, cash_rate=self.account.cash_rate)
        gains = self.trades["return"].to_numpy()
        won, lost = gains[gains > 0].sum(), -gains[gains < 0].sum()
        changes = self._basket.mix(
            np.bincount(run.fills.bar, np.abs(np.diff(run.fills.size, prepend=0)), len(run.leg))
            for run in self._runs
        )
        return TradeMetrics(
            **asdict(overall),
            trades=len(gains),
            exposure=float(self._basket.mix(np.abs(run.positions) for run in self._runs).mean()),
            turnover=float(changes.mean() * overall.bars_per_year),
            win_rate=float(np.mean(gains > 0)) if len(gains) else math.nan,
            profit_factor=float(won / lost) if lost else math.nan,
            average_trade=float(gains.mean()) if len(gains) else math.nan,
        )

    @cached_property
    def buy_and_hold(self) -> Metrics:
        """The figures of buying at the first open and holding, over the same bars."""
        legs = zip(self._simulation.legs, self._basket.starts, strict=True)
        held = (replay(leg, holding(leg, start)).returns for leg, start in legs)
        return metrics(self._series(held, "return"), cash_rate=self.account.cash_rate)

    @cached_property
    def standing(self) -> list[Standing]:
        """For each market, the position after the last bar and any order for the next open."""
        return [_standing(run, self._trial) for run in self._runs]

    @cached_property
    def notes(self) -> list[str]:
        """What a reader must know to trust the figures."""
        notes = list(self._notes)
        for run in self._runs:
            market = run.leg.market
            if run.ruin is not None:
                when = market.frame.index[run.ruin]
                notes.append(f"Ruin: equity in {market.name} reached zero on {when}.")
            if market.closes_only and any(map(self.parameters.get, ("stop", "target", "trail"))):
                notes.append(
                    f"{market.name} has closes only, so stops and targets could not see the highs "
                    "and lows between them. They fill at the first close beyond their level."
                )
            stakes = np.abs(run.details[:, 2]) * run.fills.price
            if run.leg.terms.shares and stakes.max(initial=0) > 1.01:
                notes.append(
                    f"{run.leg.terms.shares:g} units of {market.name} cost up to "
                    f"{stakes.max():.1f} times the equity; the rest was borrowed. Raise the "
                    "capital to avoid that."
                )
        return notes

    def to_dict(self) -> dict[str, Any]:
        """The run as strict JSON."""
        parts = ("name", "parameters", "metrics", "buy_and_hold", "standing", "notes", "trades")
        return {name: plain(getattr(self, name)) for name in parts}

    def _series(self, values: Any, name: str) -> pd.Series:
        return pd.Series(self._basket.mix(values), index=self._basket.shown, name=name)


def _standing(run: Replay, trial: int) -> Standing:
    leg = run.leg
    name, time = leg.market.name, leg.history.index[-1]
    if run.ruin is not None:
        return Standing(name, time, 0.0, 0.0, None)
    position = float(run.fills.size[-1]) if len(run.fills.size) else 0.0

    # Trade one more bar, at the last close and with no range, to see what its open brings.
    tape, last = leg.tape, leg.tape.close[-1]
    longer = {each: _extended(getattr(tape, each), last) for each in ("open", "high", "low")}
    if len(tape.stamps):
        longer["stamps"] = _extended(tape.stamps, tape.stamps[-1] + leg.market.clock.step)
    fills = leg.fills(trial, tape=tape._replace(**longer))
    if not len(fills.bar) or fills.bar[-1] < len(leg):
        return Standing(name, time, position, position, None)
    wanted, reason = float(fills.size[-1]), fills.reason[-1] % INSIDE_BAR
    if wanted:
        aim = f"be {abs(wanted):.0%} {'long' if wanted > 0 else 'short'}"
    else:
        cause = {SIGNAL: "the signal has ended", HOLD: "the hold is over"}
        aim = f"close the position: {cause.get(reason, f'the {REASONS[reason]} is reached')}"
    verb = "Buy" if wanted > position else "Sell"
    return Standing(name, time, position, wanted, f"{verb} at the next open to {aim}.")


def _extended(values: np.ndarray, value: float) -> np.ndarray:
    longer = np.append(values, value)
    longer.flags.writeable = False
    return longer
