"""Fit an estimator at many values of one parameter, from a single fit where the model allows.

A value's forecasts are those of the estimator fitted at that value alone, up to rounding and the
order of exact ties.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.pipeline import Pipeline

from qoverfit._arrays import Floats
from qoverfit.engine.rules import explain
from qoverfit.errors import InputError
from qoverfit.learning.fitting import ALL, Rows, forecast, kind_of, take
from qoverfit.learning.shortcuts import Predictor, shortcut_for


def fit_path(
    estimator: Any,
    X: Any,
    y: Floats,
    rows: Rows = ALL,
    parameter: str | None = None,
    values: Sequence[Any] = (None,),
) -> Predictor:
    """Fit on `rows` at each of the `values` of `parameter`, or as it stands if none is named."""
    with refusing(estimator):
        predict = _fit(estimator, parameter, list(values), X, y, rows)

    def forecasts(new: Any) -> Floats:
        with refusing(estimator):
            answer = predict(new)
        if not np.isfinite(answer).all():
            raise InputError(f"{kind_of(estimator)} forecast NaN or infinity. Check its settings.")
        return answer

    return forecasts


@contextmanager
def refusing(estimator: Any) -> Iterator[None]:
    """Turn what an estimator says of its settings or its data into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"{kind_of(estimator)} raised {explain(error, None)}") from error


def shared_parameter(estimator: Any) -> str | None:
    """The parameter whose values can all be served by one fit, if there is one."""
    if isinstance(estimator, Pipeline):
        step, inner = estimator.steps[-1]
    elif type(estimator) is ensemble.StackingRegressor:
        step, inner = "final_estimator", estimator.final_estimator
    else:
        shortcut = shortcut_for(estimator)
        return shortcut.parameter if shortcut else None
    parameter = shared_parameter(inner)
    return f"{step}__{parameter}" if parameter else None


def batches(estimator: Any, parameter: str | None, values: Sequence[Any]) -> list[Sequence[Any]]:
    """The `values` in order, grouped into as many fits as they need."""
    return [values] if parameter == shared_parameter(estimator) else [[each] for each in values]


def _fit(
    estimator: Any, parameter: str | None, values: list[Any], X: Any, y: Floats, rows: Rows
) -> Predictor:
    step, _, inner = (parameter or "").partition("__")
    if isinstance(estimator, Pipeline) and (
        parameter is None or (inner and step == estimator.steps[-1][0])
    ):
        return _pipeline(estimator, inner or None, values, X, y, rows)
    if type(estimator) is ensemble.StackingRegressor and step == "final_estimator" and inner:
        return _stack(estimator, inner, values, X, y, rows)
    shortcut = shortcut_for(estimator)
    if shortcut and parameter in (None, shortcut.parameter):
        own = values if parameter else [getattr(estimator, shortcut.parameter or "", 0.0)]
        if all(map(shortcut.takes, own)):  # if not, scikit-learn has the better words for why
            return shortcut.fit(estimator, own, X, y, rows)
    if parameter is None:
        fitted = clone(estimator).fit(take(X, rows), y[rows])
        return lambda new: forecast(fitted, new)[None]
    variant = clone(estimator)  # each fit takes its own copy of this
    each = [_fit(variant.set_params(**{parameter: x}), None, [None], X, y, rows) for x in values]
    return lambda new: np.vstack([predict(new) for predict in each])


def _pipeline(
    pipeline: Pipeline, parameter: str | None, values: list[Any], X: Any, y: Floats, rows: Rows
) -> Predictor:
    last = pipeline.steps[-1][1]
    if all(step in (None, "passthrough") for _, step in pipeline.steps[:-1]):
        return _fit(last, parameter, values, X, y, rows)
    prepare = clone(Pipeline(pipeline.steps[:-1]))
    predict = _fit(
        last, parameter, values, _dense(prepare.fit_transform(take(X, rows), y[rows])), y[rows], ALL
    )
    steps = [step for _, step in prepare.steps if step not in (None, "passthrough")]

    def transformed(new: Any) -> Floats:
        for step in steps:  # not prepare.transform, which takes a stateless last step for unfitted
            new = step.transform(new)
        return predict(_dense(new))

    return transformed


class _Recorder(RegressorMixin, BaseEstimator):
    """Stands in for a stack's combiner, to keep the out-of-fold forecasts that it is given."""

    def fit(self, X: Floats, y: Floats) -> _Recorder:
        self.forecasts_ = X
        return self


def _stack(
    stack: Any, parameter: str, values: list[Any], X: Any, y: Floats, rows: Rows
) -> Predictor:
    fitted = clone(stack).set_params(final_estimator=_Recorder()).fit(take(X, rows), y[rows])
    out_of_fold = fitted.final_estimator_.forecasts_
    combine = _fit(stack.final_estimator, parameter, values, out_of_fold, y[rows], ALL)
    return lambda new: combine(fitted.transform(new))


def _dense(X: Any) -> Any:
    return X.toarray() if hasattr(X, "toarray") else X
