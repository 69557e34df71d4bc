"""Arrays of prices that compare with each other quickly.

On a long history, `fast > slow` waits on memory rather than on arithmetic. So each array keeps a
16-bit rank of its distance from the close. Where two ranks differ they decide the comparison, from
a quarter of the memory; where they tie, the prices do. The answer is always NumPy's own.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from qoverfit._arrays import Bools, Floats
from qoverfit._jit import kernel

Ranks = NDArray[np.int16]

_SHORTEST = 2**14  # shorter arrays are compared straight from the cache
_RUN = 256


def as_level(values: Floats, close: Floats) -> Floats:
    """`values`, which are in units of the price and must not change from now on."""
    if len(values) < _SHORTEST:
        return values
    level = values.view(Level)
    level.close, level.flags.writeable = close, False
    return level


def _comparison(plain: Callable[..., Any], above: bool, or_equal: bool) -> Callable[..., Any]:
    def compare(own: Level, other: Any) -> Any:
        if type(other) is not Level or own.close is None or own.close is not other.close:
            return plain(own, other)
        upper, lower = (own, other) if above else (other, own)
        result = np.empty(len(own), np.bool_)
        _exceeds(*upper.ranked, *lower.ranked, or_equal, result)
        return result

    return compare


class Level(np.ndarray):
    """An ordinary array in every other way. Its slices and copies have no `close`, and no ranks."""

    close: Any = None

    __gt__ = _comparison(np.ndarray.__gt__, above=True, or_equal=False)
    __ge__ = _comparison(np.ndarray.__ge__, above=True, or_equal=True)
    __lt__ = _comparison(np.ndarray.__lt__, above=False, or_equal=False)
    __le__ = _comparison(np.ndarray.__le__, above=False, or_equal=True)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    @cached_property
    def ranked(self) -> tuple[Floats, Ranks, int]:
        """The plain values, their ranks, and the bar after the last missing one."""
        values, ranks = np.asarray(self), np.empty(len(self), np.int16)
        return values, ranks, _rank(values, self.close, ranks)


@kernel()
def _rank(values: Floats, close: Floats, ranks: Ranks) -> int:
    """Write ranks that never fall as a value rises: a distance's sign, exponent and first bits."""
    known = 0
    for bar in range(len(values)):
        distance = np.float64(values[bar] - close[bar]).view(np.int64)
        scale = np.float64(close[bar]).view(np.int64) >> 42
        rank: Any = min(max((distance >> 42 & 2**21 - 1) - scale + (24 << 10), 0), 2**15 - 1)
        ranks[bar] = -rank if distance < 0 else rank
        known = max(known, bar + 1 if np.isnan(values[bar] - close[bar]) else 0)
    return known


@kernel(nogil=False)  # it ends sooner than the GIL changes hands
def _exceeds(
    upper: Floats,
    upper_ranks: Ranks,
    upper_known: int,
    lower: Floats,
    lower_ranks: Ranks,
    lower_known: int,
    or_equal: bool,
    result: Bools,
) -> None:
    known = max(upper_known, lower_known)
    for first in range(0, len(result), _RUN):
        start, unsure = uint64(first), np.uint8(1)
        if known <= first <= len(result) - _RUN:
            unsure = np.uint8(0)
            for step in range(uint64(_RUN)):
                above, below = upper_ranks[start + step], lower_ranks[start + step]
                result[start + step] = above > below
                unsure = np.uint8(unsure | (above == below))
        if unsure:
            for bar in range(start, uint64(min(first + _RUN, len(result)))):
                result[bar] = (upper[bar] > lower[bar]) | or_equal & (upper[bar] == lower[bar])
