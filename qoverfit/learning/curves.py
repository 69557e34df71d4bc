"""Training against validation error, as a model gains freedom or gains data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.errors import InputError
from qoverfit.learning.fitting import (
    checked,
    full_name,
    in_parallel,
    mean_squared,
    require_count,
    seeded,
    seeded_values,
    standard_error,
    take,
    values_to_try,
)
from qoverfit.learning.paths import batches, fit_path
from qoverfit.validation.splitters import WalkForward

Split = tuple[Ints, Ints]


@dataclass(frozen=True, eq=False)
class Curve:
    """Mean squared errors along `values`, averaged over folds.

    Attributes
    ----------
    train_folds, validation_folds : the errors in each fold, of shape (values, folds).
    """

    parameter: str
    values: list[Any]
    train_folds: Floats = field(repr=False)
    validation_folds: Floats = field(repr=False)

    @property
    def train_mse(self) -> Floats:
        return self.train_folds.mean(axis=1)

    @property
    def validation_mse(self) -> Floats:
        return self.validation_folds.mean(axis=1)

    @property
    def table(self) -> pd.DataFrame:
        errors = {
            "train_mse": self.train_mse,
            "train_se": standard_error(self.train_folds),
            "validation_mse": self.validation_mse,
            "validation_se": standard_error(self.validation_folds),
        }
        return pd.DataFrame(errors, pd.Index(self.values, name=self.parameter, tupleize_cols=False))

    def to_dict(self) -> dict[str, Any]:
        return {
            "parameter": self.parameter,
            "complexity": self.values,
            **self.table.to_dict("list"),
        }


@dataclass(frozen=True, eq=False)
class ComplexityCurve(Curve):
    """A curve along a parameter. The closer a value fits the training rows, the more complex it is.

    Attributes
    ----------
    actual, forecasts : the last fold's validation targets, and each value's forecasts of them.
    """

    actual: Floats = field(repr=False)
    forecasts: Floats = field(repr=False)

    @property
    def best(self) -> Any:
        """The value with the least validation error."""
        return self.values[self._best]

    @property
    def one_standard_error(self) -> Any:
        """The simplest value within a standard error of the best: across folds, or one's rows."""
        errors = self.validation_folds[self._best]
        if len(errors) == 1:
            errors = (self.forecasts[self._best] - self.actual) ** 2
        limit = self.validation_mse[self._best] + np.nan_to_num(standard_error(errors))
        return self.values[np.where(self.validation_mse <= limit, self.train_mse, -np.inf).argmax()]

    @property
    def fits(self) -> dict[str, int]:
        """Where in `values` there is too little, the right and too much complexity.

        An end of the curve that is itself the best is not called too little or too much.
        """
        simplest, freest = int(self.train_mse.argmax()), int(self.train_mse.argmin())
        places = {"too little": simplest, "best": self._best, "too much": freest}
        return {name: at for name, at in places.items() if name == "best" or at != self._best}

    def place(self, value: Any) -> int:
        """Where `best` or `one_standard_error` is in `values`."""
        return next(at for at, each in enumerate(self.values) if each is value)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "best": self.best,
            "one_standard_error": self.one_standard_error,
        }

    @property
    def _best(self) -> int:
        return int(self.validation_mse.argmin())


def complexity_curve(
    estimator: Any,
    X: Any,
    y: Any,
    parameter: str,
    values: Iterable[Any],
    *,
    cv: Any = 5,
    workers: int | None = None,
    seed: int = 0,
) -> ComplexityCurve:
    """The errors of `estimator` at each of the `values` of `parameter`.

    Parameters
    ----------
    cv : a splitter, a list of (train, validation) positions, or a number of walk-forward folds.
        Where targets overlap in time, give a splitter that purges them.
    """
    estimator, values = seeded(estimator, seed), values_to_try(parameter, values)
    X, y = checked(X, y)
    name, splits = full_name(estimator, parameter), _splits(cv, X, y)
    groups = batches(estimator, name, seeded_values(values, seed))

    def score(job: tuple[Split, Sequence[Any]]) -> tuple[Floats, Floats, Floats | None]:
        split, group = job
        train, validation, forecasts = _errors(estimator, X, y, split, name, group)
        return train, validation, forecasts if split is splits[-1] else None

    # Later folds are usually larger, and threads finish together if those go first.
    jobs = [(split, group) for split in splits for group in groups]
    train, validation, forecasts = zip(*in_parallel(score, jobs[::-1], workers)[::-1], strict=True)
    return ComplexityCurve(
        parameter,
        values,
        np.concatenate(train).reshape(len(splits), -1).T,
        np.concatenate(validation).reshape(len(splits), -1).T,
        y[splits[-1][1]],
        np.vstack(forecasts[-len(groups) :]),
    )


def learning_curve(
    estimator: Any,
    X: Any,
    y: Any,
    lengths: Iterable[int] | None = None,
    *,
    cv: Any = None,
    workers: int | None = None,
    seed: int = 0,
) -> Curve:
    """The errors of `estimator` when each fold trains on only its latest `lengths` rows.

    By default it walks forward through the second half of the rows, and tries six lengths.
    """
    estimator = seeded(estimator, seed)
    X, y = checked(X, y)
    splits = _splits(WalkForward(train=max(len(y) // 2, 1)) if cv is None else cv, X, y)
    longest = min(len(train) for train, _ in splits)
    if lengths is None:
        lengths = np.unique(np.geomspace(longest / 10, longest, 6).round().clip(1).astype(int))
    sizes = values_to_try("lengths", lengths)
    for length in sizes:
        require_count(length=length)
        if length > longest:
            raise InputError(f"A length of {length:,} is more than a fold's {longest:,} rows.")
    jobs = [(train[-length:], validation) for length in sizes for train, validation in splits]
    errors = in_parallel(lambda split: _errors(estimator, X, y, split)[:2], jobs, workers)
    train, validation = np.reshape(errors, (len(sizes), len(splits), 2)).transpose(2, 0, 1)
    return Curve("training rows", sizes, train, validation)


def _errors(
    estimator: Any, X: Any, y: Floats, split: Split, *path: Any
) -> tuple[Floats, Floats, Floats]:
    train, validation = split
    predict = fit_path(estimator, X, y, train, *path)
    forecasts = predict(take(X, validation))
    return (
        mean_squared(predict(take(X, train)) - y[train]),
        mean_squared(forecasts - y[validation]),
        forecasts,
    )


def _splits(cv: Any, X: Any, y: Floats) -> list[Split]:
    splitter: Any = WalkForward(cv) if isinstance(cv, int) else cv
    rows = np.arange(len(y))
    try:
        pairs = splitter.split(X, y) if hasattr(splitter, "split") else splitter
        splits = [(rows[train], rows[validation]) for train, validation in pairs]
    except InputError:
        raise
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"cv gave no (train, validation) positions among {len(y):,} rows: {error}. "
            "Give a splitter such as WalkForward(5), or a number of folds."
        ) from None
    if not splits or not all(len(part) for split in splits for part in split):
        raise InputError("cv must give at least one split, with training and validation rows.")
    return splits
