"""The shared clock of one or more markets, and their equal-weight mix."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd
from numba import uint64

from qoverfit._arrays import Floats, Ints
from qoverfit._jit import kernel
from qoverfit.errors import InputError
from qoverfit.market.clock import Clock, spell_span
from qoverfit.market.market import Market


class Basket:
    """Markets that each count from their own bar in `starts` to their last.

    Equity is spread equally, on every bar, over the markets that count then. One that is closed
    for a holiday keeps its share and earns nothing.
    """

    def __init__(self, markets: Sequence[Market], starts: Sequence[int]) -> None:
        self.starts = list(starts)
        stamps = [each[start:] for each, start in zip(_aligned(markets), starts, strict=True)]
        self.index: pd.DatetimeIndex = reduce(pd.DatetimeIndex.union, stamps)
        self._stamps = stamps
        zones = {market.zone for market in markets}
        #: The shared clock as the user has it.
        self.shown = Clock(self.index, zones.pop() if len(zones) == 1 else None).shown

    @cached_property
    def bars_per_year(self) -> float:
        return Clock(self.index).bars_per_year

    @cached_property
    def places(self) -> list[Ints]:
        """For each market, where its scored bars lie on the shared clock."""
        if len(self._stamps) == 1:
            return [np.arange(len(self.index))]
        return [self.index.searchsorted(stamps) for stamps in self._stamps]

    @cached_property
    def members(self) -> Floats:
        """How many markets count on each bar."""
        count = np.zeros(len(self.index))
        for places in self.places:
            count[places[0] : places[-1] + 1] += 1
        return count

    @cached_property
    def shares(self) -> Floats:
        """The weight of each market that counts, on each bar."""
        return 1 / np.maximum(self.members, 1)

    def own_bars(self, member: int, shared: int | Ints) -> Any:
        """A market's first bar at or after each of these bars of the shared clock."""
        return self.starts[member] + np.searchsorted(self.places[member], shared)

    def add(self, mix: Floats, member: int, scored: Floats) -> None:
        """Add one market's share of per-bar values, which start at its first scored bar."""
        _add(np.atleast_2d(mix), self.places[member], self.shares, np.atleast_2d(scored))

    def mix(self, values: Iterable[np.ndarray]) -> Floats:
        """Mix per-bar values that cover each market's whole history."""
        if len(self.starts) == 1:
            return next(iter(values))[self.starts[0] :]
        mixed = np.zeros(len(self.index))
        for member, whole in enumerate(values):
            self.add(mixed, member, whole[self.starts[member] :])
        return mixed


@kernel()
def _add(mix: Floats, places: Ints, shares: Floats, values: Floats) -> None:
    for row in range(len(mix)):
        for bar in range(len(places)):
            place = uint64(places[bar])
            mix[row, place] += shares[place] * values[row, bar]


def _aligned(markets: Sequence[Market]) -> list[pd.DatetimeIndex]:
    """Each market's stamps, moved so that bars of the same period share one."""
    indexes = [market.frame.index for market in markets]
    if all(index.equals(indexes[0]) for index in indexes[1:]):
        return indexes
    finest, coarsest = (pick(markets, key=lambda each: each.clock.step) for pick in (min, max))
    if coarsest.clock.step > 1.2 * finest.clock.step:
        raise InputError(
            f"A basket needs one bar size, but {finest.name} has {spell_span(finest.clock.step)} "
            f"bars and {coarsest.name} has {spell_span(coarsest.clock.step)}. "
            f"Use resample={spell_span(coarsest.clock.step)!r} (--resample)."
        )
    aligned = []
    for index in indexes:
        if finest.clock.intraday:
            exact = index.tz_convert("UTC") if index.tz else index.tz_localize("UTC")
            shared = exact.floor(finest.clock.bar_size)
        else:
            exact = index.tz_localize(None).tz_localize("UTC")
            shared = exact.normalize()
        aligned.append((shared if shared.is_unique else exact).as_unit("us"))
    return aligned
