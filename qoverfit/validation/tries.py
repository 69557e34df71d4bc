"""One search's p-value, corrected for the searches made before it on the same data.

Earlier tries raise it in two ways:

- A search that builds on an earlier winner inherits that winner's allowance for selection, so
  that zooming in on a lucky trial cannot launder it.
- Each search counts as a share of a new idea, and the count spends the error rate. An idea counts
  once however many trials it has, so a large junk grid costs the others no more than a small one.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from qoverfit._arrays import Bools, Floats
from qoverfit.validation.cells import Cells, correlations, directions
from qoverfit.validation.sketch import Sketch
from qoverfit.validation.verdict import luck

#: The k-th idea must pass at 1 / k ** SPENDING of the level. Those shares sum to 2.6; with a
#: power of 1 they would grow without limit, and persistence alone would find an edge.
SPENDING = 1.5
#: The least that a try costs, which is what a new seed or a new cost setting does.
LEAST_NOVELTY = 0.02

#: Below this correlation two trials are taken to be unrelated: the estimate is good to about 0.1.
_RELATED = 0.5
#: A loser turned round is a close mirror image. Trend and dip rules are loose ones by nature.
_REVERSED = 0.8
_NEIGHBOURS = 12
_DRAWS = 4000
_LEVEL = 0.025


@dataclass(frozen=True)
class Try:
    """A search as later ones see it. `allowance` is what selection adds to `z`, its best score."""

    sketch: Sketch
    z: float
    allowance: float


def place(
    sketch: Sketch | None, z: float, alone: float, earlier: Sequence[Try]
) -> tuple[float, float]:
    """The novelty and the allowance of a search with best z-score `z` and own p-value `alone`."""
    if sketch is None:
        return LEAST_NOVELTY, 0.0
    best = sketch.leaders.take(slice(1))
    allowance = max([z - _deviate(alone), *_inherited(best, z, earlier)])
    return _novelty(sketch.sample, _neighbours(sketch.sample, earlier)), float(allowance)


def after_selection(z: float, alone: float, allowance: float) -> float:
    """The p-value with the allowance that `place` found, and no other try counted."""
    inherits = allowance > z - _deviate(alone)
    return math.erfc((z - allowance) / math.sqrt(2)) / 2 if inherits else alone


def spend(p_value: float, ideas: float) -> float:
    """The p-value of the latest of `ideas`, for one who would have stopped at any that passed."""
    if ideas <= 1 or not p_value < 1:
        return p_value
    return -math.expm1(ideas**SPENDING * math.log1p(-p_value))


def _deviate(p_value: float) -> float:
    return -NormalDist().inv_cdf(min(max(p_value, 1e-300), 0.9999))


def _inherited(best: Cells, z: float, earlier: Sequence[Try]) -> Iterator[float]:
    """The allowance that the trial `best` takes from each search that it could have come from."""
    for other in earlier:
        allowance = min(other.allowance, other.z)
        if allowance <= 0:
            continue
        if (likeness := correlations(best, other.sketch.leaders).max()) >= _RELATED:
            # At worst it gets the p-value of the search that it came from.
            yield min(likeness * allowance, z - (other.z - allowance))
        if (likeness := correlations(best, other.sketch.laggards).max()) >= _REVERSED:
            yield likeness * allowance


def _neighbours(sample: Cells, earlier: Sequence[Try]) -> list[Cells]:
    """The searches most like `sample`, each whole and as its nearest copy of `sample`.

    The luck of such a copy is paid for by inheritance, so it is no new idea either.
    """
    found = []
    for other in earlier:
        whole = other.sketch.sample
        known = replace(whole, values=np.vstack([whole.values, other.sketch.leaders.values]))
        likeness = correlations(sample, known)
        if (closeness := likeness.max(axis=1).mean()) >= _RELATED:
            found.append((closeness, whole, known.take(likeness.argmax(axis=1))))
    found.sort(key=lambda each: -each[0])
    return [search for _, *searches in found[:_NEIGHBOURS] for search in searches]


def _novelty(sample: Cells, others: Sequence[Cells]) -> float:
    """Of the worthless markets on which this search passes, the share that no other passes on."""
    if not others:
        return 1.0
    own, *rest = directions([sample, *others])
    draws = np.random.default_rng(0).standard_normal((own.shape[1], _DRAWS // 2), np.float32)

    def passes(rows: Floats) -> Bools:
        z: Any = rows.astype(np.float32) @ draws
        statistics = np.append(luck.soft_maximum(z), luck.soft_maximum(-z))
        return statistics >= np.quantile(statistics, 1 - _LEVEL)

    alone = passes(own)
    count = alone.sum()
    for rows in rest:
        alone &= ~passes(rows)
        if alone.sum() <= LEAST_NOVELTY * count:
            return LEAST_NOVELTY
    return float(alone.sum() / count)
