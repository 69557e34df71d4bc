"""Squared error split into noise, bias², variance and drift (Geman, Bienenstock & Doursat 1992)."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from qoverfit._arrays import Floats
from qoverfit.errors import InputError
from qoverfit.learning.fitting import (
    ALL,
    Rows,
    block_means,
    checked,
    full_name,
    in_parallel,
    mean_squared,
    require_count,
    require_same_columns,
    seeded,
    seeded_values,
    standard_error,
    take,
    unseeded,
    values_to_try,
)
from qoverfit.learning.paths import fit_path
from qoverfit.learning.refits import refitter
from qoverfit.validation.splitters import PurgedKFold

#: Refits are summed in this many parts, whatever the number of threads.
_PARTS = 16


@dataclass(frozen=True)
class Drift:
    """The errors of the same fits on unseen rows of their own era and on later rows.

    `drift` is the difference. It includes any change in the noise, and may be negative.
    """

    same_era_mse: float
    later_mse: float
    drift: float
    standard_error: float


def decompose_known(
    estimator: Any,
    X: Any,
    X_test: Any,
    truth: Callable[[Any], Any],
    noise: float,
    parameter: str | None = None,
    values: Iterable[Any] = (None,),
    *,
    later_truth: Callable[[Any], Any] | None = None,
    repeats: int = 200,
    workers: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Refit to `truth(X)` plus fresh normal noise of standard deviation `noise`.

    Returns a row for each value of `parameter`: `noise`, `bias2`, `variance`, `drift` and their
    `total`, averaged over `X_test`. `drift` is what is added when the test rows follow
    `later_truth` instead. `bias2` is high by about variance / repeats.
    """
    if not noise >= 0:
        raise InputError(f"noise={noise!r} must be a standard deviation, 0 or more.")
    X, signal = checked(X, truth(X))
    X_test, expected = checked(X_test, truth(X_test))
    _, later = checked(X_test, (later_truth or truth)(X_test))

    def draw(generator: np.random.Generator) -> tuple[Floats, Rows]:
        return signal + noise * generator.standard_normal(len(signal)), ALL

    index, mean, variance = _refit(
        estimator, X, X_test, draw, parameter, values, repeats, workers, seed
    )
    bias2 = mean_squared(mean - expected)
    drift = mean_squared(mean - later) - bias2
    return _table(index, noise=noise**2, bias2=bias2, variance=variance, drift=drift)


def decompose(
    estimator: Any,
    X: Any,
    y: Any,
    X_test: Any,
    y_test: Any,
    parameter: str | None = None,
    values: Iterable[Any] = (None,),
    *,
    block: int | None = None,
    repeats: int = 200,
    workers: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Refit to resamples of the training rows, drawn in circular blocks of `block` rows.

    Returns a row for each value of `parameter`: `bias2_and_noise`, which real data cannot tell
    apart, `variance` and their `total`. `block` defaults to twice the cube root of the rows;
    make it several times the targets' overlap.
    """
    X, y = checked(X, y)
    X_test, y_test = checked(X_test, y_test)
    length = max(1, min(round(2 * len(y) ** (1 / 3)), len(y) // 2)) if block is None else block
    require_count(block=length)
    if length > len(y) / 2:
        raise InputError(f"block={length} must be at most half of the {len(y):,} training rows.")

    def draw(generator: np.random.Generator) -> tuple[Floats, Rows]:
        firsts = generator.integers(len(y), size=(len(y) // length + 1, 1))
        return y, (firsts + np.arange(length)).ravel()[: len(y)] % len(y)

    index, mean, variance = _refit(
        estimator, X, X_test, draw, parameter, values, repeats, workers, seed
    )
    return _table(index, bias2_and_noise=mean_squared(mean - y_test), variance=variance)


def measure_drift(
    estimator: Any,
    X: Any,
    y: Any,
    X_later: Any,
    y_later: Any,
    *,
    purge: int = 0,
    workers: int | None = None,
    seed: int = 0,
) -> Drift:
    """How much worse `estimator` does on later rows than on purged folds of its own era."""
    estimator = seeded(estimator, seed)
    X, y = checked(X, y)
    X_later, y_later = checked(X_later, y_later)
    require_same_columns(X, X_later)

    def errors(split: tuple[Rows, Rows]) -> tuple[Floats, Floats]:
        train, test = split
        predict = fit_path(estimator, X, y, train)
        return (predict(take(X, test))[0] - y[test]) ** 2, (predict(X_later)[0] - y_later) ** 2

    folds = PurgedKFold(purge=purge, embargo=len(y) // 100).split(X)
    own, later = zip(*in_parallel(errors, folds, workers), strict=True)
    before, after = np.concatenate(own), np.mean(later, axis=0)
    spread = np.hypot(*(standard_error(block_means(each, purge)) for each in (before, after)))
    same_era, since = float(before.mean()), float(after.mean())
    return Drift(same_era, since, since - same_era, float(spread))


def _refit(
    estimator: Any,
    X: Any,
    X_test: Any,
    draw: Callable[[np.random.Generator], tuple[Floats, Rows]],
    parameter: str | None,
    values: Iterable[Any],
    repeats: int,
    workers: int | None,
    seed: int,
) -> tuple[pd.Index | None, Floats, Floats]:
    """The mean forecast of each test row over refits, and the mean variance around it."""
    require_count(2, repeats=repeats)
    require_same_columns(X, X_test)
    settings = values_to_try(parameter or "values", values)
    if parameter is None and settings != [None]:
        raise InputError("Name the parameter that the values are for.")
    template = seeded(estimator, seed)
    name = full_name(template, parameter) if parameter else None
    refit = refitter(template, X, X_test, name, seeded_values(settings, seed))

    def moments(part: int) -> tuple[int, Floats, Floats]:
        generator, model = np.random.default_rng([seed, part]), clone(estimator)
        by_chance = unseeded(model)
        mean, squares = np.zeros((len(settings), len(X_test))), np.zeros(len(settings))
        for count in range(1, len(range(part, repeats, _PARTS)) + 1):
            y, rows = draw(generator)
            for each in by_chance:  # an estimator's own randomness is part of its variance
                each.random_state = int(generator.integers(2**31))
            step = refit(model, y, rows) - mean
            mean += step / count
            squares += mean_squared(step) * (count - 1) / count
        return count, mean, squares

    parts = in_parallel(moments, range(min(_PARTS, repeats)), workers)
    overall = sum(count * mean for count, mean, _ in parts) / repeats
    squares = sum(own + count * mean_squared(mean - overall) for count, mean, own in parts)
    index = pd.Index(settings, name=parameter, tupleize_cols=False) if parameter else None
    return index, np.asarray(overall), np.asarray(squares) / repeats


def _table(index: pd.Index | None, **terms: Any) -> pd.DataFrame:
    return pd.DataFrame({**terms, "total": sum(terms.values())}, index)
