"""How much better a model fits the rows it was trained on than those that followed."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from qoverfit._arrays import Floats
from qoverfit.engine.bars import Bars
from qoverfit.engine.history import History
from qoverfit.errors import InputError
from qoverfit.learning.fitting import block_means, in_parallel, standard_error
from qoverfit.learning.models import Model
from qoverfit.learning.walking import forecast_fold, labels, signed, target_of
from qoverfit.market.market import Market

_UPPER = 0.95  # of a 90% interval
_EXACT = 1e-12


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """Forecast errors over the walk-forward fits, each weighted by the rows that it forecast.

    Attributes
    ----------
    ratio, ratio_range : `mse_out / mse_in`, and its 90% interval. It diagnoses and must not
        choose: a model that learns nothing has a ratio near 1.
    r2_in, r2_out : the share of the error of forecasting zero that the model removes.
    reason : why the ratio or its interval is undefined, if it is.
    folds : the same for each fit, with the `start` and `end` of the bars that it forecast.
    """

    market: str
    target: str
    mse_in: float
    mse_out: float
    ratio: float
    ratio_range: tuple[float, float]
    r2_in: float
    r2_out: float
    reason: str | None
    folds: pd.DataFrame = field(compare=False)


def diagnose(
    model: Model, market: Market, parameters: Mapping[str, Any], workers: int | None = None
) -> Diagnostics:
    """The errors of `model` with one trial's `parameters`."""
    rule = model.function
    data = rule.dataset(Bars(History.of(market)), parameters.get("horizon", rule.horizon))
    estimator, overlap = rule.configured(parameters), data.overlap
    targets, stamps = signed(estimator, labels(estimator, data)), market.frame.index[data.bars]

    def score(fold: tuple[slice, slice]) -> dict[str, Any]:
        train, test = fold[0], slice(fold[1].start, min(fold[1].stop, len(targets)))
        forecasts = forecast_fold(estimator, data, (train, test), in_sample=True)[0]
        errors = (forecasts - targets[train.start : test.stop]) ** 2
        seen, unseen = errors[: train.stop - train.start], errors[test.start - train.start :]
        low, high = _fold_range(seen, unseen, overlap)
        return {
            "start": stamps[test.start],
            "end": stamps[test.stop - 1],
            "train_rows": len(seen),
            "test_rows": len(unseen),
            "mse_in": seen.mean(),
            "mse_out": unseen.mean(),
            "zero_in": np.mean(targets[train] ** 2),
            "zero_out": np.mean(targets[test] ** 2),
            "ratio": _ratio(unseen.mean(), seen.mean()),
            "ratio_low": low,
            "ratio_high": high,
        }

    scorable = [fold for fold in rule.schedule.folds(data) if fold[1].start < len(targets)]
    if not scorable:
        raise InputError("No forecast's horizon has passed yet. Give more prices.")
    folds = pd.DataFrame(in_parallel(score, scorable[::-1], workers)[::-1])
    weights = folds["test_rows"] / folds["test_rows"].sum()
    mse_in, mse_out, zero_in, zero_out = (
        float(weights @ folds[name]) for name in ("mse_in", "mse_out", "zero_in", "zero_out")
    )
    ratio = _ratio(mse_out, mse_in)
    # The delta method for a ratio of sums, across folds.
    shares = len(folds) * weights * (folds["mse_out"] - ratio * folds["mse_in"])
    error = _ratio(float(standard_error(shares.to_numpy())), mse_out)
    reason = None
    if np.isnan(ratio):
        reason = "The model fits its training rows exactly, so the ratio has no finite value."
    elif len(folds) < 2:
        reason = "One fit is too few for an interval."
    folds["r2_out"] = 1 - folds["mse_out"] / folds["zero_out"]
    return Diagnostics(
        market=market.name,
        target=target_of(estimator),
        mse_in=mse_in,
        mse_out=mse_out,
        ratio=ratio,
        ratio_range=_around(ratio, error, len(folds)),
        r2_in=1 - _ratio(mse_in, zero_in),
        r2_out=1 - _ratio(mse_out, zero_out),
        reason=reason,
        folds=folds.drop(columns=["zero_in", "zero_out"]),
    )


def _fold_range(seen: Floats, unseen: Floats, overlap: int) -> tuple[float, float]:
    blocks = [block_means(errors, overlap) for errors in (seen, unseen)]
    relative = [_ratio(float(standard_error(means)), means.mean()) for means in blocks]
    return _around(_ratio(unseen.mean(), seen.mean()), math.hypot(*relative), min(map(len, blocks)))


def _around(ratio: float, relative_error: float, samples: int) -> tuple[float, float]:
    reach = np.exp(stdtrit(max(samples - 1, 1), _UPPER) * relative_error)
    return float(ratio / reach), float(ratio * reach)


def _ratio(above: float, below: float) -> float:
    return above / below if below > _EXACT else np.nan
