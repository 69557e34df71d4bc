import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qoverfit as qo
from qoverfit.blocks import scores
from qoverfit.blocks.table import BlockTable, even_edges
from qoverfit.performance import by_period, drawdown, rolling
from tests.evaluation.searches import deepest_fall, sharpe
from tests.reference import reference


def dated(values, freq="D", **options):
    return pd.Series(values, pd.date_range("2020-01-01", periods=len(values), freq=freq, **options))


@pytest.fixture(scope="module")
def returns():
    return dated(np.random.default_rng(0).normal(0.0005, 0.01, 900))


def test_sharpe_matches_the_reference():
    inputs, expected, close = reference("sharpe_small")
    assert qo.metrics(inputs["returns"], bars_per_year=252).sharpe == close(expected["annual"])


def test_each_figure_follows_its_definition(returns):
    got = qo.metrics(returns, cash_rate=0.04)
    excess = returns - (1.04 ** (1 / 365.25) - 1)
    growth = (1 + returns).prod()
    assert got.bars_per_year == pytest.approx(365.25)
    assert got.sharpe == pytest.approx(excess.mean() / excess.std() * 365.25**0.5)
    assert got.sortino == pytest.approx(
        excess.mean() / (excess.clip(upper=0) ** 2).mean() ** 0.5 * 365.25**0.5
    )
    assert got.volatility == pytest.approx(returns.std() * 365.25**0.5)
    assert got.total_return == pytest.approx(growth - 1)
    assert got.cagr == pytest.approx(growth ** (365.25 / 900) - 1)
    assert got.calmar == pytest.approx(got.cagr / deepest_fall(returns.to_numpy()))
    assert got.undefined == {}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-100, 100), min_size=20, max_size=80))
def test_metrics_agree_with_the_scores_that_rank_trials(percent):
    values = np.array(percent) / 100
    table = BlockTable.from_returns(values[None], even_edges(len(values), 7), 12, path=True)
    got = qo.metrics(values, bars_per_year=12)
    for name, score in scores.SCORES.items():
        assert getattr(got, name) == pytest.approx(score(table)[0], nan_ok=True, abs=1e-7), name


def test_intraday_bars_are_counted_not_assumed():
    days = pd.bdate_range("2019-01-01", "2022-12-31")
    days = days[np.linspace(0, len(days) - 1, 4 * 252).round().astype(int)]
    index = days.repeat(26) + pd.to_timedelta(np.tile(570 + 15 * np.arange(26), len(days)), "min")
    assert qo.metrics(pd.Series(0.0, index)).bars_per_year == pytest.approx(6552, rel=0.005)


def test_monthly_returns_are_annualised_as_months():
    monthly = dated([0.02, -0.01, 0.02, -0.01], "ME")
    assert qo.metrics(monthly).sharpe == pytest.approx(1.0, rel=0.02)
    assert qo.metrics(monthly.to_period()).sharpe == pytest.approx(1.0, rel=0.02)


def test_drawdown_counts_from_the_starting_equity():
    assert qo.metrics(dated([-0.2, 0.1])).max_drawdown == pytest.approx(0.2)
    assert drawdown(dated([-0.2, 0.1])).tolist() == pytest.approx([0.2, 0.12])


def test_a_drawdown_ends_when_the_peak_is_regained():
    assert qo.metrics(dated([0.1, -0.3, 0, 0.3 / 0.7, 0, -0.1])).max_drawdown_bars == 2


@pytest.mark.parametrize(("value", "bars"), [(0.0, 50), (0.001, 50), (0.1 / 3, 300_000)])
def test_returns_that_do_not_vary_have_no_sharpe(value, bars):
    got = qo.metrics(np.full(bars, value), bars_per_year=252)
    assert math.isnan(got.sharpe)
    assert got.volatility == 0
    assert set(got.undefined) == {"sharpe", "sortino", "calmar"}


@pytest.mark.parametrize("loss", [-1.0, -1.5])
def test_a_wiped_out_account_stays_at_zero(loss):
    got = qo.metrics(dated([0.1, loss, 0.5, 0.5]))
    assert (got.total_return, got.cagr, got.max_drawdown) == (-1, -1, 1)


def test_the_nan_that_pct_change_leaves_is_skipped():
    assert qo.metrics(dated([100.0, 110.0, 99.0]).pct_change()).total_return == pytest.approx(-0.01)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([0.1, 0.2], {}, "give bars_per_year"),
        ([0.1, 0.2], {"bars_per_year": 0}, "bars_per_year=0"),
        (dated([0.1, np.nan, 0.2]), {}, "at 2020-01-02"),
        (dated([0.1, np.inf]), {}, "is inf"),
        (dated([0.1, 0.2])[::-1], {}, "oldest first"),
        (dated([-1.2, 0.8, -2.5]), {}, "divide percentages"),
        (dated([0.1, 0.2]), {"cash_rate": 4}, "0.04 is 4%"),
        (dated([0.1, 0.2]).to_frame(), {}, "one series"),
        (["up", "down"], {}, "must be numbers"),
        ([], {}, "no returns"),
    ],
)
def test_bad_returns_are_refused(values, options, message):
    with pytest.raises(qo.InputError, match=message):
        qo.metrics(values, **options)


def test_each_rolling_row_measures_the_window_that_ends_there(returns):
    table = rolling(returns, 60, bars_per_year=252)
    assert table["sharpe"].isna().sum() == 59
    for end in (60, 333, 900):
        row, window = table.iloc[end - 1], returns.to_numpy()[end - 60 : end]
        assert row["sharpe"] == pytest.approx(sharpe(window))
        assert row["total_return"] == pytest.approx(np.prod(1 + window) - 1)
        assert row["volatility"] == pytest.approx(window.std(ddof=1) * 252**0.5)
    assert table["drawdown"].max() == pytest.approx(deepest_fall(returns.to_numpy()))


def test_the_rolling_band_covers_the_truth_nine_times_in_ten():
    noise = dated(np.random.default_rng(1).normal(0.001, 0.01, 200_000), "min")
    table = rolling(noise, 100, bars_per_year=100).iloc[99::100]
    covered = (table["sharpe_low"] < 1) & (table["sharpe_high"] > 1)
    assert covered.mean() == pytest.approx(0.9, abs=0.025)


def test_a_flat_stretch_has_no_rolling_sharpe(returns):
    paused = returns.copy()
    paused.iloc[400:500] = 0.0
    assert rolling(paused, 50)["sharpe"].iloc[449:500].isna().all()
    with pytest.raises(qo.InputError, match="from 2 to 900"):
        rolling(returns, 901)


@pytest.mark.parametrize(("period", "code"), [("year", "%Y"), ("month", "%Y-%m")])
def test_periods_follow_the_local_calendar_and_skip_empty_ones(returns, period, code):
    local = dated(returns.to_numpy(), "17h", tz="Asia/Tokyo")
    local = local[local.index.month != 3]
    expected = (1 + local).groupby(local.index.strftime(code)).prod() - 1
    table = by_period(local, period)
    assert table.index.astype(str).tolist() == expected.index.tolist()
    assert table["total_return"].tolist() == pytest.approx(expected.tolist())


def test_thinned_rolling_figures_are_rows_of_the_full_ones():
    returns = pd.Series(np.random.default_rng(0).normal(0, 0.01, 1000))
    full, thin = (rolling(returns, 50, bars_per_year=252, most_rows=most) for most in (None, 300))
    assert (len(thin), thin.index[-1]) == (250, 999)
    pd.testing.assert_frame_equal(thin, full.loc[thin.index])
