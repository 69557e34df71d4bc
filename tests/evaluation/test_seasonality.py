import numpy as np
import pandas as pd
import pytest

from qoverfit.errors import InputError
from qoverfit.validation.seasonality import equal_means, seasonality
from tests.reference import noise_and_ar1, reference

NOISE, AR1 = noise_and_ar1()
HOUR = np.arange(2000) % 24


def dated(values, freq, **options):
    return pd.Series(values, pd.date_range("2021-01-04", periods=len(values), freq=freq, **options))


@pytest.mark.parametrize(("name", "bump"), [("e", 0.0), ("e_plus_0_6_at_hour_9", 0.6)])
def test_wald_matches_the_reference(name, bump):
    _, expected, close = reference("seasonality")
    test = equal_means(NOISE + bump * (HOUR == 9), HOUR)
    assert {"wald": test.wald, "p": test.p_value} == close(expected[name])
    assert test.table.index[test.table["p_value"] < 0.05].tolist() == ([9] if bump else [])


def test_a_wild_hour_shows_in_absolute_returns_alone():
    returns = dated(NOISE * np.where(HOUR == 14, 4, 1), "h", tz="Asia/Tokyo")
    tests = {(test.by, test.of): test for test in seasonality(returns)}
    assert [key for key, test in tests.items() if test.p_value < 0.01] == [
        ("hour", "absolute returns")
    ]
    assert tests["hour", "absolute returns"].table["z"].idxmax() == 14
    assert tests["hour", "returns"].timezone == "Asia/Tokyo"


def test_daily_bars_have_no_hours_even_across_clock_changes():
    tests = seasonality(dated(NOISE, "B", tz="America/New_York").tz_convert("UTC"))
    assert {test.by for test in tests} == {"weekday"}
    assert tests[0].table.index.tolist() == ["Mon", "Tue", "Wed", "Thu", "Fri"]


def test_groups_that_were_hardly_traded_are_left_out():
    test = equal_means(np.where((HOUR == 3) & (np.arange(2000) > 100), 0, NOISE), HOUR)
    assert test.left_out == (3,)
    assert len(test.table) == 23


@pytest.mark.parametrize("returns", [dated(NOISE[:200], "W"), dated(np.zeros(999), "h"), NOISE])
def test_what_cannot_be_tested_says_why(returns):
    with pytest.raises(InputError, match="Seasonality needs"):
        seasonality(returns)


@pytest.mark.peers
def test_wald_matches_statsmodels_on_uneven_groups():
    import statsmodels.api as sm

    groups = np.random.default_rng(0).integers(0, 5, 500).repeat(4)
    fit = sm.OLS(AR1, np.eye(5)[groups]).fit(cov_type="HAC", cov_kwds={"maxlags": 11})
    ours = equal_means(AR1, groups, 11)
    assert ours.wald == pytest.approx(fit.wald_test(np.diff(np.eye(5)).T, scalar=True).statistic)
    assert ours.table["standard_error"].tolist() == pytest.approx(list(fit.bse))
