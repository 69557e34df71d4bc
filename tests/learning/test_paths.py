"""One fit that serves many values must agree with scikit-learn fitted at each."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard
from sklearn import ensemble
from sklearn.base import clone
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from qoverfit import InputError
from qoverfit.learning.paths import fit_path, shared_parameter
from qoverfit.learning.shortcuts import ridge_coefficients
from tests.reference import reference

GENERATOR = np.random.default_rng(0)
X, NEW = GENERATOR.normal(1, 2, (2, 150, 4))
Y = np.sin(X[:, 0]) + 0.3 * X[:, 1] + GENERATOR.normal(0, 0.5, len(X))
STACK = [("ridge", Ridge()), ("knn", KNeighborsRegressor())]
SEEDED = {"random_state": 1}

SHARED = [
    (Ridge(), "alpha", [0, 0.1, 100]),
    (Ridge(fit_intercept=False), "alpha", [0.1, 100]),
    (Lasso(tol=1e-12), "alpha", [0.3, 0.01]),
    (ElasticNet(l1_ratio=0.3, tol=1e-12), "alpha", [0.01, 0.3]),
    (KNeighborsRegressor(), "n_neighbors", [20, 1, 5]),
    (DecisionTreeRegressor(**SEEDED), "ccp_alpha", [0, 0.003, 0.03, 10]),
    (ensemble.RandomForestRegressor(max_features=2, **SEEDED), "n_estimators", [4, 1]),
    (ensemble.ExtraTreesRegressor(**SEEDED), "n_estimators", [1, 4]),
    (ensemble.BaggingRegressor(max_features=3, **SEEDED), "n_estimators", [1, 4]),
    (ensemble.GradientBoostingRegressor(**SEEDED), "n_estimators", [1, 6]),
    (ensemble.HistGradientBoostingRegressor(), "max_iter", [6, 1]),
    (ensemble.GradientBoostingClassifier(**SEEDED), "n_estimators", [1, 6]),
    (ensemble.HistGradientBoostingClassifier(), "max_iter", [1, 6]),
    (ensemble.StackingRegressor(STACK, Ridge(), cv=2), "final_estimator__alpha", [1, 100]),
    (make_pipeline(StandardScaler(), Ridge()), "ridge__alpha", [1, 100]),
]
SEPARATE = [
    (LinearRegression(), "fit_intercept", [True, False]),
    (Ridge(positive=True), "alpha", [1, 100]),
    (KNeighborsRegressor(weights="distance"), "n_neighbors", [2, 9]),
    (ensemble.RandomForestRegressor(3, **SEEDED), "max_depth", [1, 3]),
    (LogisticRegression(), "C", [0.01, 1]),
    (make_pipeline(StandardScaler(), Ridge(100)), "standardscaler__with_std", [True, False]),
]


@pytest.mark.parametrize(("estimator", "parameter", "values"), SHARED + SEPARATE, ids=str)
def test_a_path_equals_a_fit_at_each_value(estimator, parameter, values):
    classifies = hasattr(estimator, "predict_proba")
    y, rows = 1.0 * (Y > 0.5) if classifies else Y, slice(10, 140)
    path = fit_path(estimator, X, y, rows, parameter, values)(NEW)
    for value, forecasts in zip(values, path, strict=True):
        fitted = clone(estimator).set_params(**{parameter: value}).fit(X[rows], y[rows])
        expected = fitted.predict_proba(NEW)[:, 1] if classifies else fitted.predict(NEW)
        np.testing.assert_allclose(forecasts, expected, atol=1e-8)
    assert (shared_parameter(estimator) == parameter) == ((estimator, parameter, values) in SHARED)


def test_a_tree_on_repeated_rows_fits_as_if_they_were_copied():
    rows, tree = GENERATOR.integers(len(X), size=len(X)), DecisionTreeRegressor(max_depth=3)
    expected = clone(tree).fit(X[rows], Y[rows]).predict(X[rows])
    np.testing.assert_allclose(fit_path(tree, X, Y, rows)(X[rows])[0], expected)
    assert not hasattr(tree, "tree_")


def test_a_forest_takes_labelled_columns_and_missing_values():
    frame = pd.DataFrame(X, columns=list("abcd")).mask(X > 4)
    forest = ensemble.RandomForestRegressor(3, **SEEDED)
    expected = clone(forest).fit(frame, Y).predict(frame)
    np.testing.assert_allclose(fit_path(forest, frame, Y)(frame)[0], expected)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(2, 12), st.integers(1, 12), st.booleans(), st.sampled_from([0, 1e-3, 5]))
def test_ridge_is_least_squares_on_padded_rows(rows, columns, repeated, penalty):
    generator = np.random.default_rng([rows, columns])
    inputs, y = generator.normal(size=(rows, columns)), generator.normal(size=rows)
    if repeated:
        inputs[:, -1] = inputs[:, 0]
    padded = np.vstack([inputs, np.sqrt(penalty) * np.eye(columns)])
    expected = np.linalg.lstsq(padded, np.append(y, np.zeros(columns)))[0]
    found = ridge_coefficients(inputs, y, np.array([penalty]))[0]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_penalties_match_their_closed_forms():
    inputs, expected, close = reference("penalised_regression")
    design, penalty = 1.0 * hadamard(8)[:, 1:4], inputs["lam"]
    for name, estimator in (
        ("ridge", Ridge(8 * penalty)),
        ("lasso", Lasso(penalty)),
        ("elastic_net", ElasticNet(penalty, l1_ratio=inputs["elastic_net_mix"])),
    ):
        predict = fit_path(estimator, design, design @ [1, -0.3, 0.05])
        assert predict(np.eye(3))[0] == close(expected[name])


def test_the_least_norm_fit_has_the_risk_of_the_closed_form():
    inputs, expected, close = reference("ridgeless_risk")
    generator, risks = np.random.default_rng(0), []
    for columns in inputs["p"]:
        truth, errors = np.full(columns, columns**-0.5), []
        for _ in range(300):
            design = generator.standard_normal((inputs["n"], columns))
            y = design @ truth + generator.normal(0, inputs["sigma"], inputs["n"])
            errors.append(np.sum((ridge_coefficients(design, y, np.zeros(1)) - truth) ** 2))
        risks.append(np.mean(errors))
    assert risks == close(expected["excess_risk"])


@pytest.mark.parametrize(
    ("estimator", "parameter", "value", "message"),
    [
        (Ridge(), "alpha", -1, "'alpha' parameter of Ridge"),
        (KNeighborsRegressor(), "n_neighbors", 151, "more than the 150 training rows"),
        (KNeighborsRegressor(weights="distance"), "n_neighbors", 151, "n_neighbors = 151"),
    ],
)
def test_bad_settings_are_named(estimator, parameter, value, message):
    with pytest.raises(InputError, match=message):
        fit_path(estimator, X, Y, slice(None), parameter, [value])(NEW)
