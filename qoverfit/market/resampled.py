"""Copies of real prices in which nothing can be timed: shuffled, or with moves flipped at random.

Both keep the timestamps and the first `keep` bars of each market (at least one). The markets of a
basket get the same draw wherever their timestamps coincide, so they still move together.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from qoverfit._arrays import Bools, Floats, Ints
from qoverfit.market.market import Market

_PRICES = ["open", "high", "low", "close"]
#: The largest move that is mirrored in full: the mirror of a doubling would be a price of zero.
_LARGEST_MOVE = 0.9


def permuted(markets: Sequence[Market], random: np.random.Generator, keep: int = 1) -> list[Market]:
    """Shuffle the gaps between bars and, separately, the bars' shapes (Masters 2018).

    The last close is unchanged, and volume moves with its bar. Calm and wild spells are lost.
    """
    count, places = _common_clock(markets, keep)
    # A bar swaps only with one that the same markets have.
    kind = np.zeros(count, dtype=np.int64)
    for place in places:
        kind *= 2
        kind[place] += 1
        kind = pd.factorize(kind)[0]
    gaps, shapes = _shuffle_within(kind, random), _shuffle_within(kind, random)
    return [
        reordered(market, place.searchsorted(gaps[place]), place.searchsorted(shapes[place]))
        for market, place in zip(markets, places, strict=True)
    ]


def sign_flipped(
    markets: Sequence[Market], random: np.random.Generator, keep: int = 1
) -> list[Market]:
    """Mirror each bar about the average bar on the toss of a coin.

    Every move keeps its size and its time, and so calm and wild spells stay where they were.
    """
    count, places = _common_clock(markets, keep)
    flips = random.random(count) < 0.5
    return [mirrored(market, flips[place]) for market, place in zip(markets, places, strict=True)]


def reordered(market: Market, gap_order: Ints, shape_order: Ints) -> Market:
    """Rebuild as many of the last bars as the orders have, with their gaps and shapes so placed."""
    kept = len(market.frame) - len(gap_order)
    gap, shape = _parts(market, kept)
    copy = _rebuilt(market, gap[gap_order], shape[:, shape_order])
    if "volume" in copy.frame:
        rows = np.concatenate((np.arange(kept), kept + shape_order))
        copy.frame["volume"] = market.frame["volume"].to_numpy()[rows]
    return copy


def mirrored(market: Market, flips: Bools) -> Market:
    """Rebuild as many of the last bars as `flips` has, upside down where it is true."""
    if not len(flips):
        return market
    gap, (_, high, low, body) = _parts(market, len(market.frame) - len(flips))
    upper, lower = high / np.maximum(body, 1.0), np.minimum(body, 1.0) / low
    gap, body = _mirror(gap, flips), _mirror(body, flips)
    high = np.maximum(body, 1.0) * np.where(flips, lower, upper)
    low = np.minimum(body, 1.0) / np.where(flips, upper, lower)
    return _rebuilt(market, gap, np.array([np.ones(len(body)), high, low, body]))


def _mirror(ratios: Floats, flips: Bools) -> Floats:
    # Simple returns, not logs: mirrored logs would pay a rule for holding in wild spells.
    mean = ratios.mean()
    move = np.clip(ratios - mean, -_LARGEST_MOVE * mean, _LARGEST_MOVE * mean)
    return mean + np.where(flips, -move, move)


def _parts(market: Market, kept: int) -> tuple[Floats, Floats]:
    """For the bars after `kept`: each open over the previous close, and each price over it."""
    prices = market.frame[_PRICES].to_numpy().T
    opens = prices[0, kept:]
    return opens / prices[3, kept - 1 : -1], prices[:, kept:] / opens


def _rebuilt(market: Market, gap: Floats, shape: Floats) -> Market:
    prices = market.frame[_PRICES].to_numpy(copy=True).T
    kept = prices.shape[1] - len(gap)
    previous_body = np.concatenate(([prices[3, kept - 1]], shape[3, :-1]))
    prices[:, kept:] = (previous_body * gap).cumprod() * shape
    return replace(market, frame=market.frame.assign(**dict(zip(_PRICES, prices, strict=True))))


def _common_clock(markets: Sequence[Market], keep: int) -> tuple[int, list[Ints]]:
    """How many timestamps may change, and where each market's fall among them."""
    stamps = [market.frame.index[max(keep, 1) :].as_unit("us").asi8 for market in markets]
    every = stamps[0] if len(stamps) == 1 else np.unique(np.concatenate(stamps))
    return len(every), [every.searchsorted(own) for own in stamps]


def _shuffle_within(kind: Ints, random: np.random.Generator) -> Ints:
    shuffled = random.permutation(len(kind))
    source = np.empty_like(shuffled)
    source[np.argsort(kind, kind="stable")] = shuffled[np.argsort(kind[shuffled], kind="stable")]
    return source
