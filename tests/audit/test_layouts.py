import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qoverfit as qo
from tests.audit.made import equity_of, noise, read, same

RETURNS = noise()
LONG = RETURNS.rename_axis(index="date", columns="trial").stack().rename("return").reset_index()


@pytest.mark.parametrize(
    "source",
    [
        RETURNS,
        RETURNS[::-1],
        RETURNS.T,
        RETURNS.reset_index(names="Date"),
        RETURNS.tz_localize("Asia/Tokyo"),
        RETURNS.assign(symbol="SPY", empty=np.nan),
        pd.concat([RETURNS, RETURNS.iloc[-20:]]),
        dict(RETURNS.items()),
        [column for _, column in RETURNS.items()],
        LONG,
        LONG.set_index(["trial", "date"])["return"],
        LONG.rename(columns={"trial": "who", "return": "x"}),
        LONG.assign(position=np.arange(len(LONG)) % 3),
    ],
)
def test_every_layout_gives_the_same_returns(source):
    found = read(source).returns
    same(found, RETURNS)
    assert list(found.columns) == list(RETURNS.columns)


@pytest.mark.parametrize("style", [{}, {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"}])
def test_files_wide_and_long(tmp_path, style):
    RETURNS.to_csv(tmp_path / "wide.csv", **style)
    LONG.sort_values(["trial", "date"]).to_csv(tmp_path / "long.csv.gz", **style)
    same(read(tmp_path / "wide.csv").returns, RETURNS)
    same(read(tmp_path / "long.csv.gz").returns, RETURNS)


def test_a_folder_has_a_trial_in_each_file(tmp_path):
    for name, equity in equity_of(RETURNS).items():
        extras = {"Drawdown": 1 - equity / equity.cummax(), "sma": equity.rolling(5).mean()}
        equity.to_frame("Equity").assign(**extras).to_csv(tmp_path / f"{name}.csv")
    (tmp_path / ".hidden.csv").write_text("junk")
    (tmp_path / "chart.png").write_text("junk")
    found = read(tmp_path)
    same(found.returns, RETURNS)
    assert list(found.returns.columns) == list(RETURNS.columns)
    assert "Left out the columns 'Drawdown', 'sma'." in found.notes


def test_a_bad_file_in_a_folder_is_named(tmp_path):
    RETURNS.iloc[:, 0].to_csv(tmp_path / "good.csv")
    RETURNS.iloc[:, 1].astype(object).mask(np.arange(300) == 8, "oops").to_csv(tmp_path / "bad.csv")
    with pytest.raises(qo.InputError, match=r"bad.csv: Row 10, .*'oops'"):
        read(tmp_path)


def test_parameters_come_from_levels_or_from_a_long_tables_columns():
    grid = pd.MultiIndex.from_product([[5, 10], [0.5, 1.5]], names=["fast", "sharpe"])
    wide = RETURNS.set_axis(grid, axis=1)
    best = dict(zip(grid.names, (wide.mean() / wide.std()).idxmax(), strict=True))
    long = wide.melt(ignore_index=False, value_name="return").reset_index(names="date")
    for source in (wide, long):
        study = qo.audit(source)
        assert study.best == best
        assert study.source.parameters == ["fast", "sharpe_"]


def test_a_column_that_is_the_market_is_no_trial():
    for name, options in (("Buy & Hold", {}), ("SPY", {"benchmark": "SPY"})):
        study = qo.audit(RETURNS.rename(columns={"rule 0": name}), **options)
        assert len(study.table) == 3
        np.testing.assert_allclose(study.benchmark, RETURNS["rule 0"])


MARKET = RETURNS["rule 0"]
CLOSE, HELD = 100 * (1 + MARKET).cumprod(), (np.arange(300) // 20 % 2).astype(float)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("name", "beside"),
    [
        ("strategy", {"returns": MARKET}),
        ("Strategy_Returns", {"Returns": MARKET, "Signal": HELD}),
        ("strat_ret", {"returns": MARKET, "sma": CLOSE.rolling(5).mean()}),
        ("mine", {"close": CLOSE, "returns": MARKET.round(4)}),
        ("net_return", {"close": CLOSE, "log_ret": np.log1p(MARKET)}),
        ("net_return", {"trade": np.abs(np.diff(HELD, prepend=0))}),
        ("returns", {"close": CLOSE}),
        ("mine", {"weight": HELD}),
        ("net_return", {"returns": MARKET, "strategy": HELD * (MARKET + 0.001)}),
        ("returns", {"strategy": HELD}),
    ],
)
def test_a_backtests_working_columns_are_not_taken_for_its_result(name, beside, order):
    found = read(pd.DataFrame(beside | {name: HELD * MARKET})[::order])
    assert found.trades is None
    same(found.returns, (HELD * MARKET).to_frame())


def test_returns_that_may_be_the_markets_are_not_judged_as_the_rules():
    frame = pd.DataFrame({"returns": MARKET, "mine": HELD * MARKET})
    with pytest.raises(qo.InputError, match="'returns' may be the market's"):
        read(frame)
    same(read(frame, benchmark="returns").returns, frame[["mine"]])


def test_trials_that_start_late_are_all_scored_from_the_latest_start():
    late = RETURNS.copy()
    late.iloc[:40, 1] = late.iloc[-10:, 2] = np.nan
    study = qo.audit(late)
    np.testing.assert_allclose(study.table["total_return"], (1 + late.dropna()).prod() - 1)
    assert any("250 bars that they share" in note for note in study.notes)


def test_one_short_trial_does_not_cut_the_others_short():
    short = RETURNS.copy()
    short.iloc[30:, 0] = np.nan
    study = qo.audit(short)
    np.testing.assert_allclose(study.table["total_return"], (1 + short).prod() - 1)
    assert any("from 30 bars to 300" in note for note in study.notes)


def test_rows_without_dates_need_the_bars_in_a_year():
    with pytest.raises(qo.InputError, match="bars_per_year"):
        qo.audit(RETURNS.to_numpy())
    study = qo.audit(RETURNS.to_numpy(), bars_per_year=12)
    np.testing.assert_allclose(study.table["sharpe"], RETURNS.mean() / RETURNS.std() * 12**0.5)


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (pd.DataFrame(), {}, "empty"),
        (None, {}, "empty"),
        (3, {}, "makes no table"),
        ("missing.csv", {}, "missing.csv"),
        (RETURNS.iloc[:10], {}, "too few bars"),
        (RETURNS * np.nan, {}, "no returns"),
        (
            LONG.assign(trial=LONG["trial"].mask(LONG.index == 5, "rule l")),
            {},
            "Row 6.*no other row",
        ),
        (pd.concat([RETURNS, RETURNS.iloc[:1] * 2]), {}, "several values at 2020-01-01"),
        (pd.concat([LONG, LONG.iloc[:1].assign(**{"return": 0.5})]), {}, "several values"),
        (pd.DataFrame({"fast": [1, 5, 9], "sharpe": [0.1, 0.9, 0.4]}), {}, "final scores"),
        (equity_of(RETURNS).set_axis(["open", "high", "low", "close"], axis=1), {}, "prices, not"),
        ({"a": RETURNS["rule 0"], "b": RETURNS["rule 1"].reset_index(drop=True)}, {}, "'b' does"),
        (LONG.set_axis(["date", "Side", "Price"], axis=1).assign(Size=3), {}, "list of orders"),
        (RETURNS, {"trials": 2}, "fewer than the 4"),
        (RETURNS, {"trials": 7.5}, "whole number"),
        (RETURNS, {"kind": "equty"}, "Did you mean 'equity'"),
        (RETURNS, {"columns": {"value": "rule 9"}}, "Unknown column 'rule 9'"),
        (RETURNS, {"benchmark": "QQQ"}, "neither a file nor a column"),
        (RETURNS, {"benchmark": RETURNS}, "4 columns"),
        (RETURNS, {"prices": "btc", "benchmark": "x"}, "not both"),
        (RETURNS, {"cash_rate": 4}, "0.04 is 4%"),
        (np.zeros((2, 100_001)), {}, "limit is 100,000"),
    ],
)
def test_refusals_say_why(source, options, words):
    with pytest.raises(qo.InputError, match=words):
        qo.audit(source, **options)


CELLS = ["", "0", "-2", "1e400", "5%", "n/a", "text", "2020-01-03", "1,5", '"', "Exit", "trial"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from(["wide", "long", "equity"]),
    st.lists(st.tuples(st.integers(0, 40), st.integers(0, 2), st.sampled_from(CELLS)), max_size=4),
)
def test_a_damaged_file_is_judged_or_refused(tmp_path_factory, layout, damage):
    text = {
        "wide": RETURNS.iloc[:40].to_csv,
        "long": lambda: LONG.iloc[:160].to_csv(index=False),
        "equity": equity_of(RETURNS.iloc[:40]).to_csv,
    }[layout]()
    rows = [line.split(",") for line in text.splitlines()]
    for row, column, cell in damage:
        rows[row][column] = cell
    path = tmp_path_factory.mktemp("damaged") / "results.csv"
    path.write_text("\n".join(map(",".join, rows)))
    try:
        study = qo.audit(path)
    except qo.InputError:
        return
    assert np.isfinite(study.table["total_return"]).all()


FORMATS = Path(__file__).parent / "formats"


@pytest.mark.parametrize(
    ("name", "expected"), json.loads((FORMATS / "expected.json").read_text()).items()
)
def test_other_tools_files(name, expected):
    study = qo.audit(FORMATS / name)
    first = study.table.iloc[0]
    found = {
        "trials": len(study.table),
        "periods": len(study.returns),
        "trades": first["trades"],
        "first_trial": str(first["trial"]),
        "first_total_return": first["total_return"],
        "first_total_pnl": first.get("profit"),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
