"""Sums over cells of calendar time, on which runs with different spans and bars line up exactly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qoverfit._arrays import Floats, Ints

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
        width = 1 << (int(stamps[-1] - stamps[0]) // _CELLS).bit_length()
        return Cells._summed(width, stamps // width, rows)

    @property
    def end(self) -> int:
        return self.first + self.values.shape[1]

    def coarsened(self, width: int) -> Cells:
        if width == self.width:
            return self
        cells = np.arange(self.first, self.end) // (width // self.width)
        return Cells._summed(width, cells, self.values)

    @staticmethod
    def _summed(width: int, cells: Ints, rows: Floats) -> Cells:
        starts = np.flatnonzero(np.diff(cells, prepend=cells[0] - 1))
        values = np.zeros((len(rows), cells[-1] - cells[0] + 1))
        values[:, cells[starts] - cells[0]] = np.add.reduceat(rows, starts, axis=1)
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
