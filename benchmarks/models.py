"""Complexity curves beside scikit-learn's, and bias and variance beside mlxtend's.

Run with `python -m benchmarks.models`. Both sides get the same rows, folds and values, and
scikit-learn is timed at the quicker of one process and every core.
"""

from functools import partial

import numpy as np
from mlxtend.evaluate import bias_variance_decomp
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, validation_curve
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from benchmarks.timing import best_time, race, show
from qoverfit import ml
from qoverfit.engine.bars import Bars
from qoverfit.engine.history import History
from qoverfit.learning.catalogue import MODELS, bundled_model
from qoverfit.learning.features import dataset, default_values
from qoverfit.learning.fitting import full_name
from qoverfit.learning.walking import purge_inner_folds
from qoverfit.market.prices import read_market

SCORING = "neg_mean_squared_error"


def rows():
    data = dataset(Bars(History.of(read_market("nasdaq"))), default_values, 5)
    return data.X[: len(data.y)], data.y


def scikit_learn(estimator, X, y, parameter, values, cv, n_jobs):
    options = {"cv": cv, "scoring": SCORING, "n_jobs": n_jobs}
    return validation_curve(estimator, X, y, param_name=parameter, param_range=values, **options)


def grid_search(estimator, X, y, parameter, values, cv, n_jobs):
    options = {"cv": cv, "scoring": SCORING, "n_jobs": n_jobs, "refit": False}
    return GridSearchCV(estimator, {parameter: values}, **options).fit(X, y)


def curve(work, peer, theirs, *problem):
    cv = ml.WalkForward(5, purge=6)
    ours = best_time(partial(ml.complexity_curve, *problem, cv=cv), 3)
    show(work, ours, peer, min(best_time(partial(theirs, *problem, cv, n), 3) for n in (1, -1)))


def curves(X, y):
    path = (Ridge(), X, y, "alpha", np.geomspace(0.01, 1e6, 30).tolist())
    curve("ridge path, 30 penalties", "GridSearchCV", grid_search, *path)
    for name, entry in MODELS.items():
        estimator = purge_inner_folds(bundled_model(name).function.configured({}), 6)
        problem = (estimator, X, y, full_name(estimator, entry.parameter), entry.traced)
        curve(f"{name}, {len(entry.traced)} values", "validation_curve", scikit_learn, *problem)


def decompositions(X, y):
    split = X[:3500], y[:3500], X[3500:], y[3500:]
    for estimator, repeats in (
        (Ridge(), 200),
        (KNeighborsRegressor(20), 50),
        (DecisionTreeRegressor(max_depth=6), 100),
        (DecisionTreeRegressor(), 50),
    ):
        race(
            f"bias and variance, {estimator}"[:44],
            partial(ml.decompose, estimator, *split, block=1, repeats=repeats),
            "mlxtend",
            partial(bias_variance_decomp, clone(estimator), *split, "mse", repeats, 0),
            repeats=3,
        )


if __name__ == "__main__":
    curves(*rows())
    decompositions(*rows())
