"""What every fit shares: its rows, its seed, its threads, and what counts as its forecast."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock, current_thread
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

from qoverfit._arrays import Floats, Ints
from qoverfit.engine.pool import thread_count
from qoverfit.errors import InputError, unknown

Job = TypeVar("Job")
Result = TypeVar("Result")

#: Positions of rows, which may repeat.
Rows = Ints | slice
ALL = slice(None)

_THREAD_NAME = "qoverfit-fit"
_cores = Lock()  # limits on BLAS threads are process-wide, so one batch of fits runs at a time
_libraries = cache(ThreadpoolController)


def in_parallel(
    function: Callable[[Job], Result], jobs: Iterable[Job], workers: int | None
) -> list[Result]:
    """Map over `workers` threads. Each fit gets one core, so results do not depend on how many."""
    if current_thread().name.startswith(_THREAD_NAME):
        return list(map(function, jobs))
    with (
        _cores,
        _guarding_warnings(),
        _libraries().limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(thread_count(workers), _THREAD_NAME, _one_openmp_thread) as pool,
    ):
        return list(pool.map(function, jobs))


@contextmanager
def _guarding_warnings() -> Iterator[None]:
    """An ensemble empties and refills the process's warning filters for each of its members.

    Two threads doing so can lose the user's filters, and draw a false complaint about `delayed`.
    """
    show = warnings.showwarning

    def unless_false(message: Warning | str, *rest: Any, **named: Any) -> None:
        if "sklearn.utils.parallel.delayed" not in str(message):
            show(message, *rest, **named)

    with warnings.catch_warnings():
        warnings.showwarning = unless_false
        yield


def _one_openmp_thread() -> None:
    _libraries().select(user_api="openmp").limit(limits=1)  # holds for the calling thread only


def require_estimator(estimator: Any) -> None:
    if isinstance(estimator, type) or not all(
        hasattr(estimator, method) for method in ("fit", "predict", "get_params")
    ):
        raise InputError(
            f"{estimator!r} is no scikit-learn regressor, classifier or Pipeline. "
            "Give an instance, such as Ridge(), that has fit, predict and get_params."
        )


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which every `random_state` left unset is `seed`."""
    require_estimator(estimator)
    require_count(0, seed=seed)
    copy = clone(estimator)
    for part in unseeded(copy):
        part.random_state = seed
    return copy


def kind_of(estimator: Any) -> str:
    return kind_of(estimator[-1]) if isinstance(estimator, Pipeline) else type(estimator).__name__


def values_to_try(name: str, values: Iterable[Any]) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} needs a list of values to try, not {values!r}.")
    found = [value.item() if isinstance(value, np.generic) else value for value in values]
    if not found:
        raise InputError(f"There are no values of {name} to try. Give at least one.")
    return found


def seeded_values(values: Iterable[Any], seed: int) -> list[Any]:
    """Values of a parameter, with any that is an estimator itself `seeded`."""
    return [seeded(each, seed) if hasattr(each, "predict") else each for each in values]


def unseeded(estimator: Any) -> list[Any]:
    return [part for part in holders(estimator, "random_state") if part.random_state is None]


def holders(estimator: Any, parameter: str) -> list[Any]:
    """The parts at any depth of an estimator that have `parameter`."""
    named = estimator.get_params()
    paths = (name.rpartition("__") for name in named)
    parts = (named[path] if path else estimator for path, _, last in paths if last == parameter)
    return [part for part in parts if hasattr(part, parameter)]


def parameter_names(estimator: Any) -> dict[str, str]:
    """Each parameter's full name. Those of a Pipeline's last step also go without their prefix."""
    names = {name: name for name in estimator.get_params()}
    if not isinstance(estimator, Pipeline):
        return names
    step, last = estimator.steps[-1]
    return names | {name: f"{step}__{full}" for name, full in parameter_names(last).items()}


def full_name(estimator: Any, parameter: str) -> str:
    names = parameter_names(estimator)
    if parameter not in names:
        raise unknown(f"parameter of {kind_of(estimator)}:", parameter, names)
    return names[parameter]


def forecast(fitted: Any, X: Any) -> Floats:
    """The expected target. For a classifier, that weighs each label by its probability."""
    if hasattr(fitted, "predict_proba"):
        return fitted.predict_proba(X) @ np.asarray(fitted.classes_, np.float64)
    return np.asarray(fitted.predict(X), np.float64).reshape(-1)


def take(X: Any, rows: Rows) -> Any:
    if isinstance(X, pd.DataFrame):
        return X.iloc[rows]
    return X[rows] if isinstance(rows, slice) else X.take(rows, axis=0)


def checked(X: Any, y: Any) -> tuple[Any, Floats]:
    """Features with a row for each target, and the targets as finite floats."""
    if not isinstance(X, pd.DataFrame):
        X = np.asarray(X, order="C")
    try:
        targets = np.asarray(y, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The targets must be numbers, but: {error}.") from None
    if X.ndim != 2 or targets.shape != (len(X),) or not len(X):
        raise InputError(
            f"Features of shape {X.shape} do not match targets of shape {targets.shape}. "
            "Give a table with a row for each target."
        )
    if not np.isfinite(targets).all():
        row = np.isfinite(targets).argmin()
        raise InputError(f"The target in row {row} is {targets[row]}. Drop such rows.")
    return X, targets


def require_same_columns(X: Any, other: Any) -> None:
    if X.shape[1] != other.shape[1]:
        raise InputError(
            f"The training rows have {X.shape[1]} columns, but the others have {other.shape[1]}."
        )
    if hasattr(X, "columns") and hasattr(other, "columns") and not X.columns.equals(other.columns):
        raise InputError("Give the test rows the training rows' columns, in the same order.")


def require_count(least: int = 1, **options: Any) -> None:
    for name, value in options.items():
        if not isinstance(value, int | np.integer) or value < least:
            raise InputError(f"{name}={value!r} must be a whole number, {least} or more.")


def mean_squared(errors: Floats) -> Floats:
    """The mean square along the last axis."""
    return np.einsum("...i,...i->...", errors, errors) / errors.shape[-1]


def standard_error(samples: Floats) -> Floats:
    """That of the mean along the last axis; NaN for a single sample."""
    if samples.shape[-1] < 2:
        return np.full(samples.shape[:-1], np.nan)
    return samples.std(axis=-1, ddof=1) / np.sqrt(samples.shape[-1])


def block_means(errors: Floats, overlap: int) -> Floats:
    """Means over up to 20 blocks, long enough to be nearly independent where neighbours are not."""
    blocks = np.array_split(errors, np.clip(len(errors) // (4 * overlap + 1), 1, 20))
    return np.array([block.mean() for block in blocks])
