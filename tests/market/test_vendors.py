"""Vendors' layouts, each read with no options."""

import json
from pathlib import Path

import pandas as pd
import pytest

import qoverfit as qo
from tests.market.samples import PRICES, assert_same, closes_of, made_up

FORMATS = Path(__file__).parent / "formats"
EXPECTED = json.loads((FORMATS / "expected.json").read_text())
DAILY = made_up(level=1000)
HOURLY = made_up(60, "h", "2024-01-12 18:00")


@pytest.mark.parametrize("name", [name for name in EXPECTED if "bars" in EXPECTED[name]])
def test_a_saved_export_is_read(name):
    prices, expected = qo.load_prices(FORMATS / name), EXPECTED[name]
    assert list(prices.columns[:4]) == PRICES
    assert len(prices) == expected["bars"]
    assert list(prices.index[[0, -1]]) == [pd.Timestamp(expected[end]) for end in ("first", "last")]
    closes = [*prices["close"].iloc[[0, -1]], prices["close"].sum()]
    wanted = [expected[figure] for figure in ("first_close", "last_close", "close_sum")]
    assert closes == pytest.approx(wanted, rel=1e-9)
    assert (prices["high"] > prices["low"]).any() == ("fred" not in name)


@pytest.mark.parametrize("name", [name for name in EXPECTED if "error" in EXPECTED[name]])
def test_a_faulty_export_is_refused_with_the_cause(name):
    with pytest.raises(qo.InputError) as refusal:
        qo.load_prices(FORMATS / name)
    cause = str(refusal.value).lower().partition(name)[2]
    assert any(word in cause for word in EXPECTED[name]["error"])


def fields(bars):
    """Each bar's values by letter; capitals have a decimal comma."""
    for number, (t, bar) in enumerate(bars.iterrows()):
        plain = dict(zip("ohlc", bar[PRICES], strict=True))
        european = {
            key.upper(): f"{x:_.2f}".translate({46: ",", 95: "."}) for key, x in plain.items()
        }
        seconds = int(t.timestamp())
        times = {"t": t, "s": seconds, "ms": seconds * 1000, "serial": seconds / 86_400 + 25_569}
        times |= {"ny": t.tz_convert("America/New_York")}
        yield plain | european | times | {"v": int(bar["volume"]), "n": number}


def case(name, header, row, bars=DAILY, footer=""):
    """A file's text, as a header and the template of a row, and the bars that it holds."""
    text = "\n".join([*filter(None, [header]), *(row.format(**each) for each in fields(bars))])
    if "{o" not in row.lower():
        bars = closes_of(bars).assign(volume=bars["volume"])
    return pytest.param(text + footer, bars if "{v" in row else bars[PRICES], id=name)


OHLCV = "{o},{h},{l},{c},{v}"
TEXTS = [
    case("interactive brokers", ",date,open,high,low,close,volume,average,barCount",
         "{n},{t:%Y%m%d  %H:%M:%S}," + OHLCV + ",{c},7", HOURLY),
    case("interactive brokers, zoned", "Date,Open,High,Low,Close,Volume",
         "{ny:%Y%m%d %H:%M:%S} US/Eastern," + OHLCV, HOURLY),
    case("polygon flat file", "ticker,volume,open,close,high,low,window_start,transactions",
         "SPY,{v},{o},{c},{h},{l},{ms}000000,12", HOURLY),
    case("polygon letters", "v,vw,o,c,h,l,t,n", "{v},{c},{o},{c},{h},{l},{ms},3", HOURLY),
    case("alpaca", "symbol,timestamp,open,high,low,close,volume,trade_count,vwap",
         "SPY,{t}," + OHLCV + ",5,{c}", HOURLY),
    case("databento", "ts_event,rtype,publisher_id,instrument_id,open,high,low,close,volume,symbol",
         "{t:%Y-%m-%dT%H:%M:%S}.000000000Z,34,1,4916," + OHLCV + ",ESH4", HOURLY),
    case("coingecko", "snapped_at,price,market_cap,total_volume",
         "{t:%Y-%m-%d %H:%M:%S} UTC,{c},1500000000.0,{v}"),
    case("stooq bulk", "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>,<OPENINT>",
         "AAPL.US,60,{t:%Y%m%d,%H%M%S}," + OHLCV + ",0", HOURLY),
    case("stooq bulk, daily", "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>",
         "AAPL.US,D,{t:%Y%m%d},000000," + OHLCV),
    case("stooq polish", "Data,Otwarcie,Najwyzszy,Najnizszy,Zamkniecie,Wolumen", "{t:%F}," + OHLCV),
    case("finam", "<TICKER>;<PER>;<DATE>;<TIME>;<OPEN>;<HIGH>;<LOW>;<CLOSE>;<VOL>",
         "SBER;60;{t:%d/%m/%y;%H:%M};{o};{h};{l};{c};{v}", HOURLY),
    case("metastock", "", "ACME,{t:%Y%m%d}," + OHLCV),
    case("metatrader 5 chart", "", "{t:%Y.%m.%d %H:%M}," + OHLCV + ",0", HOURLY),
    case("kibot", "", "{t:%m/%d/%Y,%H:%M}," + OHLCV, HOURLY),
    case("clock as a number", "", "{t:%m/%d/%Y,%H%M}," + OHLCV, HOURLY),
    case("date and clock as numbers", "", "{t:%Y%m%d,%H%M%S}," + OHLCV, HOURLY),
    case("tradestation", '"Date","Time","Open","High","Low","Close","Up","Down"',
         "{t:%m/%d/%Y,%H:%M},{o},{h},{l},{c},5,6", HOURLY),
    case("sierra chart", "Date, Time, Open, High, Low, Last, Volume, NumberOfTrades, BidVolume",
         "{t.year}/{t.month}/{t.day}, {t:%H:%M:%S}, {o}, {h}, {l}, {c}, {v}, 3, 4", HOURLY),
    case("barchart", "Time,Open,High,Low,Last,Change,%Chg,Volume,Open Int",
         "{t:%m/%d/%Y},{o},{h},{l},{c},-1.5,-0.15%,{v},0",
         footer='\n"Downloaded from Barchart.com as of 03-01-2024 09:15am CST"\n'),
    case("wsj", "Date, Open, High, Low, Close", "{t:%m/%d/%y}, {o}, {h}, {l}, {c}"),
    case("marketwatch", "Date,Open,High,Low,Close,Volume",
         '{t:%m/%d/%Y},"{o:,}","{h:,}","{l:,}","{c:,}","{v:,}"'),
    case("yahoo page", "Date\tOpen\tHigh\tLow\tClose*\tAdj Close**\tVolume",
         "{t:%b} {t.day}, {t.year}\t{o:,}\t{h:,}\t{l:,}\t{c:,}\t{c:,}\t{v:,}"),
    case("google finance", "Date,Open,High,Low,Close,Volume", "{t.day}-{t:%b-%y}," + OHLCV),
    case("nse india", "Date ,series ,OPEN ,HIGH ,LOW ,PREV. CLOSE ,ltp ,close ,vwap ,"
         "52W H ,52W L ,VOLUME ,VALUE ,No of trades",
         '{t:%d-%b-%Y},EQ,{o},{h},{l},{o},{l},{c},{h},1500,900,{v},"1,23,45,678.90",9'),
    case("bse", "Date,Open Price,High Price,Low Price,Close Price,WAP,No.of Shares,No. of Trades",
         "{t:%d-%B-%Y},{o},{h},{l},{c},{c},{v},4"),
    case("bloomberg", "Security,SPX\nPeriod,D\n\nDate,PX_LAST,PX_OPEN,PX_HIGH,PX_LOW,PX_VOLUME",
         "{t:%m/%d/%Y},{c},{o},{h},{l},{v}"),
    case("tiingo", "date,close,high,low,open,volume,adjClose,"
         "adjHigh,adjLow,adjOpen,adjVolume,div",
         "{t},{c},{h},{l},{o},{v},{c},{h},{l},{o},{v},0"),
    case("quandl futures",
         "Date,Open,High,Low,Last,Change,Settle,Volume,Previous Day Open Interest",
         "{t:%F},{o},{h},{l},{c},1,{c},{v},100"),
    case("quantmod", '"Index" "SPY.Open" "SPY.High" "SPY.Low" "SPY.Close" "SPY.Volume"',
         "{t:%F} {o} {h} {l} {c} {v}"),
    case("r row names", '"open","high","low","close"', '"{t:%F}",{o},{h},{l},{c}'),
    case("fxcm", "DateTime,BidOpen,BidHigh,BidLow,BidClose,AskOpen,AskHigh,AskLow,AskClose",
         "{t:%m/%d/%Y %H:%M:%S}.000,{o},{h},{l},{c},{h},{h},{h},{h}", HOURLY),
    case("dukascopy platform", "Time (UTC),Open,High,Low,Close,Volume ",
         "{t:%Y.%m.%d %H:%M:%S}," + OHLCV, HOURLY),
    case("coinbase order", "", "{s},{l},{h},{o},{c},{v}", HOURLY),
    case("bitfinex order", "", "{ms},{o},{c},{h},{l},{v}", HOURLY),
    case("coindesk", "Coin,Date,Closing Price (USD),24h Open (USD),24h High (USD),24h Low (USD)",
         "BTC,{t:%F},{c},{o},{h},{l}"),
    case("cryptocompare", "time,high,low,open,volumefrom,volumeto,close,conversionType",
         "{s},{h},{l},{o},{v},1e9,{c},direct", HOURLY),
    case("binance, named", "Open time,Open,High,Low,Close,Volume,Close time,Quote asset volume",
         "{t:%F %T}," + OHLCV + ",{t:%F %H}:59:59.999,1e6", HOURLY),
    case("investing.com german", '"Datum","Zuletzt","Eröffn.","Hoch","Tief","Vol.","+/- %"',
         '"{t:%d.%m.%Y}","{C}","{O}","{H}","{L}","{v}","0,45%"'),
    case("investing.com turkish", '"Tarih","Şimdi","Acilis","Yüksek","Düşük","Hac.","Fark %"',
         '"{t:%d.%m.%Y}","{C}","{O}","{H}","{L}","{v}","0,45%"'),
    case("investing.com spanish", "Fecha;Último;Apertura;Máximo;Mínimo;Vol.;% var.",
         "{t:%d/%m/%Y};{C};{O};{H};{L};{v};0,45%"),
    case("chinese", "日期,开盘,收盘,最高,最低,成交量,成交额",
         "{t.year}年{t.month}月{t.day}日,{o},{c},{h},{l},{v},9"),
    case("tushare", "ts_code,trade_date,open,high,low,close,pre_close,change,pct_chg,vol,amount",
         "000001.SZ,{t:%Y%m%d},{o},{h},{l},{c},{o},1,1,{v},5"),
    case("excel hint", "sep=;\nDatum;Uhrzeit;Eröffnung;Hoch;Tief;Schluss",
         "{t:%d.%m.%y;%H:%M};{O} €;{H} €;{L} €;{C} €", HOURLY, footer="\n;;;;;\n;;;;;\n"),
    case("excel serials", "Date,Open,High,Low,Close,Volume", "{serial}," + OHLCV, HOURLY),
    case("twelve hour clock", "Date,Open,High,Low,Close,Volume",
         "{t.month}/{t.day}/{t.year} {t:%I:%M:%S %p}," + OHLCV, HOURLY),
    case("weekday", "Date,Close", '"{t:%A, %B %d, %Y}",{c}'),
    case("macrotrends", 'Macrotrends Data Download\n\n"Disclaimer: as is, for 1 use."\n\n'
         "date,open,high,low,close,volume", "{t:%F}," + OHLCV),
    case("ecb", '"DATE","TIME PERIOD","US dollar/Euro (EXR.D.USD.EUR.SP00.A)"',
         '"{t:%F}","{t:%d %b %Y}","{c}"'),
    case("crsp", "PERMNO,date,TICKER,PRC,VOL,RET", "14593,{t:%Y%m%d},AAPL,{c},{v},-0.01"),
    case("one close with no header", "", "{t:%F},{c}"),
    case("lean", "", "{t:%Y%m%d %H:%M}," + OHLCV, HOURLY),
    case("comments", "# made by a script\n# 2024-03-01\ntime|open|high|low|close",
         "{s}|{o}|{h}|{l}|{c}", HOURLY),
    case("ccxt through pandas", ",0,1,2,3,4,5", "{n},{ms}," + OHLCV, HOURLY),
    case("another close beside", "date,spy_open,spy_high,spy_low,spy_close,vix_close",
         "{t:%F},{o},{h},{l},{c},20"),
    case("metatrader quotes", "<DATE>\t<TIME>\t<BID>\t<ASK>\t<LAST>\t<VOLUME>",
         "{t:%Y.%m.%d\t%H:%M:%S}.000\t{c}\t{h}\t\t", HOURLY),
    case("printed frame", "date        open    high    low   close", "{t:%F}  {o}  {h}  {l}  {c}"),
    case("yahoo with no header", "", "{t:%F},{o},{h},{l},{c},{c},{v}"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "bars"), TEXTS)
def test_a_layout_in_text_is_read(tmp_path, text, bars):
    (path := tmp_path / "export.csv").write_text(text, encoding="utf-8")
    assert_same(qo.load_prices(path), bars)


ROWS = list(fields(HOURLY))
NAMES = dict(zip([*PRICES, "volume"], "ohlcv", strict=True))


def lists(*keys):
    return [[str(row[key]) if key != "s" else row[key] for key in keys] for row in ROWS]


def records(time, key="s", names=NAMES):
    return [{time: str(row[key])} | {name: row[k] for name, k in names.items()} for row in ROWS]


def columns(names):
    return {name: [row[key] for row in ROWS] for name, key in names.items()}


LETTERS = {key: key for key in "ohlcv"}
DOCUMENTS = {
    "binance": lists("ms", *"ohlcv", "ms", "v"),
    "kraken": {"error": [], "result": {"XXBTZUSD": lists("s", *"ohlc", "l", "v", "n"), "last": 1}},
    "bybit": {"retCode": 0, "result": {"symbol": "X", "list": lists("ms", *"ohlcv")[::-1]}},
    "kucoin": {"code": "200000", "data": lists("s", *"ochlv")[::-1]},
    "polygon": {"ticker": "SPY", "adjusted": True, "results": records("t", "ms", LETTERS)},
    "alpaca": {"bars": {"SPY": records("t", "t", LETTERS)}, "next_page_token": None},
    "finnhub": columns(LETTERS | {"t": "s"}) | {"s": "ok"},
    "twelve data": {"meta": {"symbol": "SPY"}, "values": records("datetime", "t"), "status": "ok"},
    "alpha vantage": {
        "Meta Data": {"1. Information": "Intraday", "2. Symbol": "IBM"},
        "Time Series (60min)": {
            f"{row['t']:%F %T}": {
                f"{n}. {name}": str(row[key]) for n, (name, key) in enumerate(NAMES.items(), 1)
            }
            for row in ROWS[::-1]
        },
    },
    "yahoo chart": {
        "chart": {
            "result": [
                {"meta": {"symbol": "SPY", "validRanges": ["1d", "5d"]}}
                | columns({"timestamp": "s"})
                | {"indicators": {"quote": [columns(NAMES)]}}
            ],
            "error": None,
        }
    },
    "oanda": {
        "instrument": "EUR_USD",
        "candles": [
            {"complete": True, "volume": row["v"], "time": f"{row['t']:%FT%T}.000000000Z"}
            | {"mid": {key: str(row[key]) for key in "ohlc"}}
            for row in ROWS
        ],
    },
} | {
    f"pandas {orient}": json.loads(HOURLY.to_json(orient=orient, date_format="iso"))
    for orient in ("columns", "index", "split", "table")
}


@pytest.mark.parametrize("vendor", DOCUMENTS)
def test_a_layout_in_json_is_read(tmp_path, vendor):
    (path := tmp_path / "export.json").write_text(json.dumps(DOCUMENTS[vendor]))
    assert_same(qo.load_prices(path), HOURLY)


def test_of_several_series_in_json_the_prices_are_read(tmp_path):
    series = {"market_caps": "v", "prices": "c", "total_volumes": "v"}
    document = {name: [[row["ms"], row[key]] for row in ROWS] for name, key in series.items()}
    (path := tmp_path / "coingecko.json").write_text(json.dumps(document))
    assert_same(qo.load_prices(path), closes_of(HOURLY))


def test_json_with_a_record_on_each_line_is_read(tmp_path):
    (path := tmp_path / "bars.jsonl").write_text("\n".join(map(json.dumps, records("time"))))
    assert_same(qo.load_prices(path), HOURLY)
