import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qoverfit import InputError, stats
from qoverfit.stats import SharpeEstimate
from tests.reference import noise_and_ar1, reference


def test_moments_error_and_psr_of_a_short_series():
    inputs, expected, close = reference("sharpe_small")
    returns = pd.Series(inputs["returns"])
    estimate = stats.estimate_sharpe(returns)
    found = [estimate.sharpe, estimate.skew, estimate.kurtosis]
    assert found == close([expected["sharpe"], expected["skew"], expected["kurtosis"]])
    assert stats.sharpe_standard_error(returns) == close(expected["se"])
    assert stats.probabilistic_sharpe(returns) == close(expected["psr_vs_0"])


def test_lo_annualisation():
    inputs, expected, close = reference("lo_annualisation")
    found = [stats.annualising_factor(inputs["q"], rho) for rho in inputs["ar1_rho"]]
    assert found == close(expected["eta"])


def test_smoothed_returns_lose_their_flattered_sharpe():
    series = noise_and_ar1()[1] + 0.3
    plain = series.mean() / series.std(ddof=1) * math.sqrt(252)
    assert stats.lo_sharpe(series, 252) == pytest.approx(plain / math.sqrt(3), rel=0.05)


def test_published_psr():
    inputs, expected, close = reference("psr")
    cases = [SharpeEstimate(inputs["sharpe"], inputs["T"], **case) for case in inputs["cases"]]
    assert [stats.probabilistic_sharpe(case) for case in cases] == close(expected["psr"])


def test_published_track_records():
    inputs, expected, close = reference("min_track_record")
    for case, bars in zip(inputs["cases"], expected["observations"], strict=True):
        root = math.sqrt(case["periods_per_year"])
        estimate = SharpeEstimate(2 / root, 100, case["skew"], case["kurtosis"])
        assert stats.minimum_track_record(estimate, 1 / root) == close(bars)


def test_no_track_record_is_long_enough_for_a_loser():
    assert stats.minimum_track_record([0.01, -0.02, 0.0]) == math.inf


@pytest.mark.parametrize("level", [0.0, 0.1, -1e-4])
def test_constant_returns_are_undefined(level):
    returns = np.full(50, level)
    assert "do not vary" in stats.estimate_sharpe(returns).reason
    assert math.isnan(stats.sharpe_standard_error(returns))
    assert math.isnan(stats.probabilistic_sharpe(returns))
    assert math.isnan(stats.minimum_track_record(returns))
    assert math.isnan(stats.lo_sharpe(returns, 252))
    assert stats.deflated_sharpe(returns, 10).reason


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 10**6), st.floats(1e-6, 1e6))
def test_psr_ignores_leverage_and_mirrors_a_short(seed, leverage):
    returns = np.random.default_rng(seed).standard_t(4, 60)
    psr = stats.probabilistic_sharpe(returns)
    assert stats.probabilistic_sharpe(returns * leverage) == pytest.approx(psr)
    assert stats.probabilistic_sharpe(-returns) == pytest.approx(1 - psr)


def test_excess_kurtosis_is_refused():
    with pytest.raises(InputError, match="raw kurtosis"):
        stats.probabilistic_sharpe(SharpeEstimate(0.1, 100, kurtosis=0))
