"""The estimators for which one fit gives the forecasts at every value of a parameter."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model
from sklearn.base import clone
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.validation import validate_data

from qoverfit._arrays import Floats, Ints
from qoverfit._jit import kernel
from qoverfit.errors import InputError
from qoverfit.learning.fitting import Rows, take

#: From features to forecasts of shape (values, rows).
Predictor = Callable[[Any], Floats]

_WELL_CONDITIONED = 1e-7


def ridge_coefficients(X: Floats, y: Floats, penalties: Floats, cutoff: float = 0.0) -> Floats:
    """Minimise |y - Xb|² + penalty |b|² for each penalty; with 0, the b of least norm.

    Singular values under `cutoff` times the largest count as zero.
    """
    wide = X.shape[1] > len(X)
    squares, basis = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    if squares[0] + penalties.min() > max(_WELL_CONDITIONED, cutoff**2) * squares[-1]:
        solved = ((y if wide else y @ X) @ basis / (squares + penalties[:, None])) @ basis.T
        return solved @ X if wide else solved
    # Squaring X lost too many digits.
    left, sizes, right = np.linalg.svd(X, full_matrices=False)
    kept = sizes > sizes[0] * max(cutoff, max(X.shape) * np.finfo(float).eps)
    left, sizes, right = left[:, kept], sizes[kept], right[kept]
    return (y @ left * sizes / (sizes**2 + penalties[:, None])) @ right


def _linear(estimator: Any, penalties: list[float], X: Any, y: Floats, rows: Rows) -> Predictor:
    X, y = numbers(take(X, rows)), y[rows]
    centre, level = np.zeros(X.shape[1]), 0.0
    if estimator.fit_intercept:
        centre, level = np.ones(len(X)) @ X / len(X), y.mean()
    X, y = X - centre, y - level
    if isinstance(estimator, linear_model.ElasticNet):
        coefficients = _sparse_coefficients(estimator, X, y, penalties)
    else:
        cutoff = (
            0.0 if isinstance(estimator, linear_model.Ridge) else getattr(estimator, "tol", 0.0)
        )
        coefficients = ridge_coefficients(X, y, np.array(penalties, np.float64), cutoff)
    return lambda new: coefficients @ (numbers(new) - centre).T + level


def _sparse_coefficients(estimator: Any, X: Floats, y: Floats, penalties: list[float]) -> Floats:
    names = ("l1_ratio", "max_iter", "tol", "positive", "selection", "random_state")
    options = {name: getattr(estimator, name) for name in names}
    if len(X) > X.shape[1]:
        options |= {"precompute": X.T @ X, "Xy": y @ X}
    X = np.asfortranarray(X)
    # No warm starts, with which a penalty's answer would depend on the rest of the grid.
    fits = (
        linear_model.enet_path(X, y, alphas=[penalty], check_input=False, **options)
        for penalty in penalties
    )
    return np.array([fit[1][:, 0] for fit in fits])


def _neighbours(estimator: Any, counts: list[int], X: Any, y: Floats, rows: Rows) -> Predictor:
    y = y[rows]
    if max(counts) > len(y):
        raise ValueError(f"n_neighbors={max(counts)} is more than the {len(y):,} training rows.")
    fitted = clone(estimator).set_params(n_neighbors=max(counts)).fit(take(X, rows), y)
    sizes = np.array(counts)

    def predict(new: Any) -> Floats:
        nearest = y[fitted.kneighbors(new, return_distance=False)]
        return (nearest.cumsum(axis=1)[:, sizes - 1] / sizes).T

    return predict


def _stages(estimator: Any, counts: list[int], X: Any, y: Floats, rows: Rows) -> Predictor:
    parameter = str(_SHORTCUTS[type(estimator)].parameter)
    fitted = clone(estimator).set_params(**{parameter: max(counts)}).fit(take(X, rows), y[rows])

    def predict(new: Any) -> Floats:
        if hasattr(fitted, "classes_"):
            stages = (shares @ fitted.classes_ for shares in fitted.staged_predict_proba(new))
        else:
            stages = fitted.staged_predict(new)
        forecasts = np.empty((len(counts), len(new)))
        for count, stage in enumerate(stages, start=1):
            forecasts[np.greater_equal(counts, count)] = stage  # boosting may have stopped early
        return forecasts

    return predict


def _members(estimator: Any, counts: list[int], X: Any, y: Floats, rows: Rows) -> Predictor:
    """A smaller ensemble is the start of a larger one, as members take their seeds in turn."""
    fitted = clone(estimator).set_params(n_estimators=max(counts)).fit(take(X, rows), y[rows])

    def predict(new: Any) -> Floats:
        total, means, forecasts = np.zeros(len(new)), {}, _member_forecasts(fitted, new)
        for done, count in pairwise([0, *sorted(set(counts))]):
            total = sum(islice(forecasts, count - done), total)
            means[count] = total / count
        return np.array([means[count] for count in counts])

    return predict


def _member_forecasts(fitted: Any, new: Any) -> Iterator[Floats]:
    if isinstance(fitted, ensemble.BaggingRegressor):
        pairs = zip(fitted.estimators_, fitted.estimators_features_, strict=True)
        return (member.predict(np.asarray(new)[:, seen]) for member, seen in pairs)
    rows = validate_data(fitted, new, reset=False, dtype=np.float32, ensure_all_finite="allow-nan")
    return (member.tree_.predict(rows).reshape(-1) for member in fitted.estimators_)


def _pruned(estimator: Any, penalties: list[float], X: Any, y: Floats, rows: Rows) -> Predictor:
    weights = None
    any_size = estimator.min_samples_leaf == 1 and estimator.min_samples_split == 2
    if any_size and isinstance(rows, np.ndarray):  # a weight does the work of a repeated row
        rows, weights = np.unique(rows, return_counts=True)
    fitted = copy(estimator)  # a tree has no parts to share, and clone takes a millisecond
    fitted.ccp_alpha = 0.0
    fitted.fit(take(X, rows), y[rows], weights)
    tree = fitted.tree_
    errors = tree.impurity * tree.weighted_n_node_samples / tree.weighted_n_node_samples[0]
    children = np.array([tree.children_left, tree.children_right], np.int64)
    values = tree.value[:, 0, 0].copy()
    by_node = np.array([_prune(children, errors, values, float(each)) for each in penalties])
    return lambda new: by_node[:, fitted.apply(new)]


@kernel()
def _prune(children: Ints, errors: Floats, values: Floats, penalty: float) -> Floats:
    """Each node's forecast in the subtree of least error + penalty × leaves."""
    costs, values = errors + penalty, values.copy()
    cut = np.zeros(len(errors), np.bool_)
    for node in range(len(errors) - 1, -1, -1):  # children come after their parent
        if children[0, node] >= 0:
            split = costs[children[0, node]] + costs[children[1, node]]
            cut[node] = penalty > 0 and costs[node] <= split
            costs[node] = min(costs[node], split)
    for node in range(len(errors)):
        if cut[node] and children[0, node] >= 0:
            for child in children[:, node]:
                values[child], cut[child] = values[node], True
    return values


def numbers(X: Any) -> Floats:
    values = np.asarray(X, np.float64)
    if not np.isfinite(values).all():
        raise InputError("The features hold NaN or infinity. Drop those rows, or impute them.")
    return values


def _is_penalty(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and bool(0 <= value < np.inf)


def _is_count(value: Any) -> bool:
    return isinstance(value, int | np.integer) and bool(value >= 1)


@dataclass(frozen=True)
class Shortcut:
    parameter: str | None
    fit: Callable[[Any, list[Any], Any, Floats, Rows], Predictor]
    takes: Callable[[Any], bool]
    suits: Callable[[Any], bool] = lambda estimator: True


_SHORTCUTS: dict[type, Shortcut] = {
    linear_model.LinearRegression: Shortcut(
        None, _linear, _is_penalty, lambda linear: not linear.positive
    ),
    linear_model.Ridge: Shortcut(
        "alpha",
        _linear,
        _is_penalty,
        lambda ridge: not ridge.positive and ridge.solver in ("auto", "cholesky", "svd"),
    ),
    linear_model.Lasso: Shortcut("alpha", _linear, _is_penalty),
    linear_model.ElasticNet: Shortcut(
        "alpha", _linear, _is_penalty, lambda net: _is_penalty(net.l1_ratio) and net.l1_ratio <= 1
    ),
    KNeighborsRegressor: Shortcut(
        "n_neighbors", _neighbours, _is_count, lambda knn: knn.weights == "uniform"
    ),
    DecisionTreeRegressor: Shortcut("ccp_alpha", _pruned, _is_penalty),
    ensemble.BaggingRegressor: Shortcut("n_estimators", _members, _is_count),
    ensemble.RandomForestRegressor: Shortcut("n_estimators", _members, _is_count),
    ensemble.ExtraTreesRegressor: Shortcut("n_estimators", _members, _is_count),
    ensemble.GradientBoostingRegressor: Shortcut("n_estimators", _stages, _is_count),
    ensemble.GradientBoostingClassifier: Shortcut("n_estimators", _stages, _is_count),
    ensemble.HistGradientBoostingRegressor: Shortcut("max_iter", _stages, _is_count),
    ensemble.HistGradientBoostingClassifier: Shortcut("max_iter", _stages, _is_count),
}


def shortcut_for(estimator: Any) -> Shortcut | None:
    shortcut = _SHORTCUTS.get(type(estimator))  # not a subclass, which may fit differently
    return shortcut if shortcut and shortcut.suits(estimator) else None
