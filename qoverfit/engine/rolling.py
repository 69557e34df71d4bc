"""Compiled trailing statistics: linear in the bars at any window, with no drift in rounding."""

import numpy as np
from numba import uint64

from qoverfit._arrays import Floats, Ints
from qoverfit._jit import kernel

DEVIATION, HIGHEST, LOWEST = range(3)


@kernel()
def running_sums(values: Floats) -> tuple[Floats, Floats, int]:
    """Prefix sums, their rounding errors, and the longest run of one value.

    A missing value adds nothing here: `blank_missing` marks the windows that hold one.
    """
    sums, errors = np.empty(len(values) + 1), np.empty(len(values) + 1)
    sums[0] = errors[0] = total = error = 0.0
    run = longest = 1
    for bar in range(len(values)):
        value = values[bar] if np.isfinite(values[bar]) else 0.0
        rounded = total + value
        added = rounded - total
        error += (total - (rounded - added)) + (value - added)
        total = rounded
        sums[bar + 1], errors[bar + 1] = total, error
        run = run + 1 if bar and value == values[bar - 1] else 1
        longest = max(longest, run)
    return sums, errors, longest


@kernel()
def mean(
    values: Floats,
    sums: Floats,
    errors: Floats,
    longest_run: int,
    bars: int,
    firsts: Ints,
    ready: int,
    means: Floats,
) -> None:
    """Write the means from bar `ready` on: of the last `bars`, or from `firsts` if given."""
    for bar in range(uint64(ready), uint64(len(values))):
        end = bar + uint64(1)
        first = uint64(firsts[bar]) if len(firsts) else end - uint64(bars)
        total = (sums[end] - sums[first]) + (errors[end] - errors[first])
        means[bar] = total / (np.int64(end - first) if len(firsts) else bars)
    # Over a stale run every mean must be the very same number, or rounding makes them cross.
    since = 0
    for bar in range(len(values) if bars <= longest_run else 0):
        since = since if bar and values[bar] == values[bar - 1] else bar
        if bar >= ready and since <= (firsts[bar] if len(firsts) else bar + 1 - bars):
            means[bar] = values[bar]


def blank_missing(means: Floats, values: Floats, firsts: Ints) -> None:
    missing = np.concatenate(([0], np.cumsum(~np.isfinite(values))))
    means[missing[1:] > missing[firsts]] = np.nan


@kernel()
def spread(values: Floats, firsts: Ints, ready: int, kind: int) -> Floats:
    """The deviation (ddof 1), highest or lowest of `values[firsts[bar] : bar + 1]`.

    Each window is split at a pivot. The part before it is read from totals built backwards and the
    part after it grows forwards, so nothing is ever subtracted from a running total.
    """
    out = np.full(len(values), np.nan)
    behind = np.empty((len(values), 2))
    sign = -1.0 if kind == LOWEST else 1.0
    pivot, anchor, ahead, ahead_squares = -1, 0.0, 0.0, 0.0
    for bar in range(ready, len(values)):
        first = firsts[bar]
        if first > pivot:
            pivot, anchor = bar, values[bar]
            ahead, ahead_squares = 0.0 if kind == DEVIATION else sign * anchor, 0.0
            total, squares = ahead, 0.0
            for back in range(pivot - first + 1):
                if kind == DEVIATION:
                    gap = values[pivot - back] - anchor
                    total, squares = total + gap, squares + gap * gap
                else:
                    total = np.maximum(total, sign * values[pivot - back])
                behind[back, 0], behind[back, 1] = total, squares
        if kind == DEVIATION:
            gap, count = values[bar] - anchor, bar - first + 1
            ahead, ahead_squares = ahead + gap, ahead_squares + gap * gap
            total = behind[pivot - first, 0] + ahead
            scatter = behind[pivot - first, 1] + ahead_squares - total * total / count
            out[bar] = np.sqrt(np.maximum(scatter, 0.0) / (count - 1))
        else:
            ahead = np.maximum(ahead, sign * values[bar])
            out[bar] = sign * np.maximum(behind[pivot - first, 0], ahead)
    return out


@kernel()
def smooth(values: Floats, weights: Floats, ready: int) -> Floats:
    """Exponential smoothing from the first value on; a missing value leaves the level alone."""
    out = np.empty(len(values))
    level = np.nan
    for bar in range(len(values)):
        if np.isnan(level):
            level = values[bar]
        elif not np.isnan(values[bar]):
            level += weights[bar] * (values[bar] - level)
        out[bar] = level if bar >= ready else np.nan
    return out
