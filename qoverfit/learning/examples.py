"""The classic bias-variance results, on made-up data whose truth is known."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial import legendre
from sklearn import ensemble
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeRegressor

from qoverfit._arrays import Floats
from qoverfit.errors import unknown
from qoverfit.learning.curves import ComplexityCurve, complexity_curve
from qoverfit.learning.decomposition import decompose_known
from qoverfit.learning.descent import descend
from qoverfit.learning.findings import Findings
from qoverfit.learning.shortcuts import ridge_coefficients
from qoverfit.learning.shrinkage import empirical_bayes, optimal_shrinkage, shrunk_mean_error

_WAVE_NOISE = 0.6
_TREES = 20


@dataclass
class Polynomial(RegressorMixin, BaseEstimator):
    """Least squares on one input, in a Legendre basis: raw powers lose every digit by degree 20."""

    degree: int = 1

    def fit(self, X: Floats, y: Floats) -> Polynomial:
        self.range_ = X.min(), X.max()
        self.weights_ = ridge_coefficients(self.basis(X), y, np.zeros(1))[0]
        return self

    def predict(self, X: Floats) -> Floats:
        return self.basis(X) @ self.weights_

    def basis(self, X: Floats) -> Floats:
        low, high = self.range_
        return legendre.legvander((2 * X[:, 0] - low - high) / (high - low), self.degree)


def wave(X: Floats) -> Floats:
    return 1 - np.cos(X[:, 0]) + X[:, 0]


def wave_sample() -> tuple[Floats, Floats]:
    """200 training points, then 80 for validation."""
    stream = np.random.RandomState(10)
    angles = [np.sort(np.radians(stream.uniform(0, 400, count))) for count in (200, 80)]
    X = np.concatenate(angles)[:, None]
    return X, wave(X) + stream.normal(0, _WAVE_NOISE, len(X))


def polynomial(workers: int | None = None) -> Findings:
    X, degrees = wave_sample()[0], [1, 2, 3, 5, 9, 14, 19]
    curve, parts = _on_the_wave(Polynomial(), "degree", range(1, 40), degrees, workers)

    def exact_variance(degree: int) -> float:
        """Each forecast is a weighted sum of the targets, so its variance is σ² Σ weight²."""
        fitted = Polynomial(degree).fit(X[:200], wave(X[:200]))
        weights = fitted.basis(X[200:]) @ np.linalg.pinv(fitted.basis(X[:200]))
        return _WAVE_NOISE**2 * float((weights**2).sum(axis=1).mean())

    parts["exact_variance"] = [exact_variance(degree) for degree in degrees]
    errors = curve.validation_mse
    summary = (
        "Training error falls with every degree, but validation error is least at degree "
        f"{curve.best} ({errors.min():.3f}) and reaches {errors[-1]:.1f} at degree 39."
    )
    title = "Polynomials of degree 1 to 39"
    return Findings(title, (summary,), curve, inputs=X[200:, 0], decomposition=parts)


def knn(workers: int | None = None) -> Findings:
    X, counts = wave_sample()[0], [1, 2, 3, 5, 10, 20, 30, 50, 100]
    curve, parts = _on_the_wave(KNeighborsRegressor(), "n_neighbors", counts, counts, workers)
    parts["exact_variance"] = _WAVE_NOISE**2 / np.array(counts)
    summary = (
        "The mean of m neighbours has variance σ²/m, while its bias grows as they reach further "
        f"away. Validation error is least with {curve.best}."
    )
    return Findings("Nearest neighbours", (summary,), curve, inputs=X[200:, 0], decomposition=parts)


def shrinkage(workers: int | None = None) -> Findings:
    mean, deviation, count, samples = 0.05, 0.2, 10, 1000
    generator = np.random.default_rng(0)
    y = generator.normal(mean, deviation, (samples, 10 * count))
    splits = [np.split(rows, [count]) for rows in np.arange(y.size).reshape(y.shape)]
    # Ridge on a constant input is the mean times count / (count + alpha).
    factors, ones = np.arange(1, 11) / 10, np.ones((y.size, 1))
    ridge, path = Ridge(fit_intercept=False), ("alpha", count / factors - count)
    curve = complexity_curve(ridge, ones, y.ravel(), *path, cv=splits, workers=1)
    curve = replace(curve, parameter="factor", values=factors.tolist())
    known = (ones[:count], ones[:1], lambda X: mean * X[:, 0], deviation)
    parts = decompose_known(ridge, *known, *path, repeats=4 * samples, workers=1)
    parts.index = curve.table.index
    parts["exact_total"] = deviation**2 + shrunk_mean_error(factors, mean, deviation, count)
    best = optimal_shrinkage(mean, deviation, count)
    truths = generator.normal(mean, mean, samples)
    estimates = generator.normal(truths, np.sqrt(best.mse_unshrunk))
    bayes = empirical_bayes(estimates, best.mse_unshrunk)
    before, after = (np.mean((each - truths) ** 2) for each in (estimates, bayes.shrunk))
    summary = (
        f"The mean of {count} draws (true mean {mean}, deviation {deviation}) is best multiplied "
        f"by {best.factor:.3f}, which cuts its error from {best.mse_unshrunk:.4f} to "
        f"{best.mse_shrunk:.4f}.",
        f"That factor needs the truth. Given {samples:,} such means that truly differ, empirical "
        f"Bayes finds a weight of {bayes.weight:.3f} from their spread alone, and cuts their "
        f"error from {before:.4f} to {after:.4f}.",
    )
    return Findings("Shrinking a mean", summary, curve=curve, decomposition=parts)


def ensembles(workers: int | None = None) -> Findings:
    deep, pruned = DecisionTreeRegressor(), DecisionTreeRegressor(ccp_alpha=0.4)
    members = [("tree", pruned), ("ridge", Ridge()), ("knn", KNeighborsRegressor(10))]
    models = {
        "deep tree": deep,
        "pruning": pruned,
        "bagging": ensemble.RandomForestRegressor(_TREES, max_features=1.0),
        "forest": ensemble.RandomForestRegressor(_TREES, max_features=3),
        "boosting": ensemble.GradientBoostingRegressor(
            n_estimators=40, max_depth=2, learning_rate=0.3
        ),
        "stacking": ensemble.StackingRegressor(members, Ridge(), cv=3),
    }
    noise, generator = 3.0, np.random.default_rng(0)
    X = generator.uniform(size=(500, 8))
    y = _friedman(X) + generator.normal(0, noise, len(X))
    holder = Pipeline([("model", deep)])
    curve = complexity_curve(holder, X, y, "model", models.values(), cv=KFold(), workers=workers)
    known, sizes = (X[:300], X[300:], _friedman, noise), [1, 2, 5, 10, _TREES]
    refits: dict[str, Any] = {"repeats": 16, "workers": workers}
    growing = decompose_known(models["forest"], *known, "n_estimators", sizes, **refits)
    parts = pd.concat(
        growing.tail(1) if name == "forest" else decompose_known(model, *known, **refits)
        for name, model in models.items()
    ).set_axis(pd.Index(models, name="model"))
    # The two ends give s² and ρ, and the formula must then hit the sizes between.
    alone, together = growing["variance"].iloc[[0, -1]]
    correlation = (_TREES * together / alone - 1) / (_TREES - 1)
    growing["exact_variance"] = alone * (correlation + (1 - correlation) / np.array(sizes))
    variance, total = parts["variance"], parts["total"]
    summary = (
        f"A deep tree has variance {variance['deep tree']:.1f}. Pruning leaves "
        f"{variance['pruning']:.1f}, bagging {variance['bagging']:.1f} and a forest "
        f"{variance['forest']:.1f}. The least total error is {total.idxmin()}'s.",
        f"The mean of B trees has variance ρs² + (1 − ρ)s²/B. Here ρ is {correlation:.3f}, so no "
        f"number of trees brings it below {correlation * alone:.1f}.",
    )
    named = replace(curve, values=list(models))
    return Findings("Trees and ensembles", summary, named, decomposition=parts, members=growing)


def double_descent(workers: int | None = None) -> Findings:
    generator, samples = np.random.default_rng(0), []
    for _ in range(200):
        X = generator.standard_normal((240, 5))
        y = np.sin(X[:, 0]) + generator.normal(0, 0.3, len(X))
        samples.append((X[:40], y[:40], X[40:], y[40:]))
    counts = [2, 5, 10, 20, 30, 40, 50, 80, 150, 400, 2000]
    descent = descend(samples, counts, length_scale=2.0, workers=workers)
    errors = descent.table["validation_mse"]
    summary = (
        f"With 40 training rows and no penalty, the error peaks at {errors.idxmax()} features "
        f"({errors.max():.1f}), then falls to {errors.iloc[-1]:.2f} at 2,000. The best small model "
        f"has {errors.loc[:39].min():.2f}. A ridge penalty removes the peak.",
    )
    return Findings("Double descent", summary, descent=descent)


EXAMPLES: dict[str, Callable[[int | None], Findings]] = {
    "polynomial": polynomial,
    "knn": knn,
    "shrinkage": shrinkage,
    "ensembles": ensembles,
    "double-descent": double_descent,
}


def example(name: str, workers: int | None = None) -> Findings:
    if name not in EXAMPLES:
        raise unknown("example", name, EXAMPLES)
    return EXAMPLES[name](workers)


def _on_the_wave(
    estimator: Any, parameter: str, values: Any, decomposed: list[int], workers: int | None
) -> tuple[ComplexityCurve, pd.DataFrame]:
    X, y = wave_sample()
    split = np.split(np.arange(len(X)), [200])
    curve = complexity_curve(estimator, X, y, parameter, values, cv=[split], workers=workers)
    known = (X[:200], X[200:], wave, _WAVE_NOISE)
    return curve, decompose_known(estimator, *known, parameter, decomposed, repeats=500, workers=1)


def _friedman(X: Floats) -> Floats:
    """Friedman's first test function (1991), which ignores all but five inputs."""
    bend = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
    return bend + 10 * X[:, 3] + 5 * X[:, 4]
