"""What looks wrong in a market's prices."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from qoverfit.market.clock import spell_span
from qoverfit.market.faults import PricePath, Split, Tick, mended
from qoverfit.market.market import Market
from qoverfit.market.tables.clocks import DAY, HOUR
from qoverfit.market.tables.table import counted


@dataclass(frozen=True)
class Finding:
    """One oddity.

    Attributes
    ----------
    kind : "split", "bad_tick", "gap", "stale" or "repeated_opens".
    tradable : whether a rule could make a false profit from it.
    """

    kind: str
    time: pd.Timestamp
    message: str
    tradable: bool = False
    fault: Tick | Split | None = field(default=None, repr=False)


def inspect_market(market: Market) -> list[Finding]:
    """Each likely split and bad tick; then the gaps, stale prices and repeated opens in sum."""
    return [*_faults(market), *_gaps(market), *_stale(market), *_repeated_opens(market)]


def without_faults(market: Market, findings: Sequence[Finding]) -> Market:
    """The same bars as they would be without the splits and bad ticks among `findings`."""
    faults = [finding.fault for finding in findings if finding.fault]
    return replace(market, frame=mended(market.frame, faults)) if faults else market


def overview(market: Market) -> dict[str, Any]:
    """How a market was read and what was found in it, as `qoverfit inspect` shows."""
    index, close = market.frame.index, market.frame["close"]
    return {
        "name": market.name,
        "columns": market.columns,
        "first": index[0],
        "last": index[-1],
        "timezone": str(index.tz),
        "bars": len(index),
        "bar_size": spell_span(market.clock.step),
        "bars_per_year": market.clock.bars_per_year,
        "first_close": close.iloc[0],
        "last_close": close.iloc[-1],
        "rows_dropped": market.dropped,
        "fingerprint": market.fingerprint,
        "notes": market.notes,
        "findings": inspect_market(market),
    }


def _faults(market: Market) -> Iterator[Finding]:
    path, index = PricePath(market.frame), market.frame.index
    ticks = path.ticks()
    for split in path.splits(ticks):
        time, ratio = index[split.bar], split.ratio
        shares = f"{1 / ratio:.3g}-for-1" if ratio < 1 else f"1-for-{ratio:.3g}"
        shares = shares.replace("1.5-for-1", "3-for-2").replace("2.5-for-1", "5-for-2")
        message = f"A likely unadjusted {shares} split on {_when(market, time)}."
        yield Finding("split", time, f"{message} Use adjusted prices.", True, split)
    for tick in ticks:
        time = index[tick.first // 2]
        price = "price" if tick.end > tick.first else "high" if tick.change > 0 else "low"
        jump = f"the {price} jumps {tick.change:+.1%} and snaps back"
        message = f"A likely bad tick on {_when(market, time)}: {jump}."
        yield Finding("bad_tick", time, message, True, tick)


def _gaps(market: Market) -> Iterator[Finding]:
    """Steps far longer than the closure that comes every week."""
    clock = market.clock
    steps = np.diff(clock.stamps)
    weeks = int(steps.sum() // (7 * DAY))
    # In less than three weeks, a weekend cannot be known by its coming back.
    recurring = min(max(weeks // 2, 2), (len(steps) + 1) // 2)
    closure = np.partition(steps, -recurring)[-recurring] if weeks > 2 else 1.6 * DAY
    least = max(10 * clock.step, HOUR) if clock.intraday else 4 * clock.step
    gaps = np.flatnonzero(steps > max(2.5 * closure, least))
    if len(gaps):
        worst = gaps[steps[gaps].argmax()]
        time, length = market.frame.index[worst], steps[worst]
        span = f"{length / DAY:.0f} days" if length >= 2 * DAY else f"{length / HOUR:.1f} hours"
        longest = f"of {span} after {_when(market, time)}"
        yield Finding("gap", time, _summary(len(gaps), "long gap", longest))


def _stale(market: Market) -> Iterator[Finding]:
    """Runs of one close that are too long to come about by chance."""
    close = market.frame["close"].to_numpy()
    same = close[1:] == close[:-1]
    edges = np.flatnonzero(np.diff(same, prepend=False, append=False))
    starts, repeats = edges[::2], edges[1::2] - edges[::2]
    if not len(starts):
        return
    # Coarse ticks and quiet hours repeat prices too: allow a run that 1 such file in 10,000 has.
    chance = np.clip((repeats > 1).sum() / (len(starts) + 50), 1e-9, 0.9)
    least = max(np.log(1e-4 / len(close)) / np.log(chance), 9 if market.clock.intraday else 4)
    if runs := int((repeats >= least).sum()):
        time = market.frame.index[starts[repeats.argmax()]]
        longest = f"of {repeats.max() + 1:,} equal closes from {_when(market, time)}"
        yield Finding("stale", time, _summary(runs, "stale run", longest))


def _repeated_opens(market: Market) -> Iterator[Finding]:
    frame = market.frame
    share = np.mean(frame["open"].to_numpy()[1:] == frame["close"].to_numpy()[:-1])
    if share > 0.95 and len(frame) > 10 and not market.closes_only:
        message = (
            f"On {share:.0%} of the bars the open only repeats the previous close, so a fill at "
            "the next open gets the very price that gave the signal."
        )
        yield Finding("repeated_opens", frame.index[0], message)


def _summary(number: int, noun: str, longest: str) -> str:
    if number == 1:
        return f"A {noun} {longest}."
    return f"{counted(number, noun)}, the longest {longest}."


def _when(market: Market, time: pd.Timestamp) -> str:
    return f"{time:%Y-%m-%d %H:%M}" if market.clock.intraday else f"{time:%Y-%m-%d}"
