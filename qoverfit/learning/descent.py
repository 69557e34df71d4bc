"""Double descent with random Fourier features (Rahimi & Recht 2007; Belkin et al. 2019)."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from qoverfit._arrays import Floats, Ints
from qoverfit._plain import plain
from qoverfit.errors import InputError
from qoverfit.learning.fitting import (
    checked,
    in_parallel,
    mean_squared,
    require_count,
    standard_error,
    values_to_try,
)
from qoverfit.learning.shortcuts import numbers, ridge_coefficients

#: Ridge penalties per training row, after the ridgeless fit's 0.
_PENALTIES = np.array([0, 1e-4, 1e-3, 1e-2, 0.1, 1.0, 10.0])
_FEATURES_PER_ROW = (0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 4, 8, 16)
_FEWEST_WINDOWS, _MOST_WINDOWS = 6, 60
_LEVEL = 0.05

_OUTCOMES = {
    "helps": "With ridge, the largest model beats the small ones and forecasting zero.",
    "no skill": "With ridge, the largest model beats the small ones, but not forecasting zero.",
    "hurts": "With ridge, the largest model does worse than the small ones.",
    "no difference": "With ridge, the largest model cannot be told apart from the small ones.",
}


@dataclass(frozen=True, eq=False)
class DoubleDescent:
    """Errors by number of features, and a test of whether the most features predict best.

    Attributes
    ----------
    table : medians over windows (at the peak, the mean is infinite) of `train_mse` and
        `validation_mse` without a penalty, and of `ridge_mse` with one chosen on earlier windows.
    largest_mse, small_mse, zero_mse : mean errors of the largest ridge model; of the ridge model
        with fewer features than rows that did best on earlier windows; and of forecasting zero.
    p_against_small, p_against_zero : one-sided, for "the largest model is no better"; from paired
        t-tests across windows.
    outcome : "helps", "no skill", "hurts" or "no difference", at the 5% level.
    """

    train_rows: int
    windows: int
    largest_mse: float
    small_mse: float
    zero_mse: float
    p_against_small: float
    p_against_zero: float
    outcome: str
    table: pd.DataFrame = field(repr=False)

    @property
    def summary(self) -> str:
        return _OUTCOMES[self.outcome]

    def to_dict(self) -> dict[str, Any]:
        curve = {"parameter": "features", "complexity": self.table.index.tolist()}
        return curve | self.table.to_dict("list") | plain(self)


def double_descent(
    X: Any,
    y: Any,
    *,
    train: int = 120,
    purge: int = 0,
    features: Iterable[int] | None = None,
    length_scale: float | None = None,
    workers: int | None = None,
    seed: int = 0,
) -> DoubleDescent:
    """Fit ever more random features to rolling windows of `train` rows, and test on what follows.

    Each window standardises the inputs on its own training rows. A long history is sampled by 60
    evenly spaced windows. `length_scale` defaults to the square root of the number of inputs.
    """
    require_count(10, train=train)
    require_count(0, purge=purge)
    X, y = checked(X, y)
    X = numbers(X)
    firsts = np.arange(train + purge, len(y) - train + 1, train)
    if len(firsts) < _FEWEST_WINDOWS:
        needed = (_FEWEST_WINDOWS + 1) * train + purge
        raise InputError(
            f"The double-descent test needs {needed:,} rows to train on {train} at a time, and "
            f"there are {len(y):,}. Use a longer history, or shorter windows."
        )
    picked = np.linspace(0, len(firsts) - 1, min(len(firsts), _MOST_WINDOWS)).round().astype(int)
    samples = []
    for first in firsts[picked]:
        past, test = slice(first - purge - train, first - purge), slice(first, first + train)
        centre, scale = X[past].mean(axis=0), X[past].std(axis=0)
        scale[scale <= 1e-12 * np.abs(centre)] = np.inf  # a constant input says nothing
        samples.append(((X[past] - centre) / scale, y[past], (X[test] - centre) / scale, y[test]))
    if features is None:
        features = [max(1, round(share * train)) for share in _FEATURES_PER_ROW]
    scale = np.sqrt(X.shape[1]) if length_scale is None else length_scale
    return descend(samples, features, scale, workers=workers, seed=seed)


def descend(
    samples: list[tuple[Floats, Floats, Floats, Floats]],
    features: Iterable[int],
    length_scale: float,
    *,
    workers: int | None = None,
    seed: int = 0,
) -> DoubleDescent:
    """The same on given samples of (X, y, X_test, y_test), oldest first."""
    counts, rows = sorted(set(values_to_try("features", features))), len(samples[0][1])
    for count in counts:
        require_count(features=count)
    if not counts[0] < rows < counts[-1]:
        raise InputError(f"features must lie on both sides of the {rows} training rows.")
    if not 0 < length_scale < np.inf:
        raise InputError(f"length_scale={length_scale!r} must be above 0.")

    def score(window: int) -> Floats:
        generator = np.random.default_rng([seed, window])
        return _errors(*samples[window], counts, length_scale, generator)

    # Each of shape (windows, counts, penalties).
    fitted, tested = np.stack(in_parallel(score, range(len(samples)), workers), axis=1)
    ridge = np.array([_walked(tested[:, at, 1:]) for at in range(len(counts))])
    small = _walked(tested[:, np.less(counts, rows), 1:].reshape(len(samples), -1))
    zero = np.array([mean_squared(y_test) for *_, y_test in samples[1:]])
    medians = {
        "train_mse": np.median(fitted[:, :, 0], axis=0),
        "validation_mse": np.median(tested[:, :, 0], axis=0),
        "ridge_mse": np.median(ridge, axis=1),
    }
    against_small, against_zero = _p_value(small - ridge[-1]), _p_value(zero - ridge[-1])
    if against_small <= _LEVEL:
        outcome = "helps" if against_zero <= _LEVEL else "no skill"
    else:
        outcome = "hurts" if against_small >= 1 - _LEVEL else "no difference"
    return DoubleDescent(
        train_rows=rows,
        windows=len(zero),
        largest_mse=float(ridge[-1].mean()),
        small_mse=float(small.mean()),
        zero_mse=float(zero.mean()),
        p_against_small=against_small,
        p_against_zero=against_zero,
        outcome=outcome,
        table=pd.DataFrame(medians, pd.Index(counts, name="features")),
    )


def _errors(
    X: Floats,
    y: Floats,
    X_test: Floats,
    y_test: Floats,
    counts: list[int],
    length_scale: float,
    generator: np.random.Generator,
) -> Floats:
    """Training and test errors, each of shape (counts, penalties). Smaller models are nested."""
    frequencies = generator.standard_normal((X.shape[1], counts[-1])) / length_scale
    phases = generator.uniform(0, 2 * np.pi, counts[-1])
    # Cosines in single precision are several times quicker, and as good a random feature.
    seen, unseen = (
        np.cos(inputs @ frequencies + phases, dtype=np.float32).astype(np.float64)
        for inputs in (X, X_test)
    )
    errors = np.empty((2, len(counts), len(_PENALTIES)))
    for at, count in enumerate(counts):
        # Scaling the penalty stands for scaling each feature by sqrt(2 / count).
        weights = ridge_coefficients(seen[:, :count], y, _PENALTIES * len(y) * count / 2)
        errors[0, at] = mean_squared(weights @ seen[:, :count].T - y)
        errors[1, at] = mean_squared(weights @ unseen[:, :count].T - y_test)
    return errors


def _walked(errors: Floats) -> Floats:
    """From the second window on, the error of whichever column did best on the earlier ones."""
    chosen: Ints = errors.cumsum(axis=0)[:-1].argmin(axis=1)
    return errors[np.arange(1, len(errors)), chosen]


def _p_value(gains: Floats) -> float:
    spread = float(standard_error(gains))
    return float(stdtr(len(gains) - 1, -gains.mean() / spread)) if spread > 0 else np.nan
