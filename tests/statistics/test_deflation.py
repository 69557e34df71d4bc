import math

import numpy as np
import pytest

from qoverfit import InputError, stats
from qoverfit.stats import SharpeEstimate
from tests.reference import reference


def test_expected_maximum():
    inputs, expected, close = reference("expected_max_z")
    assert [stats.expected_maximum(n) for n in inputs["N"]] == close(expected["approximation"])
    assert stats.expected_maximum(1) == expected["at_N_1"]


def test_minimum_backtest_length():
    inputs, expected, close = reference("min_backtest_length")
    assert [stats.minimum_backtest_length(n, 1) for n in inputs["N"]] == close(expected["years"])


def test_published_deflated_sharpe():
    inputs, expected, close = reference("dsr")
    year = inputs["periods_per_year"]
    sharpes = [0, math.sqrt(2 * inputs["variance_of_annual_sharpes"] / year)]
    for case, sr0, dsr in zip(inputs["cases"], expected["sr0"], expected["dsr"], strict=True):
        sharpe = inputs["annual_sharpe"] / math.sqrt(year)
        winner = SharpeEstimate(sharpe, inputs["T"], case["skew"], case["kurtosis"])
        result = stats.deflated_sharpe(winner, case["N"], sharpes=sharpes)
        assert [result.threshold, result.probability] == close([sr0, dsr])


def test_a_matrix_is_judged_by_its_best_column_and_dead_trials_still_count():
    returns = np.random.default_rng(0).normal(0, 0.01, (300, 20))
    sharpes = returns.mean(axis=0) / returns.std(axis=0, ddof=1)
    alone = stats.deflated_sharpe(returns[:, sharpes.argmax()], 21, sharpes=sharpes)
    whole = stats.deflated_sharpe(np.column_stack([np.zeros(300), returns]))
    assert whole.trials == 21
    assert whole.probability == pytest.approx(alone.probability)


def test_a_count_alone_assumes_the_variance_of_noise():
    result = stats.deflated_sharpe(SharpeEstimate(0.1, 401), 100)
    assert result.variance_assumed
    assert result.threshold == pytest.approx(2.530602893 / 20)


@pytest.mark.parametrize("name", ["haircut_200_tests", "haircut_autocorrelated"])
def test_published_haircuts(name):
    inputs, expected, close = reference(name)
    expected = expected.get("student_t", expected)
    sharpe, rho = inputs["annual_sharpe"] / math.sqrt(12), inputs.get("ar1_rho", 0)
    winner = SharpeEstimate(sharpe, inputs["months"], autocorrelation=rho)
    table = stats.haircuts(winner, inputs["tests"], bars_per_year=12)
    assert list(table.loc["none"]) == close([expected["p"], expected["corrected_annual_sharpe"], 0])
    for method in ("bonferroni", "sidak"):
        assert list(table.loc[method]) == close(list(expected[method].values()))


def test_haircuts_use_the_other_trials_but_not_the_losers():
    from scipy.stats import t

    sharpes = np.array([0.2, 0.19, 0.18, 0.01, -0.5])
    p_values = np.where(sharpes > 0, 2 * t.sf(sharpes * 20, 399), 1)
    table = stats.haircuts(SharpeEstimate(0.2, 400), bars_per_year=252, sharpes=sharpes)
    for method in ("holm", "bhy"):
        assert table.p_value[method] == pytest.approx(stats.adjusted_p(p_values, method)[0])


def test_haircuts_at_the_extremes():
    overwhelming = stats.haircuts(SharpeEstimate(2.0, 10_000), 100, bars_per_year=252)
    assert overwhelming.haircut.between(0, 0.01).all()
    feeble = stats.haircuts(SharpeEstimate(0.01, 100), 1000, bars_per_year=252)
    assert feeble.haircut["bonferroni"] == 1
    with pytest.raises(InputError, match="not above 0"):
        stats.haircuts(SharpeEstimate(-0.1, 100), 10, bars_per_year=252)


@pytest.mark.parametrize("method", ["bonferroni", "holm", "bhy"])
def test_adjusted_p_keeps_the_order_given(method):
    inputs, expected, close = reference("adjusted_p")
    order = [3, 0, 5, 1, 4, 2]
    found = stats.adjusted_p(np.array(inputs["p"])[order], method)
    assert found == close(np.array(expected[method])[order])


@pytest.mark.peers
@pytest.mark.parametrize("method", ["bonferroni", "sidak", "holm", "bhy"])
def test_adjusted_p_agrees_with_statsmodels(method):
    from statsmodels.stats.multitest import multipletests

    p_values = np.random.default_rng(0).random(200) ** 6
    theirs = multipletests(p_values, method=method.replace("bhy", "fdr_by"))[1]
    assert stats.adjusted_p(p_values, method) == pytest.approx(theirs)
