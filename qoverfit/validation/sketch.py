"""A few dozen kilobytes that stand for a search of any size, when later ones are set against it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from qoverfit._arrays import Floats, Ints
from qoverfit.blocks import BlockTable, Chunks
from qoverfit.validation.cells import Cells, correlations
from qoverfit.validation.verdict import luck

_SAMPLE = 128
_LEADERS = 24
_LAGGARDS = 8
_DRAWS = 200
#: A trial with a lower z-score would not pass even if it were tried alone.
_TEMPTING = 1.5
#: Trials that correlate this well need only one row among the leaders.
_SAME = 0.9


@dataclass(frozen=True, eq=False)
class Sketch:
    """The shape over time of some trials' timing returns, each row scaled to whole numbers.

    Attributes
    ----------
    sample : trials spread evenly through the search, which stand for all of it.
    leaders : those that a researcher would build on: the highest z-score first, then the winner
        and the best of each other cluster of good trials.
    laggards : the worst, reversed, since turning a loser round is another way to choose.
    """

    sample: Cells
    leaders: Cells
    laggards: Cells


def sketch_search(
    chunks: Chunks,
    winner: int | None,
    stamps: Ints,
    timing: Callable[[Ints, Ints], Floats],
    trades_known: bool = True,
) -> tuple[Sketch | None, float, list[float] | None]:
    """A search's sketch, its best z-score, and the median and 95% point of luck's best z-score.

    They are undefined if no trial can be tested. `timing(trials, edges)` sums those trials' timing
    returns between edges of the bars at `stamps`.
    """
    draws = luck.null_draws(0, len(chunks.bars))[:, :_DRAWS]

    def scores(table: BlockTable) -> tuple[Ints, Floats, Floats]:
        found = luck.standardise(table, trades_known)
        drawn = found.columns.astype(draws.dtype) @ draws
        mirrored = drawn.max(axis=0, initial=-np.inf), -drawn.min(axis=0, initial=np.inf)
        return found.ids, found.z, np.concatenate(mirrored)[None]

    parts = list(chunks.map(scores))
    if winner is None or not any(len(part[0]) for part in parts):
        return None, math.nan, None
    ids, z, lucky = map(np.concatenate, zip(*parts, strict=True))
    # Golden-ratio steps, since an even stride can fall in with one of the grid's axes.
    places = np.arange(_SAMPLE) * (math.sqrt(5) - 1) / 2 % 1 * len(ids)
    sample = ids if len(ids) <= _SAMPLE else np.unique(ids[places.astype(int)])
    best, worst = _tempting(ids, z, 4 * _LEADERS), _tempting(ids, -z, 4 * _LAGGARDS)
    best = np.insert(best, 1, winner)
    trials = np.unique(np.concatenate([sample, best, worst]))
    shapes = _shapes(Cells.summing(stamps, partial(timing, trials)))
    spread, high, low = (shapes.take(trials.searchsorted(ids)) for ids in (sample, best, worst))
    reversed_ = replace(low, values=-low.values)
    sketch = Sketch(spread, _varied(high, _LEADERS), _varied(reversed_, _LAGGARDS))
    return sketch, float(z.max()), np.quantile(lucky.max(axis=0), [0.5, 0.95]).tolist()


def _tempting(ids: Ints, z: Floats, most: int) -> Ints:
    """The highest scorer and other high ones, in order; ever more sparsely if there are many."""
    count = max(int((z > _TEMPTING).sum()), 1)
    ranks = np.arange(count)
    if count > most:
        ranks = np.arange(most) + np.geomspace(1, count - most + 1, most).astype(int) - 1
    return ids[np.argsort(-z, kind="stable")[ranks]]


def _shapes(sums: Cells) -> Cells:
    traded = sums.values.any(axis=0)  # a cell in which the market was shut stays empty
    centred = sums.values - sums.values.sum(axis=1, keepdims=True) * traded / max(traded.sum(), 1)
    largest = np.abs(centred).max(axis=1, keepdims=True) + 1e-300
    return replace(sums, values=np.rint(centred / largest * 127))


def _varied(rows: Cells, most: int) -> Cells:
    """The first rows that are not much like an earlier one."""
    alike, kept = correlations(rows, rows) > _SAME, [0]
    for row in range(1, len(alike)):
        if not alike[row, kept].any():
            kept.append(row)
    return rows.take(np.array(kept[:most]))
