"""The bundled models. Listing them does not import scikit-learn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from qoverfit.errors import unknown

if TYPE_CHECKING:
    from qoverfit.learning.models import Model


class Entry(NamedTuple):
    """`parameter` sets the complexity: a search tries `tried`, and a curve traces `traced`."""

    description: str
    parameter: str
    tried: Sequence[float]
    traced: Sequence[float]
    refit: float = 0.25
    window: int | None = None


_RIDGE = [1, 10, 100, 1_000, 10_000, 100_000]
_SPARSE = [0.001, 0.003, 0.01, 0.03, 0.1]
_SELDOM = 0.5  # for the models that are dear to fit
_RECENT = 4_000  # for neighbours, whose cost grows with the square of the rows

MODELS = {
    "ridge": Entry("Linear, with every weight shrunk.", "alpha", [1, *_RIDGE[2:]], _RIDGE),
    "lasso": Entry("Linear, with weak features dropped.", "alpha", _SPARSE, [*_SPARSE, 0.3]),
    "elastic_net": Entry("Halfway between ridge and lasso.", "alpha", _SPARSE, [*_SPARSE, 0.3]),
    "knn": Entry(
        "The mean outcome of the most similar bars.",
        "n_neighbors",
        [5, 20, 50, 100, 200],
        [1, 2, 5, 10, 20, 50, 100, 200],
        _SELDOM,
        _RECENT,
    ),
    "tree": Entry(
        "One pruned decision tree.",
        "ccp_alpha",
        [0.0003, 0.001, 0.003, 0.01],
        [0, 0.0003, *_SPARSE],
    ),
    "bagging": Entry(
        "The mean of trees fitted to resamples.", "max_depth", [2, 4, 8], [1, 2, 4, 8, 16], _SELDOM
    ),
    "forest": Entry(
        "A random forest.", "min_samples_leaf", [1, 20, 100], [1, 5, 20, 100, 400], _SELDOM
    ),
    "boosting": Entry(
        "Small trees, each fitted to the errors so far.",
        "max_iter",
        [5, 20, 50, 100],
        [1, 2, 5, 10, 20, 50, 100],
        _SELDOM,
    ),
    "stacking": Entry(
        "Ridge, neighbours and a tree, combined on purged folds.",
        "final_estimator__alpha",
        [0.1, 10, 100, 1_000],
        [0.1, *_RIDGE[:-1]],
        _SELDOM,
        _RECENT,
    ),
}

NAMES = {name: entry.description for name, entry in MODELS.items()}


@cache
def bundled_model(name: str) -> Model:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from qoverfit.learning.features import default_values
    from qoverfit.learning.models import model

    entry, scaled = MODELS[name], make_pipeline(StandardScaler(), _estimators()[name])
    grid = {entry.parameter: entry.tried, "threshold": [0.0, 0.05, 0.1]}
    made = model(
        scaled, default_values, grid=grid, refit=entry.refit, window=entry.window, name=name
    )
    return replace(made, origin=name)


def _estimators() -> dict[str, Any]:
    from sklearn.ensemble import (
        HistGradientBoostingRegressor,
        RandomForestRegressor,
        StackingRegressor,
    )
    from sklearn.linear_model import ElasticNet, Lasso, Ridge
    from sklearn.neighbors import KNeighborsRegressor
    from sklearn.tree import DecisionTreeRegressor

    single = {
        "ridge": Ridge(1_000),
        "knn": KNeighborsRegressor(50, algorithm="brute"),
        "tree": DecisionTreeRegressor(min_samples_leaf=20, ccp_alpha=0.001),
    }
    return single | {
        "lasso": Lasso(0.01, max_iter=10_000),
        "elastic_net": ElasticNet(0.01, max_iter=10_000),
        # Neighbouring rows share most of their target, so a third of them tells nearly as much.
        "bagging": RandomForestRegressor(20, max_features=1.0, max_depth=4, max_samples=1 / 3),
        "forest": RandomForestRegressor(25, max_features=2),
        # Early stopping would validate on shuffled rows, which overlap the training ones.
        "boosting": HistGradientBoostingRegressor(
            max_depth=3, learning_rate=0.05, early_stopping=False
        ),
        "stacking": StackingRegressor(list(single.items()), Ridge(10), cv=3),
    }
