"""scikit-learn transformers that bring features closer to stationary, using the past only.

Rows run oldest first. A row's output depends on that row and earlier ones, so each is as safe in a
feature function as in a Pipeline. A window that is not yet full uses the rows it has. Given
timestamps, the training rows stamped before a batch serve as its history.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from qoverfit.errors import InputError, unknown
from qoverfit.learning.fitting import require_count


class _Trailing(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    @abstractmethod
    def _apply(self, frame: pd.DataFrame) -> pd.DataFrame: ...

    def fit(self, X: Any, y: Any = None) -> _Trailing:
        self.history_ = self._frame(X, reset=True)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        past = self.history_
        if isinstance(frame.index, pd.DatetimeIndex) and isinstance(past.index, pd.DatetimeIndex):
            frame = pd.concat([past[past.index < frame.index[0]], frame])
        result = self._apply(frame).to_numpy()[-len(X) :].copy()
        return pd.DataFrame(result, X.index, X.columns) if isinstance(X, pd.DataFrame) else result

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        values = validate_data(self, X, reset=reset, dtype=float, ensure_all_finite="allow-nan")
        index = X.index if isinstance(X, pd.DataFrame) else None
        if isinstance(index, pd.DatetimeIndex) and not index.is_monotonic_increasing:
            raise InputError(f"{type(self).__name__} needs rows in time order, oldest first.")
        return pd.DataFrame(values, index, copy=True)


class Difference(_Trailing):
    """Each value less the one `lag` rows earlier, or less the first while there is none."""

    def __init__(self, lag: int = 1) -> None:
        self.lag = lag

    def _apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        require_count(lag=self.lag)
        return frame - frame.to_numpy()[np.maximum(np.arange(len(frame)) - self.lag, 0)]


class Detrend(_Trailing):
    """Each value less the least-squares line through the `window` rows that end with it."""

    def __init__(self, window: int = 100) -> None:
        self.window = window

    def _apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        require_count(3, window=self.window)
        values = frame.to_numpy()
        line = np.empty_like(values)
        for row in range(min(self.window - 1, len(values))):
            line[row] = _line_weights(row + 1) @ values[: row + 1]
        if len(values) >= self.window:
            for column, series in enumerate(values.T):
                line[self.window - 1 :, column] = np.correlate(series, _line_weights(self.window))
        return frame - line


class Deseason(_Trailing):
    """Each value less the mean of the earlier ones at the same "hour" or "weekday"."""

    def __init__(self, by: str = "hour") -> None:
        self.by = by

    def _apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.by not in ("hour", "weekday"):
            raise unknown("season", self.by, ("hour", "weekday"))
        if not isinstance(frame.index, pd.DatetimeIndex):
            raise InputError(
                "Deseason needs a DataFrame indexed by time. In a Pipeline, put it before any step "
                "that returns an array."
            )
        season = (frame.index.hour if self.by == "hour" else frame.index.day_of_week).to_numpy()
        sums, counts = (
            part.groupby(season).cumsum().groupby(season).shift()
            for part in (frame.fillna(0), frame.notna().astype(float))
        )
        return frame - (sums / counts).fillna(0)


class ScaleByVolatility(_Trailing):
    """Each value over its exponentially weighted root mean square up to and including it."""

    def __init__(self, span: int = 60) -> None:
        self.span = span

    def _apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        require_count(2, span=self.span)
        scale = (frame**2).ewm(span=self.span).mean() ** 0.5
        return frame / scale.where(scale > 0, 1.0)


def _line_weights(count: int) -> np.ndarray:
    """The weights that give a least-squares line's value at the last of `count` points."""
    return (6 * np.arange(1, count + 1) - 2 * (count + 1)) / (count * (count + 1))
