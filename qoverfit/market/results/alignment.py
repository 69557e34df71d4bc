"""The market's return over each bar of some results, however the two are stamped."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.errors import InputError
from qoverfit.market.clock import Clock, spell_span
from qoverfit.market.market import Market
from qoverfit.market.results.records import some_of

#: Another way of lining up must fit this much better than an earlier one to replace it.
_CLEARLY = 0.02
#: The least `fit` at which results count as made in a market.
TRACKS = 0.5
_SAMPLE = 8
_SAMPLE_BARS = 20_000
_UTC = pd.DatetimeIndex([], tz="UTC")


def basket_prices(markets: Sequence[Market]) -> pd.DataFrame:
    """The `open` and `close` of one market, or of several held in equal parts."""
    if len(markets) == 1:
        return markets[0].frame[["open", "close"]]
    closes = [each.frame["close"].set_axis(like(each.frame.index, _UTC)) for each in markets]
    together = pd.concat(closes, axis=1, sort=True).ffill()
    return prices_of((together / together.shift() - 1).mean(axis=1))


def prices_of(returns: pd.Series) -> pd.DataFrame:
    """The `open` and `close` of something with these returns."""
    growth = np.maximum(1 + returns.fillna(0.0), 1e-9)
    return pd.DataFrame({"open": growth.cumprod() / growth, "close": growth.cumprod()})


def like(times: pd.DatetimeIndex, other: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """`times` in the zone and unit of `other`. Times without a zone are read on its wall clock."""
    if times.tz is None or other.tz is None:
        shifted = times.tz_localize(None).tz_localize(
            other.tz, ambiguous=np.zeros(len(times), bool), nonexistent="shift_forward"
        )
    else:
        shifted = times.tz_convert(other.tz)
    return shifted.as_unit(other.unit) if len(other) else shifted


def market_returns(returns: pd.DataFrame, prices: pd.DataFrame) -> tuple[Floats, list[str]]:
    """The market's return on each row of `returns`; NaN on rows that the prices do not cover.

    Backtesters differ on whether a stamp starts or ends its bar, and on marking at the close or
    the open. The reading that the trials follow most closely is taken.
    """
    index = returns.index
    if not (isinstance(index, pd.DatetimeIndex) and isinstance(prices.index, pd.DatetimeIndex)):
        if not 0 <= len(prices) - len(index) <= 1:
            raise InputError(
                f"The results have {len(index):,} bars and the market has {len(prices):,}. "
                "Without dates on both, they must have the same bars."
            )
        closes = prices["close"].to_numpy()
        return (closes / np.append(prices["open"].iloc[0], closes[:-1]) - 1)[-len(index) :], []
    ours, theirs = Clock(index), Clock(prices.index)
    if theirs.step > 1.5 * ours.step:
        raise InputError(
            f"The market's bars ({spell_span(theirs.step)}) are longer than the results' "
            f"({spell_span(ours.step)}). Give prices with bars as short or shorter."
        )
    trials = returns.iloc[:, some_of(returns.shape[1], _SAMPLE)].to_numpy().T
    stamps, known = like(index, prices.index).as_unit("us").asi8, prices.index.as_unit("us").asi8
    best, best_fit, how = None, 0.0, ""
    for name, moves in _readings(stamps, ours.step, known, theirs.step, prices):
        found = float(np.mean([fit(trial, moves) for trial in trials]))
        if best is None or found > max(best_fit + _CLEARLY, TRACKS / 2):
            best, best_fit, how = moves, found, name
        if best_fit > 1 - _CLEARLY:
            break
    assert best is not None
    if np.isnan(best).mean() > 0.5:
        raise InputError(
            f"The market runs from {prices.index[0]:%Y-%m-%d} to {prices.index[-1]:%Y-%m-%d}, "
            f"which covers less than half of the results, from {index[0]:%Y-%m-%d} to "
            f"{index[-1]:%Y-%m-%d}. Give prices for the same period."
        )
    return best, [f"The results follow the market best when {how}."] if how else []


def fit(returns: Floats, moves: Floats) -> float:
    """How closely a trial follows the market while it is in it, long or short: 0 to 1."""
    used = np.flatnonzero(np.abs(returns) + 0 * moves > 0)
    used = used[:: len(used) // _SAMPLE_BARS + 1]
    if len(used) < 5:
        return 0.0
    sizes = np.abs(returns[used])
    used = used[sizes > 0.05 * np.sqrt(np.mean(sizes**2))]  # not interest or a lone fee
    pair = np.array([returns[used], moves[used]])
    # Any two markets are wild in the same months, so sizes count only against their neighbours'.
    relative = np.abs(pair[:, 1:]) - np.abs(pair[:, :-1])
    return max(abs(_cosine(*pair)), _cosine(*relative))


def _cosine(one: Floats, other: Floats) -> float:
    return float(one @ other / np.sqrt((one @ one) * (other @ other) or 1.0))


def _readings(
    stamps: Ints, step: int, known: Ints, their_step: int, prices: pd.DataFrame
) -> Iterator[tuple[str, Floats]]:
    """Each way of lining up, the plainest first, with the words for it."""
    opens, closes = prices["open"].to_numpy(), prices["close"].to_numpy()
    # The bar before the first may lie beyond a weekend.
    earlier = known[known <= stamps[0] - step].max(initial=min(known[0], stamps[0]) - step)
    edges = np.concatenate(([earlier], stamps, stamps[-1] + [step, 2 * step]))
    covered = (stamps > known[0] - step) & (stamps < known[-1] + max(step, their_step))

    def over(levels: Floats) -> Floats:
        return np.where(covered, levels[1:] / levels[:-1] - 1, np.nan)

    # The last close before each edge, or at it; before the first bar there is only its open.
    before, through = (np.searchsorted(known, edges, side) for side in ("left", "right"))
    closed, opened = np.append(opens[0], closes), np.append(opens, closes[-1])
    yield "", over(closed[before[1:-1]])
    yield "", over(closed[through[:-2]])
    yield "each stamp is taken for the end of its bar", over(closed[before[:-2]])
    yield "each return is taken for that of the next bar", over(closed[before[2:]])
    yield "they are marked from each open to the next", over(opened[before[1:-1]])
    yield "they are marked at each open", over(opened[before[:-2]])
    yield "they are marked from the next open to the one after", over(opened[before[2:]])
