"""False prices that a rule could trade on: unadjusted splits, and bad ticks that snap back.

Both are found in the path of log prices: open, close, next open, next close, and so on. Sizes are
compared with the local volatility, so that a wild market's real moves are let be.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints

_LONGEST_TICK = 6  # prices along the path, so three bars
_NEIGHBOURS = np.arange(-25, 26)
_SPLITS = np.log([1.5, 2, 2.5, 3])


class Tick(NamedTuple):
    """The path's prices from `first` up to `end` are false; if none are, a bar's high or low is."""

    first: int
    end: int
    change: float


class Split(NamedTuple):
    """Prices are `ratio` times what they were from `bar` on."""

    bar: int
    ratio: float


class PricePath:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.path = np.log(frame[["open", "close"]].to_numpy()).ravel()
        self.steps = np.diff(self.path, prepend=self.path[0])
        self.moves = np.abs(np.diff(self.path[1::2]))

    def ticks(self) -> list[Tick]:
        """Jumps that are undone at once, and highs or lows far beyond their bar."""
        path, steps = self.path, self.steps
        least = max(0.01, 3 * float(np.median(self.moves[:: len(self.moves) // 10_000 + 1])))
        jumps = np.flatnonzero(np.abs(steps) > least)
        ends = np.zeros_like(jumps)
        for length in range(_LONGEST_TICK, 0, -1):
            end = np.minimum(jumps + length, len(path) - 1)
            slack = 0.35 * np.abs(steps[jumps])
            back = np.abs(steps[jumps] + steps[end]) < slack
            ends = np.where(back & (np.abs(path[end] - path[jumps - 1]) < slack), end, ends)
        jumps, ends = jumps[ends > 0], ends[ends > 0]
        size = np.minimum(np.abs(steps[jumps]), np.abs(steps[ends]))
        # The longer a price lasted, the more it takes to doubt it.
        surprise = size / self._volatility(jumps // 2) / np.sqrt((ends - jumps + 1) // 2)
        bad = (surprise > 4) & ((surprise > 20) | ((surprise > 4.5) & (size > 0.04)))
        if (surprise > 4).sum() >= max(5, len(self.frame) / 500):  # a market does not do it daily
            bad = surprise > 4
        ticks: list[Tick] = []
        for first, end in zip(jumps[bad].tolist(), ends[bad].tolist(), strict=True):
            if not ticks or first > ticks[-1].end:
                ticks.append(Tick(first, end, float(np.expm1(steps[first]))))
        touched = {at // 2 for tick in ticks for at in range(tick.first, tick.end + 1)}
        return sorted(ticks + [tick for tick in self._wicks() if tick.first // 2 not in touched])

    def splits(self, ticks: list[Tick]) -> list[Split]:
        """Gaps between bars by a split's ratio, without the heavy trading of a real crash."""
        gaps = self.steps[::2]
        in_ticks = [edge for tick in ticks for edge in (tick.first, tick.end)]
        bars = np.flatnonzero(np.abs(gaps) > 0.37)
        # Some files begin each bar at the last close, which moves a split into the bar.
        bodies = np.flatnonzero((np.abs(self.steps[1::2]) > 0.37) & (gaps == 0))
        places = np.setdiff1d(np.concatenate([2 * bars, 2 * bodies + 1]), in_ticks)
        splits = []
        for place, usual in zip(places.tolist(), self._volatility(places // 2), strict=True):
            jump, bar = float(self.steps[place]), place // 2
            nearest = np.append(_SPLITS, np.log(np.rint(np.exp(min(abs(jump), 40)))))
            ratio = nearest[np.abs(nearest - abs(jump)).argmin()]
            whole_bar = place % 2 or self.steps[place + 1] == 0
            slack = np.clip((3 if whole_bar else 1) * usual, 0.03, 0.1) * min(ratio / 0.69, 2)
            heavy = ratio < 1.3 and self._traded_heavily(bar)
            if abs(abs(jump) - ratio) < slack and abs(jump) > 6 * usual and not heavy:
                splits.append(Split(bar, float(np.exp(np.copysign(ratio, jump)))))
        return splits

    def _wicks(self) -> list[Tick]:
        opens, closes = self.path[::2], self.path[1::2]
        up = np.log(self.frame["high"].to_numpy()) - np.maximum(opens, closes)
        down = np.log(self.frame["low"].to_numpy()) - np.minimum(opens, closes)
        bars = np.flatnonzero((up > 0.1) | (down < -0.1))
        reach = np.where(up[bars] > -down[bars], up[bars], down[bars])
        bad = np.abs(reach) > 20 * self._volatility(bars)
        pairs = zip(bars[bad].tolist(), np.expm1(reach[bad]).tolist(), strict=True)
        return [Tick(2 * bar + 1, 2 * bar + 1, change) for bar, change in pairs]

    def _volatility(self, bars: Ints) -> Floats:
        """The standard deviation of a move around each bar, from the upper quartile of its size."""
        moves = np.sort(self.moves[(bars[:, None] + _NEIGHBOURS) % len(self.moves)], axis=1)
        still = (moves == 0).sum(axis=1)
        quartile = still + (len(_NEIGHBOURS) - 1 - still) * 3 // 4
        return np.maximum(moves[np.arange(len(bars)), quartile] / 1.15, 1e-9)

    def _traded_heavily(self, bar: int) -> bool:
        if "volume" not in self.frame:
            return False
        volume = self.frame["volume"]
        before, after = volume.iloc[max(bar - 25, 0) : bar], volume.iloc[bar : bar + 26]
        return bool(volume.iloc[bar] > 5 * max(before.median(), after.median()) > 0)


def mended(frame: pd.DataFrame, faults: list[Tick | Split]) -> pd.DataFrame:
    """The prices with each false one replaced by the last true one, and the splits taken out."""
    path = frame[["open", "close"]].to_numpy().flatten()
    scale, touched = np.ones(len(path)), np.zeros(len(frame), bool)
    for fault in faults:
        if isinstance(fault, Tick):
            path[fault.first : fault.end] = path[fault.first - 1]
            touched[fault.first // 2 : (fault.end + 1) // 2] = True
        else:
            inside = path[2 * fault.bar] == path[2 * fault.bar - 1]
            scale[: 2 * fault.bar + inside] *= fault.ratio
            touched[fault.bar] |= inside
    open_, close = (path * scale).reshape(-1, 2).T
    top, bottom = np.maximum(open_, close), np.minimum(open_, close)
    high = np.where(touched, top, frame["high"] * scale[1::2])
    low = np.where(touched, bottom, frame["low"] * scale[1::2])
    return frame.assign(open=open_, high=high, low=low, close=close)
