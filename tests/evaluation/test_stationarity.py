import numpy as np
import pytest

from qoverfit.errors import InputError
from qoverfit.validation import stationarity as module
from qoverfit.validation.stationarity import adf, kpss, stationarity
from tests.reference import noise_and_ar1, reference

NOISE, AR1 = noise_and_ar1()


@pytest.mark.parametrize(("name", "series"), [("x", AR1), ("cumsum_e", NOISE.cumsum())])
def test_statistics_match_the_reference(name, series, monkeypatch):
    monkeypatch.setattr(module, "_TILE", 300)
    _, expected, close = reference("stationarity")
    got = {"adf": adf(series, 4).statistic, "kpss": kpss(series, 10).statistic}
    assert got == close(expected[name])


def test_the_lags_are_those_of_the_regression_with_the_least_aic():
    levels = np.convolve(NOISE[:300], [1, 0, 0.6, 0.4], "valid").cumsum()
    changes, most, aic = np.diff(levels), 16, []
    lagged = [changes[most - lag : -lag] for lag in range(1, most + 1)]
    design = np.column_stack([np.ones(len(changes) - most), levels[most:-1], *lagged])
    for lags in range(most + 1):
        unexplained = np.linalg.lstsq(design[:, : lags + 2], changes[most:])[1][0]
        aic.append(len(design) * np.log(unexplained) + 2 * lags)
    assert adf(levels).lags == np.argmin(aic) > 1


def test_p_values_meet_the_published_critical_values():
    assert module._adf_p_value(-2.86) == pytest.approx(0.05, abs=0.001)
    assert module._adf_p_value(-3.43) == pytest.approx(0.01, abs=0.001)
    tails = [module._kpss_p_value(value) for value in (0, 0.347, 0.463, 0.739, 500)]
    assert tails == pytest.approx([1, 0.1, 0.05, 0.01, 0], abs=0.001)
    assert max(tails) <= 1


def test_a_conclusion_needs_both_tests_to_agree():
    assert stationarity(NOISE).conclusion == "stationary"
    assert stationarity(NOISE.cumsum()).conclusion == "unit root"
    assert stationarity(NOISE + 0.5 * (np.arange(2000) > 1000)).conclusion == "unclear"


def test_units_do_not_matter():
    assert adf(1e-9 * AR1).statistic == pytest.approx(adf(1e6 + AR1).statistic)


@pytest.mark.parametrize(
    ("series", "lags", "message"),
    [
        (np.full(100, 0.1), None, "does not vary"),
        (np.arange(100.0), None, "too regular"),
        (NOISE[:10], None, "at least 20"),
        (NOISE[:50], 40, "from 0 to 23"),
    ],
)
def test_what_cannot_be_tested_says_why(series, lags, message):
    with pytest.raises(InputError, match=message):
        adf(series, lags)


@pytest.mark.peers
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("series", [NOISE, AR1, NOISE.cumsum(), AR1[:25], AR1[:400].cumsum()])
def test_automatic_lags_match_statsmodels(series):
    from statsmodels.tsa import stattools

    ours, theirs = adf(series), stattools.adfuller(series)
    assert (ours.statistic, ours.p_value, ours.lags) == pytest.approx(theirs[:3])
    ours, theirs = kpss(series), stattools.kpss(series)
    assert (ours.statistic, ours.lags) == pytest.approx((theirs[0], theirs[2]))
    assert np.clip(ours.p_value, 0.01, 0.1) == pytest.approx(theirs[1], abs=0.005)
