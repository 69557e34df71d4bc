"""What reading makes of frames, times, faulty rows, baskets and options."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest

import qoverfit as qo
from qoverfit.market.prices import read_market, read_markets
from tests.market.samples import PRICES, assert_same, closes_of, made_up

BARS = made_up()
HOURLY = made_up(200, "h", "2023-11-01")
BASKET = {name: made_up(seed=seed) for seed, name in enumerate(["LOW", "C", "NA"])}


@pytest.fixture
def saved(tmp_path):
    def save(bars, name="prices.csv", **options):
        bars.to_csv(tmp_path / name, **{"index_label": "date"} | options)
        return tmp_path / name

    return save


def changed(bars, row, **values):
    bars = bars.copy()
    bars.loc[bars.index[row], list(values)] = list(values.values())
    return bars


def refused(source, words, **options):
    with pytest.raises(qo.InputError, match=words):
        qo.load_prices(source, **options)


FRAMES = {
    "capitals": BARS.rename(columns=str.upper),
    "naive": BARS.tz_localize(None),
    "a date column": BARS.rename_axis("Date").reset_index(),
    "dates as text": BARS.set_axis(BARS.index.strftime("%d/%m/%Y")),
    "date objects": BARS.set_axis(BARS.index.date),
    "periods": BARS.tz_localize(None).to_period("D"),
    "epochs": BARS.set_axis(BARS.index.as_unit("ms").asi8),
    "nanoseconds": BARS.set_axis(BARS.index.as_unit("ns")),
    "shuffled": BARS.sample(frac=1, random_state=0)[BARS.columns[::-1]],
    "numbers as text": BARS.astype(str),
    "nullable": BARS.convert_dtypes(),
    "arrow": BARS.rename_axis("date").reset_index().convert_dtypes(dtype_backend="pyarrow"),
    "yfinance": pd.concat({"SPY": BARS.rename(columns=str.title)}, axis=1).swaplevel(axis=1),
    "a symbol in the index": pd.concat({"SPY": BARS}, names=["symbol", "timestamp"]),
    "no names": pd.DataFrame(BARS.to_numpy(), BARS.index),
    "an exchange's rows": pd.DataFrame(np.c_[BARS.index.as_unit("ms").asi8, BARS.to_numpy()]),
}


@pytest.mark.parametrize("form", FRAMES)
def test_a_frame_in_any_form_is_read_and_left_alone(form):
    before = FRAMES[form].copy()
    assert_same(qo.load_prices(FRAMES[form]), BARS)
    pd.testing.assert_frame_equal(FRAMES[form], before)


def test_a_series_is_closes_and_its_columns_are_apart():
    prices = qo.load_prices(BARS["close"].rename("SPY"))
    assert_same(prices, closes_of(BARS))
    prices.iloc[0, 0] = 1
    assert prices["close"].iloc[0] == BARS["close"].iloc[0]


def test_a_clean_frame_is_not_copied():
    assert np.shares_memory(read_market(BARS).frame["close"], BARS["close"])


def test_a_rule_sees_further_columns_and_the_users_own_index():
    given = BARS.tz_localize(None).assign(VIX=np.arange(40))
    frame = read_market(given[::-1]).frame
    assert frame.index.equals(given.index)
    assert list(frame["VIX"]) == list(range(40))
    assert list(qo.load_prices(given).columns) == list(BARS.columns)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (BARS.reset_index(drop=True), "No column holds dates"),
        (BARS["close"].reset_index(drop=True) * 300, "No column holds dates"),
        (BARS.iloc[:0], "no rows"),
        (BARS.iloc[:1], "1 bar with a price"),
        (BARS.drop(columns="close"), "closing price"),
        (BARS["close"].pct_change(), "not a positive price"),
        (BARS.set_axis(BARS.index.where(BARS.index.day != 5)), "Row 4.*has no time"),
        (BARS["close"].to_numpy(), "ndarray"),
        ([], "No prices"),
        ("missing.csv", "missing.csv.*does not exist"),
        (".", "folder"),
    ],
)
def test_what_is_no_prices_is_refused(source, words):
    refused(source, words)


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Europe/London", "America/Sao_Paulo", "Etc/GMT+12"])
def test_local_midnights_keep_their_date(saved, zone):
    bars = made_up(400, "D", "2017-01-01")
    midnights = bars.index.tz_localize(None).tz_localize(zone, nonexistent="shift_forward")
    local = bars.set_axis(midnights)
    assert_same(qo.load_prices(local), bars)
    assert_same(qo.load_prices(saved(local)), bars)
    assert_same(qo.load_prices(bars.set_axis(midnights.as_unit("s").asi8), timezone=zone), bars)


def test_a_time_zone_settles_the_hour_that_comes_twice(saved):
    wall = HOURLY.tz_convert("America/New_York").tz_localize(None)
    refused(saved(wall), "conflict.*2023-11-05 01:00.*time zone")
    for rows in (wall, wall[::-1]):
        assert_same(qo.load_prices(saved(rows), timezone="America/New_York"), HOURLY)


@pytest.mark.parametrize("pattern", ["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%y", "%m/%d/%y", "%y/%m/%d"])
def test_the_order_of_day_and_month_comes_from_the_whole_column(saved, pattern):
    bars = made_up(600, "h", "2024-03-01")
    assert_same(qo.load_prices(saved(bars, date_format=f"{pattern} %H:%M")), bars)


@pytest.mark.parametrize(("order", "pattern"), [("dmy", "%d/%m/%Y"), ("mdy", "%m/%d/%Y")])
def test_an_order_that_cannot_be_told_is_asked_for(saved, order, pattern):
    bars = made_up(10, "D", "2024-03-01")
    path = saved(bars, date_format=pattern)
    refused(path, "ambiguous")
    assert_same(qo.load_prices(path, date_format=order), bars)
    assert_same(qo.load_prices(path, date_format=pattern), bars)


def test_a_date_format_reads_what_is_not_recognised(saved):
    path = saved(BARS, date_format="%d%m%Y")
    refused(path, "Row 2.*give the date format")
    assert_same(qo.load_prices(path, date_format="%d%m%Y"), BARS)


def test_prices_are_adjusted_unless_the_raw_close_is_named():
    factor = np.where(np.arange(40) < 20, 2.0, 1.0)
    raw = BARS.assign(**{name: BARS[name] * factor for name in PRICES})
    both = raw.assign(**{"Adj Close": BARS["close"]})
    assert_same(qo.load_prices(both), BARS)
    assert_same(qo.load_prices(both, columns={"close": "adj close"}), BARS)
    assert_same(qo.load_prices(both, columns={"close": "close"}), raw)
    assert_same(qo.load_prices(both.drop(columns=["close", "volume"])), closes_of(BARS))


def test_rows_before_the_first_price_and_without_one_are_dropped():
    bars = BARS.copy()
    bars.iloc[[0, 2]], bars.iloc[[1, 9]] = 0, np.nan
    market = read_market(pd.concat([bars, bars[-2:]]))
    assert_same(market.frame, BARS.drop(BARS.index[[0, 1, 2, 9]]))
    assert market.dropped == 6


@pytest.mark.parametrize("column", PRICES)
@pytest.mark.parametrize("value", [0, -1, np.inf])
def test_a_later_impossible_price_is_refused_with_its_row(saved, column, value):
    path = saved(changed(BARS, 9, **{column: value})[::-1])
    refused(path, f"Row 32, column '{column}'.*not a positive price")
    assert_same(qo.load_prices(path, start=BARS.index[10]), BARS[10:])


def test_one_time_with_two_prices_is_refused_with_both_rows(saved):
    refused(saved(pd.concat([BARS, BARS[4:5] * 1.01])), "Rows 6 and 42 conflict")


def test_a_high_or_low_without_an_open_is_not_used():
    assert_same(qo.load_prices(BARS[["high", "low", "close"]]), closes_of(BARS))
    early = BARS.assign(open=BARS["open"].where(BARS.index >= BARS.index[5], 0))
    assert_same(qo.load_prices(early[PRICES]), pd.concat([closes_of(BARS[:5]), BARS[PRICES][5:]]))


def test_a_close_just_outside_its_bar_widens_it():
    market = read_market(changed(BARS, 3, close=BARS["high"].iloc[3] + 0.05))
    assert market.frame["high"].iloc[3] == market.frame["close"].iloc[3]
    assert "row 4" in market.notes[0]
    refused(BARS.assign(close=BARS["close"] / 2), "outside the high and low")


def long_table(key):
    return pd.concat(BASKET, names=[key, "date"]).reset_index().sort_values("date", kind="stable")


BASKETS = {
    "long": long_table("Ticker"),
    "long, by any name": long_table("firm"),
    "symbols on top": pd.concat(BASKET, axis=1),
    "roles on top": pd.concat(BASKET, axis=1).swaplevel(axis=1),
}


@pytest.mark.parametrize("form", BASKETS)
@pytest.mark.parametrize("in_file", [False, True])
def test_several_symbols_are_a_basket_or_one_is_picked(saved, form, in_file):
    source = BASKETS[form]
    if in_file:
        source = saved(source, index=not form.startswith("long"), index_label=None)
    markets = read_markets(source)
    assert [market.name for market in markets] == list(BASKET)
    for market, bars in zip(markets, BASKET.values(), strict=True):
        assert_same(market.frame, bars)
    assert_same(qo.load_prices(source, symbol="na"), BASKET["NA"])
    refused(source, "3 symbols: 'LOW', 'C', 'NA'")
    refused(source, "no symbol 'X'. Choose from 'LOW'", symbol="X")


def test_a_column_for_each_symbol_is_a_basket():
    closes = pd.DataFrame({name: bars["close"] for name, bars in BASKET.items()})
    closes.iloc[:10, 1] = np.nan
    assert [len(market.frame) for market in read_markets(closes)] == [40, 30, 40]
    assert_same(qo.load_prices(closes, symbol="C"), closes_of(BASKET["C"][10:]))
    tickers = ["SPY", "MA", "V", "CLS"]
    wordy = BARS[PRICES].set_axis(tickers, axis=1)
    assert [market.name for market in read_markets(wordy)] == tickers
    named = closes.set_axis(["Close_BTC-USD", "Close_ETH-USD", "Close_GC=F"], axis=1)
    assert [market.name for market in read_markets(named)] == ["BTC-USD", "ETH-USD", "GC=F"]


def test_a_basket_does_without_a_symbol_that_has_no_bars():
    markets = read_markets({"A": BARS, "B": BARS[:5]}, start="2024-02")
    assert [market.name for market in markets] == ["A"]
    assert "'B'" in markets[0].notes[-1]


def test_files_are_a_basket_unless_they_follow_one_another(saved):
    early, late = saved(BARS[:22], "X-2024-01.csv"), saved(BARS[22:], "X-2024-02.csv")
    assert_same(qo.load_prices([late, early]), BARS)
    both = [saved(BARS, "7203.csv"), saved(BARS, "6758.csv")]
    assert [market.name for market in read_markets(both)] == ["7203", "6758"]


@pytest.mark.parametrize(
    ("start", "end", "bars"),
    [
        ("2023-11-02", "2023-11-03", slice(24, 72)),
        (dt.date(2023, 11, 2), dt.date(2023, 11, 2), slice(24, 48)),
        ("2023-11-01 05:00", "2023-11-01T09:00+01:00", slice(5, 9)),
        (2023, "2023-11", slice(None)),
    ],
)
def test_start_and_end_are_both_kept(start, end, bars):
    assert_same(qo.load_prices(HOURLY, start=start, end=end), HOURLY[bars])


@pytest.mark.parametrize(
    ("span", "rule"), [("4h", "4h"), ("1d", "D"), ("1w", "W-MON"), ("1mo", "MS")]
)
def test_coarser_bars_are_those_of_pandas(span, rule):
    bars = made_up(3000, "h").sample(frac=0.4, random_state=0).sort_index()
    ways = {"open": "first", "high": "max", "low": "min", "close": "last", "volume": "sum"}
    expected = bars.resample(rule, closed="left", label="left").agg(ways).dropna()
    assert_same(qo.load_prices(bars, resample=span), expected)


def test_days_are_those_of_the_time_zone():
    days = qo.load_prices(HOURLY, resample="1d", timezone="America/New_York")
    local = HOURLY["volume"].tz_convert("America/New_York")
    assert days["volume"].set_axis(days.index.date).equals(local.groupby(local.index.date).sum())


def test_columns_can_be_named_or_numbered():
    odd = pd.DataFrame({"a": BARS["close"], "b": BARS["volume"]}).rename_axis("x").reset_index()
    refused(odd, "--column close=")
    expected = closes_of(BARS).assign(volume=BARS["volume"])
    assert_same(qo.load_prices(odd, columns={"time": "x", "close": "A", "volume": 3}), expected)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"symbl": "A"}, "Did you mean 'symbol'"),
        ({"start": "01/02/2024"}, "is no date"),
        ({"start": "2030"}, "0 bars with a price between"),
        ({"resample": "1h"}, "only be made coarser"),
        ({"resample": "1M"}, "such as 4h"),
        ({"resample": "12mo"}, "only one bar"),
        ({"columns": {"close": "Last"}}, "no column 'Last'"),
        ({"columns": {"Close": "close"}}, "Did you mean 'close'"),
        ({"columns": ["close"]}, "dict"),
        ({"date_format": "european"}, "Unknown date format"),
        ({"timezone": "Mars/Olympus"}, "Unknown time zone"),
    ],
)
def test_a_bad_option_is_refused(options, words):
    refused(BARS, words, **options)


@pytest.mark.parametrize(("name", "bars"), [("btc", 16_882), ("nasdaq", 5_031)])
def test_the_demo_prices_are_read_by_name(name, bars):
    assert len(qo.load_prices(name)) == bars
