"""Recognising a market again, whatever its file is called and however it has grown."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.market.clock import Clock
from qoverfit.market.market import Market

MICROSECOND = pd.Timedelta(microseconds=1)
_DAY = 86_400_000_000
_KEPT_CLOSES = 2048
#: Two markets are one when their moves differ by less than this share of their size, which takes
#: a correlation of about 0.97. With fewer than `_ENOUGH` moves to go by, the share is smaller.
_ALIKE = 0.25
_ENOUGH = 48
_FEWEST = 4


@dataclass(frozen=True, eq=False)
class Dataset:
    """One version of one market's history: its span, and the log closes it is known by."""

    fingerprint: str
    name: str
    first: pd.Timestamp
    last: pd.Timestamp
    bars: int
    bar_size: pd.Timedelta
    times: Ints = field(repr=False)
    levels: Floats = field(repr=False)

    @staticmethod
    def of(market: Market) -> Dataset:
        levels = np.log(market.frame["close"].to_numpy())
        return Dataset._on(market.clock, market.fingerprint, market.name, levels)

    @staticmethod
    def unpriced(name: str, index: pd.DatetimeIndex) -> Dataset:
        """Results that came without prices, and so are known only by their dates."""
        fingerprint = hashlib.sha256(microseconds(index).tobytes()).hexdigest()[:16]
        return Dataset._on(Clock(index), fingerprint, name, np.empty(0))

    @staticmethod
    def _on(clock: Clock, fingerprint: str, name: str, levels: Floats) -> Dataset:
        stamps = microseconds(clock.index)
        closed = stamps + clock.bar_size // MICROSECOND
        closed[:-1] = np.minimum(closed[:-1], stamps[1:])  # months differ in length
        times = closed[: len(levels)]
        first, last = moment(stamps[0]), moment(stamps[-1])
        return Dataset(fingerprint, name, first, last, len(clock), clock.bar_size, times, levels)

    @property
    def priced(self) -> bool:
        return len(self.levels) > 0

    def kept(self) -> tuple[Ints, Floats]:
        """The times and levels of at most about two thousand closes.

        Each is the last before a round time, which a copy with coarser bars is likely to share.
        """
        if len(self.times) <= _KEPT_CLOSES:
            return self.times, self.levels
        days = (self.times[-1] - self.times[0]) / _KEPT_CLOSES / _DAY
        periods = np.ceil(self.times / (_DAY * 2.0 ** np.ceil(np.log2(days))))
        last = np.flatnonzero(np.diff(periods, append=np.inf))
        return self.times[last], self.levels[last] - self.levels[0]

    def is_same_market(self, stored: Dataset) -> bool:
        """Whether this full history and a stored one move together wherever both have bars.

        Results without prices could be from any market, so they go by their dates alone.
        """
        if self.fingerprint == stored.fingerprint:
            return True
        if not (self.priced and stored.priced):
            shared = min(self.last, stored.last) - max(self.first, stored.first)
            shorter = min(self.last - self.first, stored.last - stored.first)
            return shared >= shorter / 2
        fine, coarse = (stored, self) if self.bar_size > 1.5 * stored.bar_size else (self, stored)
        if _move_together(fine, coarse):
            return True
        # A weekly or monthly bar is often stamped with its last day instead of its first.
        return coarse.bar_size > pd.Timedelta(days=2) and _move_together(
            fine, replace(coarse, times=coarse.times[:-1] + _DAY, levels=coarse.levels[1:])
        )


def microseconds(index: pd.DatetimeIndex) -> Ints:
    """Stamps as the ledger keeps them; those without a zone are taken as UTC."""
    stamps: Ints = index.as_unit("us").asi8
    return stamps


def moment(stamp: int) -> pd.Timestamp:
    return pd.Timestamp(int(stamp), unit="us", tz="UTC")


def _move_together(fine: Dataset, coarse: Dataset) -> bool:
    """Compare each coarse close with the last fine one by then."""
    times = coarse.times
    inside = np.flatnonzero((times >= fine.times[0]) & (times <= fine.times[-1]))
    if len(inside) <= _FEWEST:
        return False
    latest = np.searchsorted(fine.times, times[inside], side="right") - 1
    bars, nearest = np.unique(latest, return_index=True)
    pair = np.array([fine.levels[bars], coarse.levels[inside[nearest]]])
    stale = times[inside[nearest]] - fine.times[bars]
    pair = pair[:, stale <= np.median(stale)]
    # Long moves see through coarse rounding, and through stamps that differ by some hours.
    steps = {1, max(1, pair.shape[1] // _ENOUGH)}
    return any(_alike(np.diff(pair[:, ::step])) for step in steps)


def _alike(moves: Floats) -> bool:
    count = moves.shape[1]
    if count < _FEWEST:
        return False
    moves = moves - np.median(moves, axis=1, keepdims=True)
    usual = count - count // 10  # the rest may be splits, dividends or bad ticks in one copy
    gap, *sizes = np.sort(np.abs([moves[0] - moves[1], *moves]))[:, :usual].sum(axis=1)
    return bool(gap < _ALIKE * min(1.0, count / _ENOUGH) * min(sizes))
