"""Every view of a model's complexity, on one market's prices."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from qoverfit.engine.bars import Bars
from qoverfit.engine.grid import build_grid
from qoverfit.engine.guard import check
from qoverfit.engine.history import History
from qoverfit.errors import InputError, unknown
from qoverfit.learning.catalogue import MODELS
from qoverfit.learning.curves import complexity_curve, learning_curve
from qoverfit.learning.decomposition import decompose, measure_drift
from qoverfit.learning.descent import double_descent
from qoverfit.learning.findings import Findings
from qoverfit.learning.fitting import full_name, mean_squared, require_count, take
from qoverfit.learning.models import TRADING, Model
from qoverfit.learning.paths import shared_parameter
from qoverfit.learning.walking import forecast_fold, labels, purge_inner_folds, signed, target_of
from qoverfit.market.market import Market
from qoverfit.validation.splitters import CombinatorialPurgedCV, PurgedKFold, Splitter, WalkForward

#: The parts that refit many times use only this many of the latest rows.
_REFITTED_ROWS = 5_000
_EARLIER_SHARE = 0.7
#: Refits where one serves every value, and where each value needs its own.
_SHARED_REPEATS, _SEPARATE_REPEATS = 16, 8
_MOST_REPEATS = 10_000


def traced_grid(model: Model, market: Market, given: Mapping[str, Any] | None) -> dict[str, Any]:
    """The model's grid, led by the parameter to trace; the estimator's others keep one value.

    That parameter is the one given several values, or else the first of the model's own grid.
    """
    values = build_grid(model, market.clock, given).values
    own = [name for name in values if name not in TRADING]
    asked = [name for name in own if name in (given or ()) and len(values[name]) > 1]
    if len(asked) > 1:
        raise InputError(
            f"A curve traces one parameter, but {' and '.join(asked)} each have several values. "
            "Give all but one of them a single value."
        )
    parameter = next(iter(asked or [name for name in own if len(values[name]) > 1]), None)
    if parameter is None:
        raise InputError(
            f"No parameter of {model.name} has several values to trace. Give some, as in "
            "grid={'alpha': [1, 10, 100]} or --grid alpha=1,10,100."
        )
    if "horizon" in (given or ()) and len(values["horizon"]) > 1:
        raise InputError("Errors at different horizons cannot be compared. Give one horizon.")
    if not asked and model.origin in MODELS:
        values[parameter] = list(MODELS[model.origin].traced)
    for name in values.keys() & {*own, "horizon"} - {parameter}:
        if len(values[name]) > 1:
            values[name] = [model.arguments[name].default]
    return {parameter: values[parameter]} | values


def survey(
    model: Model,
    market: Market,
    grid: Mapping[str, Sequence[Any]],
    *,
    cv: str,
    folds: int,
    repeats: int | None,
    workers: int | None,
    seed: int,
) -> Findings:
    """Trace a `traced_grid`, then look more closely at the value that did best."""
    require_count(2, folds=folds, repeats=2 if repeats is None else repeats)
    if repeats and repeats > _MOST_REPEATS:
        raise InputError(f"repeats={repeats:,} is too many. Give at most {_MOST_REPEATS:,}.")
    (parameter, values), *others = grid.items()
    fixed = {name: each[0] for name, each in others}
    rule, history = model.function, History.of(market)
    if guarded := model.guarded:
        check(guarded, history, {})
    horizon = fixed.get("horizon", rule.horizon)
    data = rule.dataset(Bars(history), horizon)
    purge, rows = data.overlap, len(data.y)
    estimator = purge_inner_folds(rule.configured(fixed, seed), purge)
    # The walk's first fit refuses too few prices, and a step that reads ahead in its batch.
    traced = full_name(estimator, parameter)
    forecast_fold(estimator, data, rule.schedule.folds(data)[0], traced, values)
    X, y = take(data.X, slice(rows)), labels(estimator, data)
    shared: dict[str, Any] = {"workers": workers, "seed": seed}

    splitter = _splitter(cv, folds, rows, purge, rule.schedule.train)
    window = rule.schedule.window or rows
    splits = [(train[-window:], test) for train, test in splitter.split(X)]
    curve = complexity_curve(estimator, X, y, parameter, values, cv=splits, **shared)
    tests = [test for _, test in splits]
    no_opinion = y - 0.5 * is_classifier(estimator)
    best = purge_inner_folds(rule.configured(fixed | {parameter: curve.best}, seed), purge)

    first = max(rows - _REFITTED_ROWS, 0)
    cut = first + int(_EARLIER_SHARE * (rows - first))
    earlier, later = slice(first, max(cut - purge, first)), slice(cut, rows)
    eras = take(X, earlier), y[earlier], take(X, later), y[later]

    def learning() -> Any:
        walk = WalkForward(3, train=(rows - first) // 2, purge=purge)
        return learning_curve(best, take(X, slice(first, rows)), y[first:], cv=walk, **shared)

    def decomposition() -> pd.DataFrame:
        one_fit = traced == shared_parameter(estimator)
        shown = values if one_fit else [values[at] for at in sorted(curve.fits.values())]
        refits = repeats or (_SHARED_REPEATS if one_fit else _SEPARATE_REPEATS)
        block = max(5 * purge, 25)
        return decompose(estimator, *eras, parameter, shown, block=block, repeats=refits, **shared)

    parts: dict[str, Callable[[], Any]] = {
        "learning": learning,
        "decomposition": decomposition,
        "drift": lambda: measure_drift(best, *eras, purge=purge, **shared),
        "descent": lambda: double_descent(X, signed(estimator, y), purge=purge, **shared),
    }
    found, skipped = {}, {}
    for name, compute in parts.items():
        try:
            found[name] = compute()
        except InputError as reason:
            skipped[name] = str(reason)
    return Findings(
        f"The complexity of {model.name} on {market.name}",
        curve=curve,
        inputs=market.frame.index[data.bars[tests[-1]]],
        baseline="forecasting even odds" if is_classifier(estimator) else "forecasting zero",
        baseline_mse=float(np.mean([mean_squared(no_opinion[test]) for test in tests])),
        subtitle=f"{rows:,} rows, in {len(tests)} purged {cv} folds; the target is the "
        f"{target_of(estimator)} over the next {horizon}{' bars' * isinstance(horizon, int)}",
        skipped=skipped,
        **found,
    )


def _splitter(cv: str, folds: int, rows: int, purge: int, least: int) -> Splitter:
    first, embargo = max(rows // (folds + 1), least + purge), rows // 100
    splitters: dict[str, Callable[[], Splitter]] = {
        "walk-forward": lambda: WalkForward(folds, train=first, purge=purge),
        "k-fold": lambda: PurgedKFold(folds, purge=purge, embargo=embargo),
        "combinatorial": lambda: CombinatorialPurgedCV(folds, purge=purge, embargo=embargo),
    }
    if not isinstance(cv, str) or cv not in splitters:
        raise unknown("cv", cv, splitters)
    return splitters[cv]()
