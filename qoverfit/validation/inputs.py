"""The checks that turn a user's returns and options into what the statistics work on."""

from __future__ import annotations

from typing import Any, TypeGuard

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.blocks import Chunks
from qoverfit.errors import InputError

#: A Series, DataFrame, array or list of returns, with time running down the rows.
Returns = Any


def as_matrix(returns: Returns, *, min_rows: int = 2, name: str = "returns") -> Floats:
    """Finite numbers of shape (bars, trials); one series becomes one column. Copies if it must."""
    values = _numbers(returns, name)
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2 or values.shape[1] == 0:
        raise InputError(
            f"The {name} have shape {values.shape}. Give a row per bar and a column per trial."
        )
    if len(values) < min_rows:
        raise InputError(
            f"There are {len(values)} rows of {name}, and at least {min_rows} are needed. "
            "Give a longer history, with time running down the rows."
        )
    with np.errstate(over="ignore", invalid="ignore"):
        suspect = not np.isfinite(values.sum())
    if suspect:
        row, column = np.unravel_index(
            np.argmax(np.nan_to_num(abs(values), nan=np.inf)), values.shape
        )
        when = returns.index[row] if isinstance(returns, pd.Series | pd.DataFrame) else row
        where = f" of column {labels(returns, values)[column]}" if values.shape[1] > 1 else ""
        raise InputError(
            f"The {name} hold {values[row, column]} at row {when}{where}. "
            "Drop such rows, or write 0 where nothing was held."
        )
    return values


def as_series(returns: Returns, *, min_rows: int = 2, name: str = "returns") -> Floats:
    """One contiguous series of finite numbers."""
    values = as_matrix(returns, min_rows=min_rows, name=name)
    if values.shape[1] != 1:
        raise InputError(f"The {name} have {values.shape[1]} columns. Give one series.")
    return np.require(values[:, 0], requirements=["C", "W"])


def is_chunks(trials: object) -> TypeGuard[Chunks]:
    """Whether these are a study's block sums, not a user's returns."""
    return hasattr(type(trials), "only")


def labels(returns: Returns, matrix: Floats) -> pd.Index:
    """The trials' names: a DataFrame's columns, or else their numbers."""
    return returns.columns if isinstance(returns, pd.DataFrame) else pd.RangeIndex(matrix.shape[1])


def first_copies(matrix: Floats) -> Ints:
    """For each column, the first column that equals it."""
    # Integer sums are exact in any order, and the shift makes -0.0 and 0.0 alike.
    checksums = pd.Index(matrix.view(np.uint64).sum(axis=0) << np.uint64(1))
    first = np.arange(matrix.shape[1])
    seen: dict[bytes, int] = {}
    for column in np.flatnonzero(checksums.duplicated(keep=False)).tolist():
        first[column] = seen.setdefault((matrix[:, column] + 0.0).tobytes(), column)
    return first


def whole(value: Any, name: str, least: int = 1) -> int:
    if not (is_number(value) and value >= least and value % 1 == 0):
        raise InputError(f"{name}={value!r} must be a whole number, {least} or more.")
    return int(value)


def between(value: Any, name: str, low: float = -np.inf, high: float = np.inf) -> float:
    """A number strictly between `low` and `high`."""
    if not (is_number(value) and low < value < high):
        above = f" above {low:g}" if low > -np.inf else ""
        below = f" and below {high:g}" if high < np.inf else ""
        raise InputError(f"{name}={value!r} must be a number{above}{below}.")
    return float(value)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and bool(
        -np.inf < value < np.inf
    )


def _numbers(returns: Returns, name: str) -> Floats:
    try:
        values = returns.to_numpy() if isinstance(returns, pd.Series) else np.asarray(returns)
        if values.dtype.kind in "mMc":
            raise TypeError(f"found {values.dtype}")
        if values.dtype == object:
            values = np.where(pd.isna(values), np.nan, values)
        return values.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The {name} are not all numbers ({error}). Put dates in the index, and drop text."
        ) from error
