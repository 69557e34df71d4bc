"""Sealing the latest part of a history, and scoring one candidate on bars that it has not seen."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import pandas as pd

from qoverfit._plain import plain
from qoverfit.errors import InputError
from qoverfit.ledger.book import now
from qoverfit.ledger.datasets import MICROSECOND, Dataset, microseconds, moment
from qoverfit.ledger.entries import Look, Run, digest
from qoverfit.ledger.seals import (
    LOOKS,
    HoldoutState,
    bars_before,
    holdout_state,
    overlapping,
    spell_runs,
    spell_time,
)
from qoverfit.ledger.store import Ledger, as_ledger
from qoverfit.market.prices import read_markets
from qoverfit.study.candidate import markets_of, revive, trade_from
from qoverfit.study.runs import StrategyLike
from qoverfit.validation.inputs import between
from qoverfit.validation.tries import spend
from qoverfit.validation.verdict import weigh
from qoverfit.validation.verdict.decision import LEVEL

_FEWEST_BARS = 20


@dataclass(frozen=True)
class Outcome:
    """How a run's winner did on later bars. Sharpe ratios are annual and after costs.

    Attributes
    ----------
    kind : "holdout" or "fresh".
    sharpe, timing_sharpe : the account's, and with the market's drift left out as in a forecast.
    expected_sharpe, expected_range : what the run forecast; NaN if it could not.
    plausible_range : that range, widened by the noise in a sample as short as this one.
    standing : "below", "within" or "above" the plausible range; None if either is undefined.
    alone, p_value : for "no timing skill": as if this were the only look, and counting all `looks`.
    seen_by : the runs that had used some of these bars, which spoils them as a test.
    confirmed : whether bars that were neither seen nor used up showed a profit from timing,
        with `p_value` at most 0.05.
    """

    kind: str
    run: int
    name: str
    parameters: dict[str, Any]
    first: pd.Timestamp
    last: pd.Timestamp
    years: float
    trades: int
    total_return: float
    sharpe: float
    timing_sharpe: float
    expected_sharpe: float
    expected_range: tuple[float, float]
    plausible_range: tuple[float, float]
    standing: str | None
    alone: float
    p_value: float
    looks: int
    seen_by: tuple[int, ...]
    confirmed: bool
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self))

    def __str__(self) -> str:
        from qoverfit.report.console import render
        from qoverfit.report.sections.holdout import outcome_blocks

        return render(outcome_blocks(self))


class Holdout:
    """The part of a market, or of a basket, that a ledger keeps from every analysis.

    `prices` is the whole history, and `**reading` are the options of `load_prices`.
    """

    def __init__(
        self, prices: Any, ledger: Ledger | str | os.PathLike[str], **reading: Any
    ) -> None:
        self.ledger = as_ledger(ledger)
        self._markets = read_markets(prices, **reading)
        self._datasets = [Dataset.of(market) for market in self._markets]

    @property
    def state(self) -> HoldoutState | None:
        """None while nothing is sealed."""
        with self.ledger.reading() as book:
            return holdout_state(book, self._datasets)

    def seal(self, last: float = 0.2, *, start: Any = None, note: str = "") -> HoldoutState:
        """Set aside the `last` share of the bars, or those from `start`, and all to come."""
        first = self._first_sealed(last, start)
        with self.ledger.writing() as book:
            for dataset in self._datasets:
                if state := holdout_state(book, [dataset]):
                    raise InputError(
                        f"{dataset.name} is already sealed from {spell_time(state.start)}. "
                        "To move the seal, release it first (`qoverfit holdout release`)."
                    )
            for dataset in self._datasets:
                book.add_seal(dataset, first, str(note))
        return self._sealed()

    def release(self) -> None:
        """Let analyses use the sealed bars from now on. The looks stay on record."""
        self._sealed()
        with self.ledger.writing() as book:
            for seal in book.seals(self._datasets):
                book.add_release(seal)

    def open(self, run: int, *, strategy: StrategyLike | None = None, note: str = "") -> Outcome:
        """Score a run's winner on the holdout. Analyses still stop before it afterwards.

        `strategy` is needed only for a rule defined in a script, or whose file has changed.
        """
        return self._look("holdout", self.ledger.run(run), self._sealed().start, strategy, note)

    def fresh(self, run: int, *, strategy: StrategyLike | None = None, note: str = "") -> Outcome:
        """Score a run's winner on the bars that came after that run, and after any holdout."""
        recorded, state = self.ledger.run(run), self.state
        last = max(recorded.last, state.end) if state else recorded.last
        return self._look("fresh", recorded, last + MICROSECOND, strategy, note)

    def _sealed(self) -> HoldoutState:
        if state := self.state:
            return state
        names = ", ".join(dataset.name for dataset in self._datasets)
        raise InputError(
            f"The ledger {self.ledger.path} has no holdout on {names}. "
            "Seal one with `qoverfit holdout seal`."
        )

    def _first_sealed(self, last: float, start: Any) -> pd.Timestamp:
        index = max((market.frame.index for market in self._markets), key=len)
        if start is None:
            kept = round(len(index) * (1 - between(last, "last", 0, 1)))
        else:
            try:
                time = pd.Timestamp(start)
                kept = bars_before(index, time if time.tz else time.tz_localize(index.tz))
            except (ValueError, TypeError):
                raise InputError(f"{start!r} is no date. Give one such as 2024-01-31.") from None
        if min(kept, len(index) - kept) < _FEWEST_BARS:
            raise InputError(
                f"That would seal {len(index) - kept:,} bars and leave {kept:,}; each part needs "
                f"{_FEWEST_BARS}. The prices run from {index[0]:%Y-%m-%d} to {index[-1]:%Y-%m-%d}."
            )
        return moment(microseconds(index)[kept])

    def _look(
        self, kind: str, run: Run, start: pd.Timestamp, given: StrategyLike | None, note: str
    ) -> Outcome:
        self.ledger.check()
        strategy, notes = revive(run, given, self.ledger.path.parent)
        markets = markets_of(run, self._markets)
        search = trade_from(start, run, strategy, markets)
        evidence = weigh(search.chunks, 0, seed=0)
        winner, years = evidence.winner, evidence.years
        assert winner is not None
        first, last = map(moment, microseconds(search.index)[[0, -1]])
        candidate = (run.rule and run.rule.hash, run.result.best, run.settings.get("trading"))
        key = digest(*candidate, first, last, len(markets), round(winner.sharpe, 3))
        expected, (low, high) = (
            run.result.expected_sharpe,
            run.result.expected_range or (None, None),
        )
        forecast = [math.nan if value is None else value for value in (expected, low, high)]
        plausible = _widened(*forecast, years=years)

        datasets = [Dataset.of(market) for market in markets]
        with self.ledger.writing() as book:
            earlier = book.runs(datasets)
            keys = {look.key for look in overlapping(book.looks(earlier), first, last)}
            seen_by = tuple(each.number for each in earlier if each.last >= first)
            looks = len(keys | {key})
            p_value = spend(evidence.p_value, looks)
            clean = not seen_by and (kind == "fresh" or looks <= LOOKS)
            confirmed = clean and p_value <= LEVEL and winner.timing_sharpe > 0
            figures = {
                "trades": round(winner.trades),
                "total_return": winner.total_return,
                "sharpe": winner.sharpe,
                "timing_sharpe": winner.timing_sharpe,
                "standing": _standing(winner.timing_sharpe, *plausible),
                "alone": evidence.p_value,
                "p_value": p_value,
                "looks": looks,
                "confirmed": bool(confirmed),
            }
            book.add_look(Look(now(), run.number, kind, key, first, last, str(note), figures))
            state = holdout_state(book, datasets)
        if key in keys:
            notes.append("This look was taken before, so it is not counted again.")
        if state and kind == "holdout":
            notes.append(str(state))
        elif seen_by:
            notes.append(f"These bars are not fresh: {spell_runs(seen_by)} had already seen some.")
        return Outcome(
            *(kind, run.number, run.name, run.result.best or {}, first, last, years),
            expected_sharpe=forecast[0],
            expected_range=(forecast[1], forecast[2]),
            plausible_range=plausible,
            seen_by=seen_by,
            notes=tuple(notes),
            **figures,  # type: ignore[arg-type]
        )


def _widened(expected: float, low: float, high: float, *, years: float) -> tuple[float, float]:
    """A 90% range for the true Sharpe ratio, as one for its estimate from `years` of data."""
    noise = NormalDist().inv_cdf(0.95) / math.sqrt(years)
    return expected - math.hypot(expected - low, noise), expected + math.hypot(
        high - expected, noise
    )


def _standing(sharpe: float, low: float, high: float) -> str | None:
    if math.isnan(sharpe + low + high):
        return None
    return "below" if sharpe < low else "above" if sharpe > high else "within"
