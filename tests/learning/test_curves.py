import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score, validation_curve
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from qoverfit import InputError, ml
from qoverfit.learning.curves import ComplexityCurve
from qoverfit.learning.fitting import in_parallel

GENERATOR = np.random.default_rng(1)
X = GENERATOR.normal(size=(200, 12))
Y = X[:, 0] + GENERATOR.normal(0, 2, len(X))
ALPHAS = [0.1, 10, 100, 10_000]
SCORING = "neg_mean_squared_error"
SPLITTERS = [
    ml.PurgedKFold(4, purge=3, embargo=2),
    ml.CombinatorialPurgedCV(4, 2, purge=3),
    ml.WalkForward(3, purge=3),
    ml.WalkForward(train=80, test=50, anchored=False),
]


@pytest.mark.parametrize("cv", SPLITTERS, ids=str)
def test_the_splitters_serve_scikit_learn_and_the_curve_agrees_with_it(cv):
    pipeline, frame = make_pipeline(StandardScaler(), Ridge()), pd.DataFrame(X)
    curve = ml.complexity_curve(pipeline, frame, Y, "alpha", ALPHAS, cv=cv)
    train, validation = validation_curve(
        pipeline, X, Y, param_name="ridge__alpha", param_range=ALPHAS, cv=cv, scoring=SCORING
    )
    np.testing.assert_allclose(curve.train_folds, -train)
    np.testing.assert_allclose(curve.validation_folds, -validation)
    search = GridSearchCV(pipeline, {"ridge__alpha": ALPHAS}, cv=cv, scoring=SCORING).fit(X, Y)
    assert search.best_params_ == {"ridge__alpha": curve.best}
    scores = cross_val_score(search.best_estimator_, frame, Y, cv=cv, scoring=SCORING)
    assert -scores.mean() == pytest.approx(curve.validation_mse.min())


def test_threads_change_nothing():
    problem = (DecisionTreeRegressor(max_features=3), X, Y, "max_depth", [1, 3, None])
    one, three = (ml.complexity_curve(*problem, workers=workers) for workers in (1, 3))
    assert one.to_dict() == three.to_dict()


def test_estimators_given_as_values_are_seeded():
    holder, trees = Pipeline([("model", Ridge())]), [DecisionTreeRegressor(max_features=1)]
    first, again = (ml.complexity_curve(holder, X, Y, "model", trees) for _ in range(2))
    assert first.validation_mse == again.validation_mse


def test_fits_on_threads_pass_on_warnings_and_keep_the_users_filters():
    def fit(_):
        warnings.warn("did not converge", stacklevel=1)
        warnings.resetwarnings()

    with pytest.warns(UserWarning, match="did not converge"):  # noqa: PT031
        filters = list(warnings.filters)
        in_parallel(fit, [0], 2)
        assert warnings.filters == filters


def test_the_choices_worked_by_hand():
    # The best has mean 2 and standard error 1; "b" is within 3, and "a" is not.
    validation = np.array([[3.1, 3.1], [2.9, 2.9], [1.0, 3.0], [2.5, 2.5]])
    train = np.repeat([[4.0], [3.0], [2.0], [1.0]], 2, axis=1)
    curve = ComplexityCurve("p", list("abcd"), train, validation, np.zeros(1), np.zeros((4, 1)))
    assert (curve.best, curve.one_standard_error) == ("c", "b")
    assert curve.fits == {"too little": 0, "best": 2, "too much": 3}


def test_the_learning_curve_trains_on_the_latest_rows():
    split = (np.arange(150), np.arange(150, 200))
    curve = ml.learning_curve(Ridge(), X, Y, [20, 150], cv=[split])
    for at, length in enumerate(curve.values):
        rows = slice(150 - length, 150)
        errors = (Ridge().fit(X[rows], Y[rows]).predict(X) - Y) ** 2
        assert curve.train_mse[at] == pytest.approx(errors[rows].mean())
        assert curve.validation_mse[at] == pytest.approx(errors[150:].mean())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"estimator": Ridge}, "Give an instance"),
        ({"parameter": "alpah"}, "Did you mean 'alpha'"),
        ({"values": []}, "no values of alpha"),
        ({"values": 3}, "needs a list"),
        ({"y": Y[1:]}, "do not match"),
        ({"y": np.where(Y > 3, np.nan, Y)}, "The target in row"),
        ({"X": np.where(X > 2, np.nan, X)}, "hold NaN"),
        ({"cv": "five"}, "cv gave no"),
        ({"cv": [([0, 1], [900])]}, "among 200 rows"),
        ({"cv": []}, "at least one split"),
        ({"workers": 0}, "workers is 0"),
        ({"seed": -1}, "seed=-1"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_bad_input_is_named(change, message):
    problem = {"estimator": Ridge(), "X": X, "y": Y, "parameter": "alpha", "values": ALPHAS}
    with pytest.raises(InputError, match=message):
        ml.complexity_curve(**problem | change)
