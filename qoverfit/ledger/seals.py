"""A sealed holdout: where it cuts a market, and how much of its worth is left."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from qoverfit.errors import InputError
from qoverfit.ledger.book import Book
from qoverfit.ledger.datasets import MICROSECOND, Dataset, microseconds
from qoverfit.ledger.entries import Look, Seal
from qoverfit.market.market import Market

#: After this many looks the choice of candidate is itself being tuned to the holdout.
LOOKS = 3


@dataclass(frozen=True)
class HoldoutState:
    """The bars from `start` on, which reached `end` when they were sealed.

    Attributes
    ----------
    seen_by : the runs that had used some of them before that.
    looks : how many different looks have been taken.
    """

    start: pd.Timestamp
    end: pd.Timestamp
    sealed_at: str
    seen_by: tuple[int, ...]
    looks: int
    used_up: bool

    def __str__(self) -> str:
        text = f"The holdout from {spell_time(self.start)} is sealed"
        if self.used_up:
            text += (
                f", and used up after {self.looks} looks: only bars that have yet to arrive can "
                "confirm a candidate now."
            )
        elif self.looks:
            text += f", and has had {self.looks} of its {LOOKS} looks."
        else:
            text += " and has not been opened."
        if self.seen_by:
            text += f" It is not a clean test: {spell_runs(self.seen_by)} had already seen it."
        return text


def holdout_state(book: Book, datasets: Sequence[Dataset]) -> HoldoutState | None:
    """The earliest holdout on any of these markets."""
    seals = book.seals(datasets)
    if not seals:
        return None
    seal = min(seals, key=lambda each: each.start)
    runs, end = book.runs(datasets), seal.dataset.last
    looks = len({look.key for look in overlapping(book.looks(runs), seal.start, end)})
    seen_by = tuple(run.number for run in runs if run.last >= seal.start)
    return HoldoutState(seal.start, end, seal.at, seen_by, looks, looks >= LOOKS)


def overlapping(looks: Sequence[Look], first: pd.Timestamp, last: pd.Timestamp) -> list[Look]:
    return [look for look in looks if look.first <= last and look.last >= first]


def cut(market: Market, seal: Seal) -> Market:
    """The market up to a seal."""
    start, size = seal.start, market.clock.bar_size
    if size > 1.5 * seal.dataset.bar_size:  # a coarser bar must also end before it
        start -= size - MICROSECOND
    elif not market.clock.intraday:  # another file may stamp the same day some hours earlier
        start -= size / 2
    if kept := before(market, start):
        return kept
    raise InputError(
        f"All of {market.name} lies in the holdout sealed from {spell_time(seal.start)}. "
        "Give earlier prices, or score one candidate on it with `qoverfit holdout open`."
    )


def before(market: Market, time: pd.Timestamp) -> Market | None:
    """The bars stamped before `time`, unless they are too few to make a market."""
    kept = bars_before(market.frame.index, time)
    if kept == len(market.frame):
        return market
    return replace(market, frame=market.frame.iloc[:kept]) if kept > 1 else None


def bars_before(index: pd.DatetimeIndex, time: pd.Timestamp) -> int:
    return int(np.searchsorted(microseconds(index), microseconds(pd.DatetimeIndex([time]))[0]))


def spell_time(time: pd.Timestamp) -> str:
    return f"{time:%Y-%m-%d}" if time == time.normalize() else f"{time:%Y-%m-%d %H:%M} UTC"


def spell_runs(numbers: Sequence[int]) -> str:
    if len(numbers) > 5:
        return f"{len(numbers)} runs"
    *others, last = map(str, numbers)
    return f"runs {', '.join(others)} and {last}" if others else f"run {last}"
