"""The compiled simulation: signals to fills, and fills to sums per block of time.

Work goes from fill to fill rather than from bar to bar. Signals are scanned 64 bars at a time, and
the bars inside a fully invested long come from prefix sums. These kernels share a file because
Numba's cache does not notice edits to a callee in another one.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from qoverfit._arrays import Bools, Floats, Ints
from qoverfit._jit import kernel

Words = NDArray[np.uint64]

REASONS = ("signal", "hold", "stop", "target", "trail")
SIGNAL, HOLD, STOP, TARGET, TRAIL = range(5)
INSIDE_BAR = 8  # added to the reason of a fill that is not at the open

SUMS = ("returns", "squares", "downside", "growth", "exposure", "trades", "costs")
GROWTH = 3
HIGH, LOW, FALL = range(len(SUMS), len(SUMS) + 3)


class Tape(NamedTuple):
    """One market. Row t of `long_sums` adds up a long's return, its square and its squared loss
    over the bars before t."""

    open: Floats
    high: Floats
    low: Floats
    close: Floats
    stamps: Ints
    long_sums: Floats


class Terms(NamedTuple):
    """The account: `cost` per fill, rates per bar, and 0 `shares` to trade all equity."""

    cost: float
    interest: float
    long_fee: float
    short_fee: float
    shares: float
    capital: float


class Signals(NamedTuple):
    """A row per signal: bits for a position and for its being short, and sizes if fractional."""

    active: Words
    short: Words
    fractional: Bools
    sizes: Floats


class Exits(NamedTuple):
    """A value per trial, 0 for none. A clock hold has its `span`, and a first guess in `hold`."""

    hold: Ints
    span: Ints
    stop: Floats
    target: Floats
    trail: Floats


class Fills(NamedTuple):
    """Changes of position to `size`, in order, ended by one whose bar is past the last."""

    bar: Ints
    size: Floats
    price: Floats
    reason: NDArray[np.int8]


class Record(NamedTuple):
    """Detail to write down, where the arrays are not empty: a row of bars per trial, and for each
    fill the equity before and after it and the quantity, relative to equity at the last close."""

    returns: Floats
    positions: Floats
    fills: Floats


@kernel()
def long_sums(close: Floats) -> Floats:
    sums = np.zeros((len(close) + 1, 3))
    total = squares = downside = 0.0
    for bar in range(1, len(close)):
        gain = close[bar] / close[bar - 1] - 1
        total += gain
        squares += gain * gain
        downside += min(gain, 0.0) ** 2
        sums[bar + 1, 0], sums[bar + 1, 1], sums[bar + 1, 2] = total, squares, downside
    return sums


@kernel(inline="always")
def _next_bit(words: Words, bar: int, end: int) -> int:
    """The first set bit at or after `bar`, or `end`. The last word has a bit set past the data."""
    at = uint64(bar) >> uint64(6)
    word = words[at] & (~uint64(0) << (uint64(bar) & uint64(63)))
    while word == 0:
        at += uint64(1)
        word = words[at]
    return min(np.int64((at << uint64(6)) + trailing_zeros(word)), end)


@kernel(inline="always")
def _bit(words: Words, bar: int) -> float:
    return float(np.int64(words[uint64(bar) >> uint64(6)] >> (uint64(bar) & uint64(63))) & 1)


@kernel()
def _mark_events(signals: Signals, row: int, changes: bool, events: Words) -> None:
    """Set a bit for each bar whose signal changes, or else for each that wants a position."""
    active, short, sizes = signals.active[row], signals.short[row], signals.sizes[row]
    active_before = short_before = uint64(0)
    for at in range(len(events)):
        now, now_short = active[at], short[at]
        moved = now ^ (now << uint64(1) | active_before)
        moved |= now_short ^ (now_short << uint64(1) | short_before)
        events[at] = moved if changes else now
        active_before, short_before = now >> uint64(63), now_short >> uint64(63)
    if changes and signals.fractional[row]:
        for bar in range(1, len(sizes)):
            events[bar >> 6] |= uint64(sizes[bar] != sizes[bar - 1]) << uint64(bar & 63)
    events[-1] = ~uint64(0)


@kernel(inline="always")
def _clock_exit(stamps: Ints, entry: int, span: int, guess: int) -> int:
    """The first bar stamped at or after `span` from the entry."""
    due = stamps[uint64(entry)] + span
    while guess < len(stamps) and stamps[uint64(guess)] < due:
        guess += 1
    while stamps[uint64(guess - 1)] >= due:
        guess -= 1
    return guess


@kernel(inline="always")
def _first_touch(
    opens: Floats,
    against: Floats,
    towards: Floats,
    bar: int,
    end: int,
    side: float,
    stop: float,
    target: float,
    trail: float,
    best: float,
) -> tuple[int, float, int, float]:
    """The bar, price and reason of the first level hit before `end`, and the best price by then.

    Levels are prices times `side`, so that a loss is always downwards.
    """
    while bar < end:
        at = uint64(bar)
        floor = max(stop, best * (1 - side * trail)) if trail else stop
        if side * against[at] <= floor or side * towards[at] >= target:
            opening, loss = side * opens[at], STOP if floor == stop else TRAIL
            if opening <= floor or opening >= target:
                return bar, opens[at], loss if opening <= floor else TARGET, best
            if side * against[at] <= floor:
                return bar, side * floor, loss + INSIDE_BAR, best
            return bar, side * target, TARGET + INSIDE_BAR, best
        best = max(best, side * towards[at])
        bar += 1
    return end, 0.0, SIGNAL, best


@kernel()
def find_fills(
    tape: Tape, signals: Signals, row: int, exits: Exits, trial: int, events: Words, fills: Fills
) -> int:
    """Write the fills of one trial and count them; `events` is room for a row of bits."""
    opens, highs, lows, _, stamps, _ = tape
    bars, sizes, prices, reasons = fills
    active, short, fractions = signals.active[row], signals.short[row], signals.sizes[row]
    hold, span = exits.hold[trial], exits.span[trial]
    stop, target, trail = exits.stop[trial], exits.target[trial], exits.trail[trial]
    fractional, guarded = signals.fractional[row], stop + target + trail > 0
    _mark_events(signals, row, hold == 0, events)

    end, count = len(opens), 0
    held = stop_level = target_level = best = 0.0
    bar = _next_bit(events, 0, end - 1) + 1
    while bar < end:
        price = opens[uint64(bar)]
        if fractional:
            wanted = fractions[uint64(bar - 1)]
        else:
            wanted = _bit(active, bar - 1) - 2 * _bit(short, bar - 1)
        if held != 0 and held * wanted <= 0:
            at = uint64(count)
            bars[at], sizes[at], prices[at], reasons[at] = bar, 0.0, price, SIGNAL
            count, held = count + 1, 0.0

        if hold:
            until = min(bar + hold, end)
            if span:
                until = _clock_exit(stamps, bar, span, until)
        else:
            until = _next_bit(events, bar, end - 1) + 1
        if wanted != 0:
            at = uint64(count)
            bars[at], sizes[at], prices[at], reasons[at] = bar, wanted, price, SIGNAL
            count += 1
            leave, reason = until, HOLD
            if guarded:
                side = 1.0 if wanted > 0 else -1.0
                if held == 0:
                    best = side * price
                    stop_level = best * (1 - side * stop) if stop else -np.inf
                    target_level = best * (1 + side * target) if target else np.inf
                against, towards = (lows, highs) if wanted > 0 else (highs, lows)
                leave, price, reason, best = _first_touch(
                    opens, against, towards, bar, until, side, stop_level, target_level, trail, best
                )
            held = wanted
            if leave < until or (hold and leave < end):
                if leave == until:
                    price, reason = opens[uint64(leave)], HOLD
                at = uint64(count)
                bars[at], sizes[at], prices[at], reasons[at] = leave, 0.0, price, reason
                count, held = count + 1, 0.0
            if hold:
                until = _next_bit(events, leave, end - 1) + 1
        bar = until
    bars[count] = end
    return count


@kernel(fastmath={"reassoc", "nnan", "nsz", "contract"})
def _mark_open_position(
    close: Floats, first: int, end: int, cash: float, quantity: float
) -> tuple[float, float, float, int]:
    """A position's sums as in `long_sums`, and the number of closes at which it is wiped out."""
    total = squares = downside = 0.0
    broke = 0
    for bar in range(uint64(first), uint64(end)):
        before = close[bar - uint64(1)]
        gain = quantity * (close[bar] - before) / (cash + quantity * before)
        total += gain
        squares += gain * gain
        downside += gain * gain if gain < 0 else 0.0
        broke += cash + quantity * close[bar] <= 0
    return total, squares, downside, broke


@kernel()
def settle(
    tape: Tape, terms: Terms, fills: Fills, edges: Ints, sums: Floats, row: int, record: Record
) -> int:
    """Keep the account through `fills`, and write `sums[:, row]` for the blocks between `edges`.

    Bars before the first edge are traded but not scored. Growth and the path are written as
    ratios. Returns the number of fills made: ruin replaces the rest with one to a size of zero.
    """
    close, prefix = tape.close, tape.long_sums
    bars, sizes, prices, reasons = fills
    cost, interest, long_fee, short_fee, shares, capital = terms
    returns, positions, details = record
    accrues = interest != 0 or long_fee != 0 or short_fee != 0
    recording, tracks_path = returns.size > 0, len(sums) > HIGH
    per_cost = 1 / (1 + cost)

    cash = mark = capital
    quantity = size = 0.0
    bar, fill, stepwise = 0, uint64(0), accrues or recording or tracks_path
    for block in range(len(edges)):
        end, opening = edges[block], mark
        total = squares = downside = exposure = traded = fees = 0.0
        trades = 1.0 if bar == edges[0] < end and size != 0 else 0.0
        peak = trough = mark
        fall = 1.0
        while bar < end and mark > 0:
            if accrues:
                value = quantity * close[max(bar - 1, 0)]
                fee = value * long_fee if value > 0 else -value * short_fee
                cash += interest * (mark - max(value, 0.0)) - fee
                fees += fee / mark
            held, solvent = size, True
            while bars[fill] == bar and solvent:
                price, wanted = prices[fill], sizes[fill]
                equity = cash + quantity * price
                solvent = equity > 0
                if wanted == 0:
                    cash, quantity = equity - abs(quantity) * price * cost, 0.0
                elif wanted == 1 and size == 0 and shares == 0:
                    cash, quantity = 0.0, equity * (per_cost / price)
                else:
                    change = wanted * (shares or equity * (per_cost / price)) - quantity
                    cash -= (change + abs(change) * cost) * price
                    quantity += change
                trades += size == 0
                traded += abs(wanted - size)
                size = wanted
                if reasons[fill] < INSIDE_BAR:
                    held = size
                if details.size:
                    after = cash + quantity * price
                    details[fill, 0], details[fill, 1] = equity / mark, after / mark
                    details[fill, 2] = quantity / mark
                fill += uint64(1)

            equity = max(cash + quantity * close[uint64(bar)], 0.0) if solvent else 0.0
            gain = equity / mark - 1
            excess = gain - interest if exposure + traded + abs(held) > 0 else 0.0
            total += excess
            squares += excess * excess
            downside += min(excess, 0.0) ** 2
            exposure += abs(held)
            mark = equity
            bar += 1
            if stepwise:
                if recording:
                    returns[row, bar - 1], positions[row, bar - 1] = gain, held
                if tracks_path:
                    peak, trough = max(peak, mark), min(trough, mark)
                    fall = min(fall, mark / peak)
                if accrues or size != 0:
                    continue
            if mark == 0:
                break

            quiet = min(bars[fill], end)
            if size != 0:
                if cash == 0 and quantity > 0:
                    first, last = uint64(bar), uint64(quiet)
                    total += prefix[last, 0] - prefix[first, 0]
                    squares += prefix[last, 1] - prefix[first, 1]
                    downside += prefix[last, 2] - prefix[first, 2]
                else:
                    gains, spread, losses, broke = _mark_open_position(
                        close, bar, quiet, cash, quantity
                    )
                    if broke:  # walk up to the ruin
                        stepwise = True
                        continue
                    total, squares, downside = total + gains, squares + spread, downside + losses
                exposure += abs(size) * (quiet - bar)
                mark = cash + quantity * close[uint64(quiet - 1)]
            bar = quiet

        if mark == 0:
            if opening > 0:
                bars[fill], sizes[fill], reasons[fill] = bar, 0.0, SIGNAL
                bars[fill + uint64(1)] = len(close)
            total -= interest * (end - bar)
            squares += interest**2 * (end - bar)
            downside += max(interest, 0.0) ** 2 * (end - bar)
            bar, size = end, 0.0
        if block > 0:
            out = sums[:, row, block - 1]
            out[0], out[1], out[2], out[4], out[5] = total, squares, downside, exposure, trades
            out[6] = traded * cost + fees
            out[GROWTH] = mark / opening if opening > 0 else 0.0
            if tracks_path:
                out[HIGH] = peak / opening if opening > 0 else 1.0
                out[LOW] = trough / opening if opening > 0 else 0.0
                out[FALL] = fall
        if shares == 0 and mark > 0:  # only ratios matter, and this keeps them in range
            cash, quantity, mark = cash / mark, quantity / mark, 1.0
    return np.int64(fill)


@kernel()
def _sum_under_position(
    fills: Fills, prefix: Floats, edges: Ints, linear: Floats, squared: Floats
) -> None:
    """Sum series times the position held from each open, and times its square, per block.

    `prefix` has their running sums from the first edge on; the outputs are (blocks, series).
    """
    bars, sizes, _, reasons = fills
    start, end = edges[0], edges[-1]
    fill, block = 0, 0
    while bars[fill] < end:
        size, bar = sizes[fill], max(bars[fill], start)
        fill += 1
        if size == 0:
            continue
        until = min(bars[fill] + (reasons[fill] >= INSIDE_BAR), end)
        while bar < until:
            while edges[block + 1] <= bar:
                block += 1
            stop = min(until, edges[block + 1])
            first, last, at = uint64(bar - start), uint64(stop - start), uint64(block)
            for series in range(uint64(prefix.shape[1])):
                part = size * (prefix[last, series] - prefix[first, series])
                linear[at, series] += part
                squared[at, series] += size * part
            bar = stop


@kernel()
def run_trials(
    tape: Tape,
    terms: Terms,
    signals: Signals,
    signal_of: Ints,
    exits: Exits,
    edges: Ints,
    series: Floats,
    fills: Fills,
    rows: Ints,
    sums: Floats,
    moments: Floats,
    record: Record,
) -> None:
    """Simulate each trial into its row of `sums`, and of `moments` if `series` has columns."""
    events = np.empty(signals.active.shape[1], np.uint64)
    for trial, row in enumerate(rows):
        find_fills(tape, signals, signal_of[trial], exits, trial, events, fills)
        settle(tape, terms, fills, edges, sums, row, record)
        if series.size:
            _sum_under_position(fills, series, edges, moments[0, row], moments[1, row])
