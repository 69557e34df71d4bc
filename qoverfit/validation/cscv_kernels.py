"""The two passes of CSCV over a chunk of trials.

Trials are ranked by `sum * |sum| / squares`, which rises with the Sharpe ratio and needs no root.
A split's sums are one entry from a table of the early blocks' subsets plus one from the late
blocks'. `moments` has shape (2, blocks, trials), and `inside` holds each split's in-sample bars.
"""

import numpy as np

from qoverfit._arrays import Floats, Ints
from qoverfit._jit import kernel

#: Trials per tile: a power of two, and few enough for the tables to stay in the cache.
_TILE = 128
_ALL_BUT_SIGN = 2**63 - 1
#: Scores this close, in proportion, are tied, and returns this close to constant score 0.
_ROUNDING = 1e-11


@kernel()
def find_winners(moments: Floats, splits: Ints, inside: Floats) -> tuple[Ints, Floats]:
    """Each split's first best trial, and its scores in and out of sample, of shape (2, splits)."""
    half = moments.shape[1] // 2
    tables = np.empty((2, 2**half, 2, _TILE))
    best = np.full(len(splits), -_ALL_BUT_SIGN)
    rows = np.zeros(len(splits), np.int64)
    scores = np.empty((2, len(splits)))
    for first in range(0, moments.shape[2], _TILE):
        width = _tabulate(moments, first, tables)
        for split in range(len(splits)):
            early, late = splits[split] >> half, splits[split] & (2**half - 1)
            bars, top = inside[split], np.int64(-_ALL_BUT_SIGN)
            for trial in range(width):
                signed, squares = _score(tables, early, late, trial, bars)
                # As an ordered integer ending in the trial's place, one maximum gives both.
                bits = np.float64(signed / squares).view(np.int64)
                bits ^= (bits >> 63) & _ALL_BUT_SIGN
                top = max(top, np.int64((bits | (_TILE - 1)) - trial))
            if top | (_TILE - 1) > best[split]:
                best[split] = top | (_TILE - 1)
                trial = best[split] - top
                rows[split] = first + trial
                signed, squares = _score(tables, early, late, trial, bars)
                scores[0, split] = signed / squares
                rest = 2**half - 1
                signed, squares = _score(tables, rest - early, rest - late, trial, inside[~split])
                scores[1, split] = signed / squares
    return rows, scores


@kernel()
def count_rivals(moments: Floats, splits: Ints, inside: Floats, winning: Floats) -> Ints:
    """Per split, the trials that score below `winning` out of sample, less those above it."""
    half = moments.shape[1] // 2
    tables = np.empty((2, 2**half, 2, _TILE))
    lead = np.zeros(len(splits), np.int64)
    for first in range(0, moments.shape[2], _TILE):
        width = _tabulate(moments, first, tables)
        for split in range(len(splits)):
            early, late = splits[~split] >> half, splits[~split] & (2**half - 1)
            bars, margin = inside[~split], _ROUNDING * (abs(winning[split]) + _ROUNDING)
            low, high, count = winning[split] - margin, winning[split] + margin, 0
            for trial in range(width):
                signed, squares = _score(tables, early, late, trial, bars)
                count += int(signed < low * squares) - int(signed > high * squares)
            lead[split] += count
    return lead


@kernel(inline="always")
def _score(tables: Floats, early: int, late: int, trial: int, bars: float) -> tuple[float, float]:
    """The score's numerator and denominator."""
    total = tables[0, early, 0, trial] + tables[1, late, 0, trial]
    squares = tables[0, early, 1, trial] + tables[1, late, 1, trial]
    signed = total * abs(total)
    return (signed if abs(signed) < bars * (1 - _ROUNDING) * squares else 0.0), squares


@kernel()
def _tabulate(moments: Floats, first: int, tables: Floats) -> int:
    """Sum one tile's moments over every subset of each half of the blocks; returns its width."""
    half, width = moments.shape[1] // 2, min(_TILE, moments.shape[2] - first)
    tables[:, 0, 0] = 0.0
    tables[:, 0, 1] = 1e-200  # so that a flat half divides to 0
    for side in range(2):
        for bit in range(half):
            for moment in range(2):
                block = moments[moment, (side + 1) * half - 1 - bit, first : first + width]
                for subset in range(2**bit):
                    without, with_ = (
                        tables[side, subset, moment],
                        tables[side, subset + 2**bit, moment],
                    )
                    for trial in range(width):
                        with_[trial] = without[trial] + block[trial]
    return width
