import numpy as np
import pandas as pd
import pytest

import qoverfit as qo
from qoverfit.market.simulated import MARKETS
from tests.audit.made import read

PRICES = MARKETS["null_gappy"](1, 800)
RUN = qo.backtest(PRICES, "dip", {"drop": 0.01, "lookback": 2, "hold": 4}, cost_bps=0)
TRADES = RUN.trades[RUN.trades["exit_reason"] != "open"]
GROWTH = (1 + TRADES["return"]).prod()
PROFIT = 1000 * (1 + TRADES["return"]).cumprod() * (1 - 1 / (1 + TRADES["return"]))
TIMES = {"EntryTime": TRADES["entry_time"], "ExitTime": TRADES["exit_time"]}
FILLS = {"EntryPrice": TRADES["entry_price"], "ExitPrice": TRADES["exit_price"]}

TWO_ROWS = """\ufeffTrade #,Type,Date/Time,Signal,Price USD,Net P&L USD,Net P&L %,Cumulative P&L USD
1,Exit long,2023-01-05 10:30,Close,110,100,10,100
1,Entry long,2023-01-03 14:30,Long,100,100,10,100
2,Exit short,2023-02-10 09:30,Close,105,-55,-5,45
2,Entry short,2023-01-05 15:30,Short,100,-55,-5,45
3,Exit long,Open,Open,99,-10.45,-1,34.55
3,Entry long,2023-03-01 15:30,Long,100,-10.45,-1,34.55
"""


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (TRADES, {}),
        (TRADES[::-1], {}),
        (TIMES | FILLS, {}),
        (TIMES | FILLS | {"ReturnPct": TRADES["return"]}, {}),
        (TIMES | FILLS | {"ReturnPct": 100 * TRADES["return"]}, {}),
        (TIMES | {"Profit %": 100 * TRADES["return"]}, {}),
        (TIMES | {"PnL": PROFIT}, {"capital": 1000}),
        ({"Date": TRADES["exit_time"], "Side": "Long", "Return": TRADES["return"]}, {}),
        (
            {"when": TRADES["exit_time"], "got": PROFIT},
            {"columns": {"exit_time": "when", "value": "got"}, "kind": "profit", "capital": 1000},
        ),
    ],
)
def test_a_list_compounds_to_its_total(source, options):
    study = qo.audit(pd.DataFrame(source), **options)
    assert study.metrics.total_return == pytest.approx(GROWTH - 1)
    assert study.table["trades"].tolist() == [len(TRADES)]


@pytest.mark.parametrize("side", ["long", "short"])
def test_with_prices_the_backtests_own_returns_come_back(side):
    run = qo.backtest(PRICES, "dip", {"drop": 0.01, "lookback": 2, "hold": 4, "side": side})
    closed = run.trades[run.trades["exit_reason"] != "open"]
    study = qo.audit(closed, prices=PRICES)
    assert study.returns.corr(run.returns) > 0.995
    assert study.metrics.total_return == pytest.approx((1 + closed["return"]).prod() - 1)
    assert not any("could not be separated" in reason for reason in study.verdict.reasons)


def test_trades_are_not_marked_to_another_market():
    study = qo.audit(TRADES, prices=MARKETS["null_gappy"](2, 800))
    assert np.count_nonzero(study.returns) == len(TRADES)
    assert any("hardly moves with the market" in note for note in study.notes)


def test_an_entry_row_and_an_exit_row_are_one_trade(tmp_path):
    path = tmp_path / "list.csv"
    path.write_text(TWO_ROWS, encoding="utf-8")
    study = qo.audit(path, min_trades=0)
    assert study.best == {"trial": "list"}
    assert study.table.loc[0, ["trades", "profit"]].tolist() == pytest.approx([3, 34.55])
    assert study.metrics.total_return == pytest.approx(1.1 * 0.95 * 0.99 - 1)
    assert any("1 open trade" in note for note in study.notes)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("2,Exit short", "2,Out", "neither an entry nor an exit"), (",E", ",", "repeats a trade")],
)
def test_a_result_is_never_counted_twice(tmp_path, old, new, words):
    path = tmp_path / "list.csv"
    path.write_text(TWO_ROWS.replace(old, new), encoding="utf-8")
    with pytest.raises(qo.InputError, match=words):
        read(path)


def test_several_trials_in_one_list_or_in_a_folder(tmp_path):
    halves = {"early": TRADES.iloc[::2], "late": TRADES.iloc[1::2]}
    for name, half in halves.items():
        half.to_csv(tmp_path / f"{name}.csv", index=False)
    stacked = pd.concat(half.assign(strategy=name) for name, half in halves.items())
    for source in (tmp_path, stacked):
        table = qo.audit(source).table
        assert table["trial"].tolist() == ["early", "late"]
        assert (1 + table["total_return"]).prod() == pytest.approx(GROWTH)


def test_trades_open_together_share_the_equity():
    found = read(pd.concat([TRADES, TRADES]))
    assert (1 + found.returns.iloc[:, 0]).prod() == pytest.approx(
        ((1 + TRADES["return"] / 2) ** 2).prod()
    )


def test_a_deposit_is_no_profit():
    listed = pd.DataFrame(TIMES | {"Type": "buy", "Profit": PROFIT})
    deposit = listed.iloc[:1].assign(Type="balance", Profit=5000.0)
    assert read(pd.concat([deposit, listed])).trades["profit"].sum() == pytest.approx(PROFIT.sum())


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (TIMES | {"Comment": "x"}, "named as a trade's profit"),
        (TIMES | {"Return": np.abs(30 * TRADES["return"])}, "a fraction or a percentage"),
        (TIMES | {"ExitTime": TRADES["entry_time"].min(), "PnL": PROFIT}, "Row 2.*before"),
    ],
)
def test_refusals_say_why(source, words):
    with pytest.raises(qo.InputError, match=words):
        read(pd.DataFrame(source))
