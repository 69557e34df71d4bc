"""Models as strategies: against a literal walk, and against every way to see the future."""

import subprocess
import sys
from dataclasses import replace

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import StackingRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import qoverfit as qo
from qoverfit import ml
from qoverfit.engine.bars import Bars
from qoverfit.engine.history import History
from qoverfit.learning.catalogue import MODELS, bundled_model
from qoverfit.learning.diagnostics import diagnose
from qoverfit.learning.features import volatility
from qoverfit.learning.walking import purge_inner_folds
from qoverfit.market.market import Market
from qoverfit.market.simulated import MARKETS

PRICES = MARKETS["null_gappy"](5, 620)
SCALED = make_pipeline(StandardScaler(), Ridge(30))


def bars_of(prices):
    return Bars(History.of(Market("made up", prices)))


def forecasts(model, prices, **parameters):
    return model.function.forecasts(bars_of(prices), **parameters)


def two_changes(bars):
    return {"day": bars.change(1), "week": bars.change(5)}


def literal_walk(estimator, prices, exit_of, window):
    """Bar by bar: refit when 100 more targets are known. Also returns each fit's errors."""
    bars, opens = bars_of(prices), prices["open"].to_numpy()
    X, scale = pd.DataFrame(two_changes(bars)).to_numpy(), volatility(bars)
    rows = [t for t in range(10, len(prices) - 1) if exit_of(t + 1) < len(prices)]
    ends = {t: exit_of(t + 1) for t in rows}
    y = {t: np.log(opens[end] / opens[t + 1]) / np.sqrt(end - t - 1) for t, end in ends.items()}
    y = pd.Series(y).div(scale[rows]).clip(-5, 5)
    classifies = isinstance(estimator, LogisticRegression)
    if classifies:
        y = np.sign(y)
    found, errors, due = np.full(len(prices), np.nan), [], 200
    for now in range(len(prices)):
        if sum(end <= now for end in ends.values()) >= due:
            train = rows[:due][-(window or due) :]
            fitted, due = clone(estimator).fit(X[train], y[train]), due + 100
            every = fitted.predict_proba(X[10:]) @ [-1, 1] if classifies else fitted.predict(X[10:])
            found[now:] = every[now - 10 :]
            errors.append(np.mean((every[np.array(train) - 10] - y[train]) ** 2))
    return found, y, errors


@pytest.mark.parametrize(
    ("estimator", "horizon", "window"),
    [(SCALED, 5, None), (SCALED, "3d", 150), (LogisticRegression(C=100), 2, None)],
)
def test_forecasts_and_errors_equal_a_literal_walk(estimator, horizon, window):
    def exit_of(entry):
        if horizon == "3d":
            return PRICES.index.searchsorted(PRICES.index[entry] + pd.Timedelta(days=3))
        return entry + horizon

    model = qo.model(estimator, two_changes, horizon, train=200, refit=100, window=window)
    expected, y, errors_in = literal_walk(estimator, PRICES, exit_of, window)
    np.testing.assert_allclose(forecasts(model, PRICES), expected, atol=1e-8)

    found = diagnose(model, Market("made up", PRICES), {})
    misses = (y - expected[y.index]).dropna()
    assert found.folds["mse_in"].tolist() == pytest.approx(errors_in[: len(found.folds)])
    assert found.mse_out == pytest.approx((misses**2).mean())
    assert found.r2_out == pytest.approx(1 - (misses**2).sum() / (y[misses.index] ** 2).sum())
    assert found.ratio_range[0] < found.mse_out / found.mse_in < found.ratio_range[1]


def assert_sees_only_the_past(model, prices):
    whole, cut = forecasts(model, prices), 500
    crashed = prices.copy()
    crashed.iloc[cut:] *= np.linspace(0.8, 0.3, len(prices) - cut)[:, None]
    assert np.unique(whole[400:cut]).size > 1
    for other in (prices[:cut], crashed):
        np.testing.assert_allclose(forecasts(model, other)[:cut], whole[:cut], atol=1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_no_bundled_model_sees_the_future(name):
    assert_sees_only_the_past(bundled_model(name), PRICES)


def test_trailing_transformers_work_inside_a_model():
    steps = (ml.Deseason(), ml.Detrend(20), ml.Difference(), ml.ScaleByVolatility(), Ridge())
    model = qo.model(make_pipeline(*steps), two_changes, "6h", refit=200)
    assert_sees_only_the_past(model, MARKETS["null_hourly"](5, 620))


def test_a_stack_is_combined_on_purged_folds():
    stack = make_pipeline(StackingRegressor([("ridge", Ridge())], cv=3))
    cv = purge_inner_folds(stack, 6)[-1].cv
    assert (type(cv), cv.n_splits, cv.purge) == (ml.PurgedKFold, 3, 6)
    assert purge_inner_folds(StackingRegressor([("ridge", Ridge())]), 6).cv.n_splits == 5


@pytest.mark.parametrize(
    "features",
    [
        lambda bars: {"fine": bars.change(1), "next": bars.frame["close"].pct_change().shift(-1)},
        lambda bars: (bars.close - bars.close.mean()) / bars.close.std(),
    ],
)
def test_features_that_look_ahead_are_refused(features):
    model = qo.model(Ridge(), features, grid={"alpha": [1, 10]})
    for run in (qo.analyze, qo.backtest, qo.complexity):
        with pytest.raises(qo.InputError, match="look-ahead"):
            run(PRICES, model)


@pytest.mark.parametrize("step", [lambda X: X.shift(-1).fillna(0), lambda X: X - X.mean()])
def test_a_pipeline_step_that_looks_ahead_is_refused(step):
    model = qo.model(make_pipeline(FunctionTransformer(step), Ridge()), grid={"alpha": [1, 10]})
    for run in (qo.backtest, qo.complexity):
        with pytest.raises(qo.InputError, match="estimator looks ahead"):
            run(PRICES, model)


def test_one_fit_serves_every_penalty_threshold_and_hold(monkeypatch):
    fits, fit = [], StandardScaler.fit
    monkeypatch.setattr(StandardScaler, "fit", lambda *given: fits.append(1) or fit(*given))
    model = qo.model(SCALED, refit=100)
    grid = {"alpha": [1, 1000], "threshold": [0, 0.05], "hold": [None, 3]}
    trials = qo.sweep(PRICES, model, grid)
    assert len(fits) == 3
    for trial in range(len(trials)):
        alone = qo.backtest(PRICES, model, trials.settings(trial)).returns[trials.start :]
        assert trials.table["sharpe"][trial] == pytest.approx(
            qo.metrics(alone, bars_per_year=trials.chunks.bars_per_year).sharpe
        )


def test_each_horizon_of_a_grid_gets_its_own_fits():
    trials = qo.sweep(PRICES, qo.model(SCALED, refit=200), {"horizon": [1, "10d"]})
    for trial, horizon in enumerate((1, "10d")):
        alone = qo.backtest(PRICES, qo.model(SCALED, horizon=horizon, refit=200))
        np.testing.assert_allclose(trials.returns(trial), alone.returns[trials.start :])


def test_a_classifier_without_probabilities_trades_its_labels():
    found = forecasts(qo.model(RidgeClassifier()), PRICES)
    assert set(found[~np.isnan(found)]) == {-1, 1}


def test_a_bar_with_a_missing_feature_is_flat():
    def patchy(bars):
        return np.where(np.arange(len(bars)) == 500, np.nan, bars.change(1))

    assert np.flatnonzero(forecasts(qo.model(Ridge(), patchy), PRICES) == 0).tolist() == [500]


def test_a_perfect_fit_has_no_ratio_and_still_gets_its_report(tmp_path):
    study = qo.analyze(PRICES, qo.model(KNeighborsRegressor(1)))
    assert study.to_dict()["model"]["ratio"] is None
    assert study.verdict.label != "edge"
    study.report(tmp_path / "report.html")
    assert "fits its training rows exactly" in (tmp_path / "report.html").read_text("utf-8")


def test_ridge_finds_a_planted_trend_in_a_basket():
    basket = {f"m{seed}": MARKETS["trend_strong"](seed, 2500) for seed in (1, 2, 3)}
    study = qo.analyze(basket, "ridge")
    assert study.verdict.p_value < 0.01
    assert study.model.market == "m1"


def test_a_model_survives_the_trip_to_a_cluster():
    model = qo.model(SCALED, lambda bars: bars.change(2))
    copy = cloudpickle.loads(cloudpickle.dumps(model))
    np.testing.assert_array_equal(forecasts(copy, PRICES), forecasts(model, PRICES))


def test_the_source_changes_with_the_model_alone():
    model = qo.model(SCALED, two_changes)
    others = [qo.model(SCALED), qo.model(Ridge(), two_changes), qo.model(SCALED, two_changes, 6)]
    assert replace(model).source == qo.model(clone(SCALED), two_changes).source
    assert len({each.source for each in (model, *others)}) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": "ridge"}, "no scikit-learn regressor"),
        ({"features": PRICES}, "Give a function of bars"),
        ({"features": lambda bars: bars.close[1:]}, "for 620 bars"),
        ({"features": lambda bars: ["a"] * len(bars)}, "must be numbers"),
        ({"features": lambda bars: 1 / 0}, "ZeroDivisionError"),
        ({"grid": {"alpah": [1]}}, "Did you mean 'alpha'"),
        ({"grid": {"threshold": [-1]}}, "threshold=-1"),
        ({"horizon": 0}, "horizon"),
        ({"refit": 1.5}, "refit=1.5"),
        ({"train": 600}, "waits for 600 bars"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_bad_input_is_named(options, message):
    with pytest.raises(qo.InputError, match=message):
        qo.sweep(PRICES, qo.model(**{"estimator": Ridge()} | options))


def test_rules_never_import_scikit_learn(tmp_path):
    script = """
import sys
from qoverfit.cli import main
for line in ("strategies nasdaq", "complexity --strategy dip --no-ledger"):
    main(line.split(), standalone_mode=False)
sys.exit("sklearn" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert (done.returncode, b"forest" in done.stdout) == (0, True), done.stderr
