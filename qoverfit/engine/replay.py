"""One run in full detail: a return and a position for each bar, and the list of trades."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats
from qoverfit.engine import kernels
from qoverfit.engine.kernels import INSIDE_BAR, REASONS, Fills, Record
from qoverfit.engine.leg import Leg, new_fills

_STRETCH = 16_384  # bars between rescalings of equity


@dataclass(frozen=True, eq=False)
class Replay:
    """`fills` settled on one market. `positions` are those held after each open's fills."""

    leg: Leg
    fills: Fills
    returns: Floats
    positions: Floats
    details: Floats

    @cached_property
    def ruin(self) -> int | None:
        """The bar on which equity reached zero."""
        bar = int(self.returns.argmin())
        return bar if self.returns[bar] <= -1 else None

    @cached_property
    def equity(self) -> Floats:
        """Equity before the first bar, and then at each close."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self.leg.terms.capital * np.concatenate(([1.0], 1 + self.returns)).cumprod()

    @cached_property
    def trades(self) -> pd.DataFrame:
        """A row per trade, from a flat position to the next one."""
        bars, sizes, prices, reasons = self.fills
        tape, index, terms = self.leg.tape, self.leg.history.index, self.leg.terms
        before, after, quantity = self.details.T
        opened = np.flatnonzero(np.concatenate(([0.0], sizes))[:-1] == 0)
        closed = np.flatnonzero(sizes == 0)
        last, ending, level = bars[closed], after[closed], prices[closed]
        why = np.array(REASONS, object)[reasons[closed] % INSIDE_BAR]
        if len(closed) < len(opened):
            bar = len(index) - 1 if self.ruin is None else self.ruin
            last, ending = np.append(last, bar), np.append(ending, 1 + self.returns[bar])
            level, why = np.append(level, tape.close[bar]), np.append(why, "open")
        if self.ruin is not None:
            ending[-1], why[-1] = 0.0, "ruin"

        # In logs, as equity itself can leave the range of a float over millions of bars.
        logs = np.concatenate(([0.0], np.log1p(self.returns[: self.ruin]).cumsum()))
        first = bars[opened]
        gain = np.exp(logs[last] - logs[first]) * ending - before[opened]
        stake = np.abs(quantity[opened]) * prices[opened] * (1 + terms.cost)
        return pd.DataFrame(
            {
                "entry_time": index[first],
                "exit_time": index[last],
                "side": np.where(sizes[opened] > 0, "long", "short"),
                "entry_price": prices[opened],
                "exit_price": level,
                "return": gain / (stake if terms.shares else before[opened]),
                "exit_reason": why,
                "size": np.abs(sizes[opened]),
                "quantity": np.abs(quantity[opened]) * self.equity[first],
                "pnl": gain * self.equity[first],
                "bars": last - first,
            }
        )


def replay(leg: Leg, fills: Fills, cost: float | None = None) -> Replay:
    """Settle `fills`, at another `cost` per fill if one is given."""
    count, bars = len(fills.bar), len(leg)
    ended = _in_turn([fills, new_fills(2)])
    ended.bar[count] = bars
    edges = np.append(np.arange(0, bars, _STRETCH), bars)
    record = Record(np.zeros((1, bars)), np.zeros((1, bars)), np.zeros((count, 3)))
    terms = leg.terms if cost is None else leg.terms._replace(cost=float(cost))
    sums = np.empty((len(kernels.SUMS), 1, len(edges) - 1))
    done = kernels.settle(leg.tape, terms, ended, edges, sums, 0, record)
    settled = fills.take(slice(done))
    return Replay(leg, settled, record.returns[0], record.positions[0], record.fills[:done])


def holding(leg: Leg, start: int) -> Fills:
    """The one fill of buying at the open of `start` and holding."""
    return Fills(np.array([start]), np.ones(1), leg.tape.open[[start]], np.zeros(1, np.int8))


def splice(leg: Leg, pieces: Sequence[tuple[int, int, Fills]]) -> Fills:
    """The fills of one account that follows each piece's fills from its first bar to its end.

    At each switch it trades, at the open, the difference between its position and the new one.
    """
    parts, held = [new_fills(0)], 0.0
    for first, end, fills in pieces:
        if first >= end:
            continue
        # Fills at the first open are part of the switch; later ones are copied.
        moment = 2 * fills.bar + (fills.reason >= INSIDE_BAR)
        low, high = np.searchsorted(moment, [2 * first + 1, 2 * end])
        wanted = fills.size[low - 1] if low else 0.0
        steps = [] if wanted == held else [0.0, wanted] if held * wanted < 0 else [wanted]
        at = np.full(len(steps), first)
        parts.append(Fills(at, np.array(steps), leg.tape.open[at], np.zeros(len(steps), np.int8)))
        parts.append(fills.take(slice(low, high)))
        held = fills.size[high - 1] if high else 0.0
    return _in_turn(parts)


def _in_turn(parts: Sequence[Fills]) -> Fills:
    return Fills._make(map(np.concatenate, zip(*parts, strict=True)))
