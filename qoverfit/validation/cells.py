"""Sums over cells of calendar time, on which runs with different spans and bars line up exactly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from qoverfit._arrays import Floats, Ints
from qoverfit.blocks import block_sums

#: Gives rows of sums between edges, which are each cell's first bar and then the number of bars.
Sums = Callable[[Ints], Floats]

#: A history is cut into between half this many cells and this many.
_CELLS = 256


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows of sums. Column `i` covers `width` microseconds from `(first + i) * width` after 1970.

    The width is a power of two, so that finer cells always nest in coarser ones.
    """

    width: int
    first: int
    values: Floats

    @staticmethod
    def of(stamps: Ints, rows: Floats) -> Cells:
        """Sum `rows` of shape (rows, bars), whose bars are stamped in microseconds."""
        return Cells.summing(stamps, partial(block_sums, rows))

    @staticmethod
    def summing(stamps: Ints, sums: Sums) -> Cells:
        """The cells of bars stamped in microseconds, filled by one call of `sums`."""
        width = 1 << (int(stamps[-1] - stamps[0]) // _CELLS).bit_length()
        return Cells._filled(width, stamps // width, sums)

    @property
    def end(self) -> int:
        return self.first + self.values.shape[1]

    def coarsened(self, width: int) -> Cells:
        if width == self.width:
            return self
        cells = np.arange(self.first, self.end) // (width // self.width)
        return Cells._filled(width, cells, partial(block_sums, self.values))

    def take(self, rows: Ints | slice) -> Cells:
        return replace(self, values=self.values[rows])

    @staticmethod
    def _filled(width: int, cells: Ints, sums: Sums) -> Cells:
        starts = np.flatnonzero(np.diff(cells, prepend=cells[0] - 1))
        found = sums(np.append(starts, len(cells)))
        values = np.zeros((len(found), cells[-1] - cells[0] + 1))
        values[:, cells[starts] - cells[0]] = found
        return Cells(width, int(cells[0]), values)


def aligned(parts: Sequence[Cells]) -> list[Floats]:
    """Each part's values on the coarsest cells among them, with zeros outside its own span."""
    width = max(part.width for part in parts)
    coarse = [part.coarsened(width) for part in parts]
    first, end = min(part.first for part in coarse), max(part.end for part in coarse)
    frames = [np.zeros((len(part.values), end - first)) for part in coarse]
    for frame, part in zip(frames, coarse, strict=True):
        frame[:, part.first - first : part.end - first] = part.values
    return frames


def correlations(one: Cells, other: Cells) -> Floats:
    """Of each row of `one` with each of `other`, for rows that sum to zero."""
    ours, theirs = directions([one, other])
    return ours @ theirs.T


def directions(parts: Sequence[Cells]) -> list[Floats]:
    """The parts' rows on shared cells, each of unit length or else all zero."""
    frames = aligned(parts)
    for rows in frames:
        rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows)[:, None]) + 1e-300
    return frames


def moments(stamps: Ints, returns: Floats, bars_per_year: float) -> Cells:
    """The bars, years, summed returns and summed squares in each cell of time."""
    ones = np.ones(len(returns))
    return Cells.of(stamps, np.array([ones, ones / bars_per_year, returns, returns**2]))
