"""One search's p-value, corrected for the searches made before it on the same data.

Earlier tries raise it in two ways:

- A search that builds on an earlier winner inherits that winner's allowance for selection, so
  that zooming in on a lucky trial cannot launder it.
- Each search counts as a share of a new idea, and the count spends the error rate. An idea counts
  once however many trials it has, so a large junk grid costs the others no more than a small one.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from qoverfit._arrays import Floats, Ints
from qoverfit.blocks import BlockTable, Chunks
from qoverfit.validation.cells import Cells, aligned
from qoverfit.validation.verdict import luck

#: The k-th idea must pass at 1 / k ** SPENDING of the level. Those shares sum to 2.6; with a
#: power of 1 they would grow without limit, and persistence alone would find an edge.
SPENDING = 1.5
#: The least that a try costs, which is what a new seed or a new cost setting does.
LEAST_NOVELTY = 0.05

_SAMPLE = 96
_EXTREMES = 6
#: Below this correlation two trials are taken to be unrelated: the estimate is good to about 0.1.
_RELATED = 0.45
_NEIGHBOURS = 24
_DRAWS = 8000
_LEVEL = 0.025


@dataclass(frozen=True, eq=False)
class Sketch:
    """The shape over time of a few trials' timing returns, each row scaled to whole numbers.

    Attributes
    ----------
    sample : trials spread evenly through the search, which stand for all of it.
    extremes : those that a researcher would build on: the highest z-score, the winner, the next
        highest, and the lowest reversed.
    """

    sample: Cells
    extremes: Cells


@dataclass(frozen=True)
class Try:
    """A search as later ones see it. `allowance` is what selection adds to its best z-score."""

    sketch: Sketch | None
    novelty: float
    allowance: float


def sketch_search(
    chunks: Chunks,
    winner: int | None,
    stamps: Ints,
    timing: Callable[[int], Floats],
    trades_known: bool = True,
) -> tuple[Sketch | None, float]:
    """A search's sketch and its best z-score; None and NaN if no trial can be tested.

    `timing` gives a trial's timing return on each of the bars stamped `stamps`.
    """

    def scores(table: BlockTable) -> tuple[Ints, Floats]:
        found = luck.standardise(table, trades_known)
        return found.ids, found.z

    parts = list(chunks.map(scores))
    if winner is None or not any(len(ids) for ids, _ in parts):
        return None, math.nan
    ids, z = map(np.concatenate, zip(*parts, strict=True))
    ranked = ids[np.argsort(-z, kind="stable")].tolist()
    leaders = list(dict.fromkeys([ranked[0], winner, *ranked[:_EXTREMES]]))
    laggards = ranked[1:][-_EXTREMES // 2 :]
    # Golden-ratio steps, since an even stride can fall in with one of the grid's axes.
    places = np.arange(_SAMPLE) * (math.sqrt(5) - 1) / 2 % 1 * len(ids)
    sample = (ids if len(ids) <= _SAMPLE else np.unique(ids[places.astype(int)])).tolist()
    shapes = {trial: _shape(stamps, timing(trial)) for trial in {*sample, *leaders, *laggards}}
    width, first = shapes[winner].width, shapes[winner].first
    ends = [shapes[trial].values for trial in leaders] + [-shapes[low].values for low in laggards]
    spread = np.vstack([shapes[trial].values for trial in sample])
    return Sketch(Cells(width, first, spread), Cells(width, first, np.vstack(ends))), float(z.max())


def place(sketch: Sketch | None, z: float, alone: float, earlier: Sequence[Try]) -> Try:
    """Set a search, with best z-score `z` and its own p-value `alone`, among the `earlier` ones."""
    if sketch is None:
        return Try(None, LEAST_NOVELTY, 0.0)
    known = [(each.sketch, each.allowance) for each in earlier if each.sketch]
    inherited = [
        likeness * allowance
        for other, allowance in known
        if (likeness := _correlations(sketch.extremes, other.extremes)[0].max()) >= _RELATED
    ]
    novelty = _novelty(sketch, [other for other, _ in known])
    return Try(sketch, novelty, max([z - _deviate(alone), *inherited]))


def after_selection(z: float, alone: float, allowance: float) -> float:
    """The p-value with the allowance that `place` found, and no other try counted."""
    return float(ndtr(allowance - z)) if allowance > z - _deviate(alone) else alone


def spend(p_value: float, ideas: float) -> float:
    """The p-value of the latest of `ideas`, for one who would have stopped at any that passed."""
    if ideas <= 1 or not p_value < 1:
        return p_value
    return -math.expm1(ideas**SPENDING * math.log1p(-p_value))


def luck_ceiling(allowances: Floats, novelties: Floats, years: Floats, chance: float) -> Floats:
    """After each try, the timing Sharpe that luck keeps the best so far below, with `chance`."""
    root = np.sqrt(years)
    sharpes = np.linspace(((allowances - 4) / root).min(), ((allowances + 7) / root).max(), 2000)
    below = novelties[:, None] * log_ndtr(sharpes * root[:, None] - allowances[:, None])
    return np.array([np.interp(math.log(chance), row, sharpes) for row in below.cumsum(axis=0)])


def _shape(stamps: Ints, returns: Floats) -> Cells:
    cells = Cells.of(stamps, (returns - returns.mean())[None])
    largest = np.abs(cells.values).max() or 1.0
    return Cells(cells.width, cells.first, np.rint(cells.values / largest * 127))


def _deviate(p_value: float) -> float:
    return float(-ndtri(np.clip(p_value, 1e-300, 0.9999)))


def _directions(parts: Sequence[Cells]) -> list[Floats]:
    """The parts' rows on shared cells, each of unit length."""
    return [
        rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1.0)
        for rows in aligned(parts)
    ]


def _correlations(one: Cells, other: Cells) -> Floats:
    if one.first * one.width >= other.end * other.width or (
        other.first * other.width >= one.end * one.width
    ):
        return np.zeros((len(one.values), len(other.values)))
    ours, theirs = _directions([one, other])
    return ours @ theirs.T


def _novelty(sketch: Sketch, others: Sequence[Sketch]) -> float:
    """Of the worthless markets on which this search passes, the share that no other passes on."""
    likeness = np.array(
        [_correlations(sketch.sample, other.sample).max(1).mean() for other in others]
    )
    nearest = [at for at in np.argsort(-likeness)[:_NEIGHBOURS] if likeness[at] >= _RELATED]
    if not nearest:
        return 1.0
    searches = _directions([sketch.sample, *(others[at].sample for at in nearest)])
    draws = np.random.default_rng(0).standard_normal((searches[0].shape[1], _DRAWS))
    statistics = np.array([luck.soft_maximum(rows @ draws) for rows in searches])
    passes = statistics > np.quantile(statistics, 1 - _LEVEL, axis=1, keepdims=True)
    if not passes[0].any():
        return 1.0
    return max(LEAST_NOVELTY, float((~passes[1:, passes[0]].any(axis=0)).mean()))
