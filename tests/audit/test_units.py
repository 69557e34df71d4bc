import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qoverfit as qo
from tests.audit.made import equity_of, noise, read, same

RETURNS = noise()
EQUITY = equity_of(RETURNS)
FORMS = {
    "percent": 100 * RETURNS,
    "log": np.log1p(RETURNS),
    "equity": EQUITY,
    "profit": EQUITY.diff().iloc[1:],
    "cumulative_return": EQUITY.iloc[1:] / 10_000 - 1,
    "cumulative_profit": EQUITY.iloc[1:] - 10_000,
}


@pytest.mark.parametrize("kind", FORMS)
def test_each_kind_becomes_the_same_returns(kind):
    same(read(FORMS[kind], kind=kind, capital=10_000).returns, RETURNS)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("percent", "Return %"),
        ("log", "log_return"),
        ("equity", "NAV"),
        ("profit", "PnL"),
        ("cumulative_return", "Cumulative Return"),
        ("cumulative_profit", "cum_pnl"),
    ],
)
def test_a_columns_name_settles_its_kind(kind, name):
    found = read(FORMS[kind]["rule 0"].rename(name), capital=10_000)
    same(found.returns, RETURNS[["rule 0"]])


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.integers(0, 10_000),
    st.integers(30, 600),
    st.sampled_from([0.3, 1, 4]),
    st.sampled_from([0.05, 0.5, 1]),
    st.sampled_from([1, 100, 1e6]),
)
def test_unnamed_numbers_are_read_rightly_or_refused(seed, bars, leverage, exposure, start):
    returns = leverage * noise(bars, 3, seed)
    returns *= np.random.default_rng(seed).random(returns.shape) < exposure
    same(read(returns).returns, returns)
    same(read(equity_of(returns, start)).returns, returns)
    if leverage * exposure >= 0.5:
        same(read(100 * returns).returns, returns)


def test_percent_signs_are_not_divided_twice():
    signed = (100 * RETURNS["rule 0"]).map("{:.8f}%".format).rename("Return %")
    same(read(signed).returns, RETURNS[["rule 0"]])


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (20 * RETURNS, "--kind returns or --kind percent"),
        (RETURNS["rule 0"].rename("Return %"), "--kind returns or --kind percent"),
        (FORMS["profit"], "money or a percentage"),
        (FORMS["cumulative_return"], "running total"),
        (FORMS["cumulative_return"].abs(), "running total"),
        (1 + RETURNS, "growth factors"),
        (RETURNS.assign(other=EQUITY["rule 0"]), "'other' looks like equity"),
        (RETURNS.assign(other=100 * RETURNS["rule 0"]), "'other' holds"),
        (RETURNS.assign(other=np.inf), "'other' holds inf at 2020-01-01"),
    ],
)
def test_what_is_ambiguous_is_named(source, words):
    with pytest.raises(qo.InputError, match=words):
        read(source)


def test_a_stated_kind_that_cannot_be_is_refused():
    with pytest.raises(qo.InputError, match="cannot lose more than everything"):
        read(FORMS["percent"], kind="returns")
    with pytest.raises(qo.InputError, match="equity must start above 0"):
        read(-EQUITY, kind="equity")


def test_a_gap_in_equity_loses_no_return():
    gappy = EQUITY.copy()
    gappy.iloc[50:53, 0] = np.nan
    found = read(gappy)
    np.testing.assert_allclose((1 + found.returns).prod(), (1 + RETURNS).prod())
    assert any("3 missing values" in note for note in found.notes)


def test_equity_that_reaches_zero_stays_there():
    ruined = EQUITY.copy()
    ruined.iloc[200:, 0] = np.linspace(-5, 50, 101)
    study = qo.audit(ruined)
    assert study.table["total_return"][0] == -1
    assert study.census.ruined == 1


def test_an_assumed_capital_is_stated_and_hardly_moves_the_sharpe():
    profits = FORMS["profit"]
    study = qo.audit(profits, kind="profit")
    assert any("No capital was given" in note for note in study.notes)
    expected = profits.mean() / profits.std() * study.chunks.bars_per_year**0.5
    np.testing.assert_allclose(study.table["sharpe"], expected, atol=0.03)


def test_interest_on_flat_bars_is_not_an_edge():
    days = pd.bdate_range("2010-01-01", periods=2500)
    interest = 1.05 ** (1 / 261) - 1
    rare = noise(2500, 5).set_axis(days).where(lambda _: np.arange(2500)[:, None] % 50 == range(5))
    study = qo.audit(rare.fillna(interest))
    assert study.cash_rate == pytest.approx(0.05, abs=0.002)
    assert study.verdict.p_value > 0.05
    assert qo.audit(rare.fillna(interest), cash_rate=0).verdict.p_value < 0.001
    assert qo.audit(noise(2500)).cash_rate == 0
