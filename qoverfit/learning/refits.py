"""Fit the same features again and again, to other targets or to a resample of the rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.neighbors import KNeighborsRegressor

from qoverfit._arrays import Floats, Ints
from qoverfit._jit import kernel
from qoverfit.learning.fitting import Rows
from qoverfit.learning.paths import fit_path, refusing
from qoverfit.learning.shortcuts import shortcut_for

#: From an estimator, targets and rows to forecasts of shape (values, test rows).
Refit = Callable[[Any, Floats, Rows], Floats]

_SPARE_NEIGHBOURS = 60


def refitter(
    estimator: Any, X: Any, X_test: Any, parameter: str | None, values: Sequence[Any]
) -> Refit:
    """Prepare what every refit shares: distances between rows do not change, so find them once."""

    def afresh(model: Any, y: Floats, rows: Rows) -> Floats:
        return fit_path(model, X, y, rows, parameter, values)(X_test)

    shortcut = shortcut_for(estimator) if type(estimator) is KNeighborsRegressor else None
    if not shortcut or parameter not in (None, shortcut.parameter):
        return afresh
    counts = values if parameter else [estimator.n_neighbors]
    if not all(shortcut.takes(count) and count <= len(X) for count in counts):
        return afresh
    with refusing(estimator):
        index = clone(estimator).set_params(n_neighbors=1).fit(X, np.zeros(len(X)))
        reach = min(2 * max(counts) + _SPARE_NEIGHBOURS, len(X))
        nearest = index.kneighbors(X_test, reach, return_distance=False).astype(np.int64)

    def from_nearest(model: Any, y: Floats, rows: Rows) -> Floats:
        copies = np.bincount(np.arange(len(y))[rows], minlength=len(y))
        forecasts = _neighbour_means(nearest, copies, np.array(y), np.array(counts, np.int64))
        # A resample may, rarely, hold too few of some row's listed neighbours.
        return afresh(model, y, rows) if np.isnan(forecasts).any() else forecasts

    return from_nearest


@kernel()
def _neighbour_means(nearest: Ints, copies: Ints, y: Floats, counts: Ints) -> Floats:
    """The mean target of each row's `counts` nearest, in a sample with `copies` of each row."""
    means = np.full((len(counts), len(nearest)), np.nan)
    for at, count in enumerate(counts):
        for row in range(len(nearest)):
            wanted, total = count, 0.0
            for neighbour in nearest[row]:
                taken = min(copies[neighbour], wanted)
                total, wanted = total + taken * y[neighbour], wanted - taken
                if wanted == 0:
                    means[at, row] = total / count
                    break
    return means
