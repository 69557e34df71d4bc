"""Refit a model as time passes, and forecast each row from what was known before it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.preprocessing import FunctionTransformer

from qoverfit._arrays import Floats
from qoverfit.errors import InputError
from qoverfit.learning.features import Dataset
from qoverfit.learning.fitting import holders, require_count, take
from qoverfit.learning.paths import fit_path
from qoverfit.learning.shortcuts import Predictor
from qoverfit.validation.splitters import PurgedKFold

_CUTS = 8
_STACKS = (StackingRegressor, StackingClassifier)


@dataclass(frozen=True)
class Schedule:
    """When to refit. It counts known targets from the start, so later bars never move a refit.

    Attributes
    ----------
    train : the rows that the first fit waits for.
    refit : the rows between fits; under 1, as a share of the rows that the last fit had.
    window : the most rows that a fit uses; by default all.
    """

    train: int
    refit: float
    window: int | None

    def __post_init__(self) -> None:
        require_count(10, train=self.train, window=10 if self.window is None else self.window)
        if not (isinstance(self.refit, float) and 0 < self.refit < 1):
            require_count(refit=self.refit)

    def folds(self, data: Dataset) -> list[tuple[slice, slice]]:
        """The training and the test rows of each fit."""
        counts, count = [], self.train
        while count <= len(data.y):
            counts.append(count)
            fitted = min(count, self.window or count)
            count += math.ceil(self.refit * fitted if self.refit < 1 else self.refit)
        firsts = np.searchsorted(data.bars, data.known[np.array(counts, int) - 1]).tolist()
        folds = [
            (slice(max(0, count - (self.window or count)), count), slice(first, end))
            for count, (first, end) in zip(counts, pairwise([*firsts, len(data.bars)]), strict=True)
            if first < end
        ]
        if not folds:
            raise InputError(
                f"The model waits for {self.train:,} bars that have every feature and a known "
                f"target, and these prices have {len(data.y):,}. Give more prices, or use "
                "qo.model with a lower train= or shorter features."
            )
        return folds


def labels(estimator: Any, data: Dataset) -> Floats:
    """What `estimator` is fitted to. A classifier gets 1 for a rise, and otherwise 0."""
    return (data.y > 0).astype(np.float64) if is_classifier(estimator) else data.y


def target_of(estimator: Any) -> str:
    return "direction" if is_classifier(estimator) else "return in units of volatility"


def signed(estimator: Any, values: Floats) -> Floats:
    """Labels or forecasts with 0 as no opinion: for a classifier, P(rise) - P(fall)."""
    return 2 * values - 1 if is_classifier(estimator) else values


def purge_inner_folds(estimator: Any, overlap: int) -> Any:
    """Give purged folds to any part, such as a stack, whose `cv` is only a number of folds."""
    for part in holders(estimator, "cv"):
        folds = 5 if part.cv is None and isinstance(part, _STACKS) else part.cv
        if isinstance(folds, int):
            part.cv = PurgedKFold(folds, purge=overlap)
    return estimator


def forecast_fold(
    estimator: Any,
    data: Dataset,
    fold: tuple[slice, slice],
    parameter: str | None = None,
    values: Sequence[Any] = (None,),
    *,
    in_sample: bool = False,
) -> Floats:
    """Forecasts of shape (values, rows) for a fold's test rows.

    With `in_sample`, they begin at its first training row instead.
    """
    train, test = fold
    overlap = int((data.known[train] - data.bars[train]).max())
    estimator = purge_inner_folds(clone(estimator), overlap)
    predict = fit_path(estimator, data.X, labels(estimator, data), train, parameter, values)
    row_by_row = all(map(_is_row_by_row, (estimator, *values)))
    # Other code may look back along the rows, so it is given the earlier ones too.
    first = test.start if row_by_row and not in_sample else train.start
    X = take(data.X, slice(first, test.stop))
    forecasts = predict(X)
    if not row_by_row:
        _refuse_look_ahead(predict, X, forecasts, test.start - first, data.bars[first:])
    return signed(estimator, forecasts if in_sample else forecasts[:, test.start - first :])


def _is_row_by_row(part: Any) -> bool:
    """Whether it is made of scikit-learn's own parts, each of which treats new rows one by one."""
    if isinstance(part, list | tuple):
        return all(map(_is_row_by_row, part))
    if isinstance(part, dict):
        return _is_row_by_row(list(part.values()))
    if not hasattr(part, "get_params"):
        return not hasattr(part, "fit")
    own = type(part).__module__.startswith("sklearn.") and type(part) is not FunctionTransformer
    return own and _is_row_by_row(part.get_params(deep=False))


def _refuse_look_ahead(
    predict: Predictor, X: Any, forecasts: Floats, first: int, bars: Any
) -> None:
    """Forecasts must not change when the later rows of their batch are taken away."""
    tolerance = 1e-6 * np.abs(forecasts).max()
    # Also cut where the forecast is most unusual, as a leak that seldom acts shows there.
    unusual = np.abs(forecasts - np.median(forecasts, axis=1, keepdims=True)).max(axis=0)
    spread = np.linspace(first, len(X) - 2, _CUTS).astype(int)
    extreme = first + np.argsort(unusual[first:])[-_CUTS // 2 :]
    for row in np.union1d(spread, extreme):
        early = predict(take(X, slice(row + 1)))
        changed = ~np.isclose(early, forecasts[:, : row + 1], 0, tolerance, equal_nan=True)
        if changed[:, first:].any():
            bar = bars[first + changed[:, first:].any(axis=0).argmax()]
            raise InputError(
                f"The estimator looks ahead: its forecast for bar {bar:,} changes when later bars "
                "are taken away. Each step must use only a row and earlier ones: learn statistics "
                "in fit, not from the batch being predicted, and use no chance in predict."
            )
