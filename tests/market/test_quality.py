"""Findings, the prices without them, the verdict that allows for them, and `qoverfit inspect`."""

import json

import numpy as np
import pandas as pd
import pytest

import qoverfit as qo
from qoverfit.market.prices import read_market
from qoverfit.market.quality import inspect_market, without_faults
from qoverfit.market.simulated import MARKETS
from tests.market.samples import PRICES, closes_of, made_up

BARS = made_up(500, level=1000)
GRID = {"drop": [0.03, 0.05, 0.08], "lookback": [1, 2], "hold": [1, 2, 5]}


def scaled(bars, rows, factor, columns=PRICES):
    bars = bars.copy()
    bars.loc[bars.index[rows], columns] *= factor
    return bars


def found(bars):
    market = read_market(bars)
    findings = inspect_market(market)
    return [(each.kind, each.time) for each in findings], without_faults(market, findings).frame


@pytest.mark.parametrize("ratio", [1 / 2, 2 / 3, 1 / 7, 1 / 20, 10, 100])
@pytest.mark.parametrize("bars", [BARS, closes_of(BARS)], ids=["bars", "closes"])
def test_a_split_is_found_and_taken_out(bars, ratio):
    findings, mended = found(scaled(bars, slice(200), 1 / ratio))
    assert findings == [("split", BARS.index[200])]
    np.testing.assert_allclose(mended[:200].pct_change(), bars[:200].pct_change(), atol=1e-12)
    assert mended["close"].pct_change().abs().max() < 0.05


def test_a_crash_is_no_split():
    assert found(scaled(BARS, slice(200, None), 0.58))[0] == []
    panic = scaled(scaled(BARS, slice(200, None), 0.5), [200], 20, ["volume"])
    assert found(panic)[0] == []


@pytest.mark.parametrize(
    ("rows", "columns", "factor"),
    [
        ([200], PRICES, 0.9),
        ([200], PRICES, 0.5),
        ([200, 201], PRICES, 100),
        ([200], ["close", "low"], 0.85),
        ([200], ["open", "low"], 0.85),
        ([200], ["high"], 2),
    ],
)
def test_a_bad_tick_is_found_and_taken_out(rows, columns, factor):
    findings, mended = found(scaled(BARS, rows, factor, columns))
    assert findings == [("bad_tick", BARS.index[200])]
    np.testing.assert_allclose(mended[PRICES], BARS[PRICES], rtol=0.04)
    assert mended.drop(BARS.index[rows]).equals(BARS.drop(BARS.index[rows]))


def test_small_ticks_are_found_when_they_keep_coming():
    bars = made_up(3000, "h", level=1000, volatility=0.003)
    assert found(scaled(bars, [500], 0.97))[0] == []
    findings, _ = found(scaled(bars, slice(50, None, 100), 0.97))
    assert findings == [("bad_tick", time) for time in bars.index[50::100]]


def test_gaps_are_found_but_not_nights_weekends_or_holidays():
    hours = made_up(3000, "bh", level=1000, volatility=0.003)
    assert found(hours[hours.index.normalize() != "2024-01-15"])[0] == []
    assert found(hours.drop(hours.index[800:900]))[0] == [("gap", hours.index[799])]
    assert found(BARS.drop(BARS.index[100:110]))[0] == [("gap", BARS.index[99])]
    always = made_up(3000, "h", level=1000, volatility=0.003)
    assert found(always.drop(always.index[800:815]))[0] == [("gap", always.index[799])]


def test_stale_prices_are_found_but_not_coarse_ticks():
    bars = BARS.copy()
    bars.iloc[101:108, :4] = bars["close"].iloc[100]
    assert found(bars)[0] == [("stale", BARS.index[100])]
    coin = pd.Series(np.random.default_rng(0).choice([10.0, 10.01], 500), BARS.index)
    assert found(coin)[0] == []


def test_opens_that_repeat_the_close_are_found():
    bars = BARS[["close"]].assign(open=BARS["close"].shift().bfill())
    assert found(bars)[0] == [("repeated_opens", BARS.index[0])]


def test_real_prices_show_only_what_is_in_them():
    assert found("nasdaq")[0] == []
    assert [kind for kind, _ in found("btc")[0]] == ["stale", "repeated_opens"]


def test_an_edge_made_of_bad_ticks_is_withheld(monkeypatch):
    bars = scaled(closes_of(made_up(3000, level=1000)), slice(20, None, 40), 0.88)
    bars["open"] = bars["close"].shift().bfill()
    bars = bars[["open", "close"]]
    study = qo.analyze(bars, "dip", GRID)
    assert study.verdict.label != "edge"
    assert "bad tick" in str(study)
    monkeypatch.setattr("qoverfit.study.analysis.inspect_market", lambda _: [])
    assert qo.analyze(bars, "dip", GRID).verdict.label == "edge"


def test_a_real_edge_survives_a_bad_tick():
    study = qo.analyze(scaled(MARKETS["dip_strong"](1, 5000), [900], 0.7), "dip")
    assert any(finding.tradable for _, finding in study.findings)
    assert study.verdict.label == "edge"


def test_inspect_shows_how_a_file_was_read(cli):
    bars = scaled(BARS, slice(200), 2).rename(columns={"close": "Last"})
    bars.iloc[5] = np.nan
    bars.to_csv("acme.csv", index_label="Day")
    text = cli("inspect acme.csv")
    for part in ("time=Day", "close=Last", "499 of 1d", "1 row with no price", "2-for-1 split"):
        assert part in text
    (market,) = json.loads(cli("inspect acme.csv --json --end 2024-12"))["markets"]
    assert (market["bars"], market["rows_dropped"]) == (260, 1)
    assert market["bars_per_year"] == pytest.approx(260, abs=2)
    assert [(each["kind"], each["time"][:10]) for each in market["findings"]] == [
        ("split", "2024-10-08")
    ]
    assert "no column 'Price'" in cli("inspect acme.csv --column close=Price", status=2)
    assert "ROLE=NAME" in cli("inspect acme.csv --column close", status=2)
