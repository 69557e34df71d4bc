import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from qoverfit import InputError, ml
from qoverfit.learning.refits import refitter
from tests.reference import reference

GENERATOR = np.random.default_rng(2)
X, X_TEST = GENERATOR.normal(size=(2, 200, 3))
Y, Y_TEST = (each[:, 0] + GENERATOR.normal(size=len(each)) for each in (X, X_TEST))


def test_the_terms_equal_those_of_the_recorded_forecasts():
    seen = []

    class Recorded(Ridge):
        def predict(self, X):
            seen.append(super().predict(X))
            return seen[-1]

    parts = ml.decompose(Recorded(), X, Y, X_TEST, Y_TEST, repeats=37).iloc[0]
    assert len(seen) == 37
    assert parts["variance"] == pytest.approx(np.var(seen, axis=0).mean())
    assert parts["bias2_and_noise"] == pytest.approx(np.mean((np.mean(seen, axis=0) - Y_TEST) ** 2))
    assert parts["total"] == pytest.approx(np.mean((np.array(seen) - Y_TEST) ** 2))


def test_blocks_keep_the_variance_that_overlapping_targets_add():
    # A mean of n sums over 5 bars has variance 25 / n; single rows would make it 5 / n.
    y = np.convolve(GENERATOR.normal(size=5004), np.ones(5), "valid")
    blank = np.zeros((len(y), 1))
    problem = (DummyRegressor(), blank, y, blank[:1], y[:1])
    for block, expected in ((1, 5), (50, 25)):
        variance = ml.decompose(*problem, block=block)["variance"].item()
        assert variance * len(y) == pytest.approx(expected, rel=0.3)


def test_drift_matches_its_closed_form():
    inputs, expected, _ = reference("drift")
    ones, shrunk = np.ones((10, 1)), Ridge(10 / 0.8 - 10, fit_intercept=False)
    old, new = (lambda X, mean=inputs[key]: mean * X[:, 0] for key in ("old_mean", "new_mean"))
    parts = ml.decompose_known(shrunk, ones, ones, old, 0.6, later_truth=new, repeats=3000)
    assert parts.iloc[0].to_dict() == pytest.approx(expected, abs=0.003)


def test_measured_drift_is_the_squared_shift():
    still = ml.measure_drift(Ridge(), X, Y, X_TEST, Y_TEST)
    moved = ml.measure_drift(Ridge(), X, Y, X_TEST, Y_TEST + 2)
    assert abs(still.drift) < 2 * still.standard_error
    assert moved.drift == pytest.approx(4, abs=2 * moved.standard_error)
    assert moved.standard_error < 0.5


@pytest.mark.parametrize("rows", [GENERATOR.integers(200, size=200), np.repeat([3, 50, 99], 9)])
def test_neighbours_found_once_equal_a_fresh_fit(rows):
    knn, counts = KNeighborsRegressor(), [1, 4, 25]
    found = refitter(knn, X, X_TEST, "n_neighbors", counts)(knn, Y, rows)
    expected = [KNeighborsRegressor(k).fit(X[rows], Y[rows]).predict(X_TEST) for k in counts]
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_an_estimators_own_chance_counts_as_variance_unless_it_is_seeded():
    def variance(seed, workers):
        tree = make_pipeline(DecisionTreeRegressor(max_features=1, random_state=seed))
        known = (X, X_TEST, lambda X: X[:, 0], 0)
        return ml.decompose_known(tree, *known, repeats=20, workers=workers)["variance"].item()

    assert variance(None, 1) == variance(None, 3) > 0.01
    assert variance(7, 1) == pytest.approx(0)


def test_shrinkage_matches_its_closed_forms():
    inputs, expected, close = reference("shrink_mean")
    best = ml.optimal_shrinkage(*inputs.values())
    assert list(vars(best).values()) == close(list(expected.values()))
    factors = np.linspace(0, 1, 1001)
    assert factors[ml.shrunk_mean_error(factors, *inputs.values()).argmin()] == 0.385

    inputs, expected, close = reference("empirical_bayes")
    bayes = ml.empirical_bayes(**inputs)
    assert bayes.shrunk == close(expected["shrunk"])
    assert bayes.true_variance == close(expected["tau2"])
    assert bayes.james_stein_weight == close(expected["james_stein_weight"])


def test_estimates_that_differ_by_luck_alone_shrink_to_their_mean():
    assert ml.empirical_bayes([1, 1.2, 0.8], 0.25).shrunk == pytest.approx([1, 1, 1])


@pytest.mark.parametrize(("signal", "helps"), [(0, False), (1, True)])
def test_double_descent_reports_either_outcome(signal, helps):
    generator = np.random.default_rng(3)
    inputs = generator.normal(size=(1500, 5))
    y = signal * np.sin(inputs[:, 0]) + generator.normal(0, 0.3, len(inputs))
    result = ml.double_descent(inputs, y, train=40)
    assert (result.outcome == "helps") is helps
    assert result.table["validation_mse"].idxmax() == 40


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ml.decompose(Ridge(), X, Y, X_TEST, Y_TEST, block=101), "at most half"),
        (lambda: ml.decompose(Ridge(), X, Y, X_TEST, Y_TEST, repeats=1), "repeats=1"),
        (lambda: ml.decompose(Ridge(), X, Y, X_TEST, Y_TEST, values=[1]), "Name the parameter"),
        (lambda: ml.decompose(Ridge(), X, Y, X_TEST[:, :1], Y_TEST), "3 columns, but"),
        (lambda: ml.decompose_known(Ridge(), X, X_TEST, lambda X: X[:, 0], -1), "noise=-1"),
        (lambda: ml.double_descent(X, Y), "needs 840 rows"),
        (lambda: ml.double_descent(X, Y, train=20, features=[5]), "both sides"),
        (lambda: ml.empirical_bayes([1], 1), "two or more"),
        (lambda: ml.optimal_shrinkage(1, 0, 10), "deviation above 0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.peers
def test_mlxtend_agrees():
    from mlxtend.evaluate import bias_variance_decomp

    problem = (DecisionTreeRegressor(max_depth=3), X, Y, X_TEST, Y_TEST)
    total, bias, variance = bias_variance_decomp(*problem, "mse", 500, 0)
    parts = ml.decompose(*problem, block=1, repeats=500).iloc[0]
    assert parts.tolist() == pytest.approx([bias, variance, total], rel=0.05)
