"""A scikit-learn estimator as a strategy."""

from __future__ import annotations

import inspect
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from qoverfit._arrays import Floats
from qoverfit.engine.bars import Bars
from qoverfit.engine.rules import EXITS, Strategy
from qoverfit.errors import InputError, unknown
from qoverfit.learning.features import (
    Dataset,
    Features,
    dataset,
    default_features,
    default_values,
    feature_table,
)
from qoverfit.learning.fitting import (
    in_parallel,
    kind_of,
    parameter_names,
    require_estimator,
    seeded,
)
from qoverfit.learning.paths import shared_parameter
from qoverfit.learning.walking import Schedule, forecast_fold
from qoverfit.market.clock import Window

#: Grid parameters that are not the estimator's.
TRADING = ("threshold", "horizon", "side", *EXITS)


@dataclass(frozen=True, eq=False)
class Forecaster:
    """The rule of a model: long where the forecast is above `threshold`, short below minus that.

    Attributes
    ----------
    search : the values being tried, so that one fit can serve several trials.
    """

    estimator: Any
    features: Features
    horizon: Window
    schedule: Schedule
    search: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    def __call__(self, bars: Bars, threshold: float = 0.0, **parameters: Any) -> Floats:
        if not (isinstance(threshold, int | float) and threshold >= 0):
            raise InputError(f"threshold={threshold!r} must be a number, 0 or more.")
        forecasts = self.forecasts(bars, **parameters)
        return np.sign(forecasts) * (np.abs(forecasts) > threshold)

    def forecasts(self, bars: Bars, horizon: Window | None = None, **parameters: Any) -> Floats:
        """Each bar's walk-forward forecast: NaN before the first fit, 0 where a feature is NaN."""
        horizon = self.horizon if horizon is None else horizon
        name = next((name for name in parameters if self.names.get(name) == self._shared), None)
        value = parameters.pop(name) if name else None
        values = self.search.get(name or "", ())
        if value not in values:
            values = [value]

        def walk() -> Floats:
            data, estimator = self.dataset(bars, horizon), self.configured(parameters)
            folds = self.schedule.folds(data)
            path = (name and self._shared, values)
            parts = in_parallel(
                lambda fold: forecast_fold(estimator, data, fold, *path), folds[::-1], bars.workers
            )
            rows = data.bars[folds[0][1].start :]
            forecasts = np.zeros((len(values), len(bars)))
            forecasts[:, : rows[0]] = np.nan
            forecasts[:, rows] = np.hstack(parts[::-1])
            bars.ready = max(bars.ready, int(rows[0]))
            return forecasts

        key = (self, horizon, name, _token(values), _token(sorted(parameters.items())))
        return bars.remember(key, walk)[values.index(value)]

    def dataset(self, bars: Bars, horizon: Window) -> Dataset:
        key = (self.features, "dataset", horizon)
        return bars.remember(key, lambda: dataset(bars, self.features, horizon))

    def configured(self, parameters: Mapping[str, Any], seed: int = 0) -> Any:
        """An unfitted estimator with those of a trial's `parameters` that are its own."""
        own = {name: value for name, value in parameters.items() if name not in TRADING}
        for name in own.keys() - self.names.keys():
            raise unknown("parameter", name, self.names)
        full = {self.names[name]: value for name, value in own.items()}
        return seeded(clone(self.estimator).set_params(**full), seed)

    @cached_property
    def names(self) -> dict[str, str]:
        return parameter_names(self.estimator)

    @cached_property
    def _shared(self) -> str:
        return shared_parameter(self.estimator) or ""


@dataclass(frozen=True, eq=False)
class Model(Strategy):
    """A strategy made by `model`."""

    function: Forecaster = field(repr=False)

    @cached_property
    def arguments(self) -> dict[str, inspect.Parameter]:
        rule, own = self.function, self.function.estimator.get_params()
        defaults = {name: own[full] for name, full in rule.names.items() if name not in TRADING}
        defaults |= {"threshold": 0.0, "horizon": rule.horizon}
        return {
            name: inspect.Parameter("value", inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, default in defaults.items()
        }

    @property
    def summary(self) -> str:
        return f"{kind_of(self.function.estimator)}, refitted walking forward."

    @cached_property
    def source(self) -> str:
        rule = self.function
        parts = (rule.estimator, rule.features, rule.horizon, rule.schedule)
        return "\n".join(map(_spelled, parts))

    @property
    def guarded(self) -> Strategy | None:
        """The features: fits see only the past by construction, and cost too much to repeat."""
        features = self.function.features
        if features in (default_features, default_values):
            return None
        return Strategy(
            f"{self.name}'s features", lambda bars: np.asarray(feature_table(features(bars), bars))
        )

    def for_search(self, grid: Mapping[str, Sequence[Any]]) -> Model:
        return replace(self, function=replace(self.function, search=grid))


def model(
    estimator: Any,
    features: Features = default_features,
    horizon: Window = 5,
    grid: Mapping[str, Any] | None = None,
    *,
    train: int = 250,
    refit: float = 0.25,
    window: int | None = None,
    name: str | None = None,
) -> Model:
    """Make a scikit-learn regressor, classifier or Pipeline a strategy, refitted walking forward.

    A regressor forecasts the return from the next open over `horizon`, in units of recent
    volatility; a classifier's forecast is P(rise) - P(fall). A row is trained on only once its
    horizon has passed.

    Parameters
    ----------
    features : from `bars` to a DataFrame, dict or array with a row for each bar.
    grid : values of the estimator's parameters, of `threshold` (how strong a forecast must be to
        trade), of `horizon`, and of the engine's `hold`, `stop`, `target`, `trail` and `side`.
    train : the rows that the first fit waits for.
    refit : the rows between fits; under 1, as a share of the rows that the last fit had.
    window : train on only this many of the latest rows. By default, on all.
    """
    if not callable(features):
        raise InputError(
            f"features is a {type(features).__name__}. Give a function of bars, such as "
            "lambda bars: {'week': bars.change(5)}, so that it can be checked for look-ahead."
        )
    if not isinstance(grid, Mapping | None):
        raise InputError(f"The grid is {grid!r}. Give a dict such as {{'alpha': [1, 100]}}.")
    require_estimator(estimator)
    rule = Forecaster(clone(estimator), features, horizon, Schedule(train, refit, window))
    made = Model(name or kind_of(estimator), rule, dict(grid or {"threshold": [0.0]}))
    for parameter in made.grid.keys() - {*made.arguments, *TRADING}:
        raise unknown(f"parameter of {made.name}:", parameter, [*made.arguments, *EXITS, "side"])
    return made


def _token(value: Any) -> tuple[Any, ...]:
    """A key for a value. Types count: a forest's `max_features` of 1 is not that of 1.0."""
    if isinstance(value, Mapping):
        return _token(list(value.items()))
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(map(_token, value))
    return type(value), value if isinstance(value, Hashable) else id(value)


def _spelled(part: Any) -> str:
    """Text that changes with any setting or function inside `part`, and holds no address."""
    if inspect.isfunction(part):
        return Strategy("", part).source
    if isinstance(part, list | tuple):
        return f"[{', '.join(map(_spelled, part))}]"
    if hasattr(part, "get_params") and not isinstance(part, type):
        named = part.get_params(deep=False).items()
        inside = ", ".join(f"{name}={_spelled(value)}" for name, value in named)
        return f"{type(part).__name__}({inside})"
    return repr(part)
