"""Containers, encodings, damage and limits."""

import gzip
import zipfile

import pandas as pd
import pytest

import qoverfit as qo
from qoverfit.market import limits
from qoverfit.market.prices import read_markets
from qoverfit.market.tables import files
from tests.market.samples import assert_same, made_up

BARS = made_up(150).rename_axis("date")
NAIVE = BARS.tz_localize(None)
TEXT = NAIVE.to_csv(lineterminator="\n")
WRITERS = {
    **dict.fromkeys(["csv", "csv.gz", "csv.bz2", "csv.xz", "zip"], NAIVE.to_csv),
    "xlsx": NAIVE.to_excel,
    "parquet": BARS.to_parquet,
    "feather": BARS.reset_index().to_feather,
    "json.gz": lambda path: BARS.to_json(path, date_format="iso"),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_container_is_read_whole_and_refused_when_cut(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"prices.{suffix}")
    assert_same(qo.load_prices(path), BARS)
    if suffix != "csv":
        path.write_bytes(path.read_bytes()[:-200])
        with pytest.raises(qo.InputError, match="damaged"):
            qo.load_prices(path)


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, suffix):
    WRITERS[suffix](path := tmp_path / f"prices.{suffix}")
    size = "MAX_DOCUMENT_BYTES" if suffix in ("xlsx", "json.gz") else "MAX_BYTES"
    for limit, value in {"MAX_ROWS": 100, size: 4000}.items():
        with monkeypatch.context() as patch:
            patch.setattr(limits, limit, value)
            with pytest.raises(qo.InputError, match="limit"):
                qo.load_prices(path)


def test_too_many_rows_are_refused_before_any_is_parsed(tmp_path, monkeypatch):
    monkeypatch.delattr(files, "delimited_table")
    million = gzip.compress(b"1,2\n" * 1_000_000)
    (path := tmp_path / "big.csv.gz").write_bytes(million * 31)
    with pytest.raises(qo.InputError, match="limit of 30,000,000"):
        qo.load_prices(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_common_encoding_and_line_end_is_read(tmp_path, encoding, end):
    text = "Société Générale\n\n" + TEXT.replace("close", "clôture")
    (path := tmp_path / "prices.csv").write_bytes(text.replace("\n", end).encode(encoding))
    assert_same(qo.load_prices(path), BARS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_is_no_part_of_the_data(tmp_path, encoding):
    rows = {"bare.csv": NAIVE.to_csv(header=False), "rows.json": NAIVE.to_json(date_format="iso")}
    for name, text in rows.items():
        (path := tmp_path / name).write_text(text, encoding)
        assert_same(qo.load_prices(path), BARS)


def test_downloads_pasted_together_are_one_history(tmp_path):
    parts = [f"Export of ACME\n{part.to_csv()}\n" for part in (NAIVE[130:], NAIVE[:140])]
    (path := tmp_path / "prices.csv").write_text("".join(parts) + "Total,,,,,123\n")
    assert_same(qo.load_prices(path), BARS)


@pytest.mark.parametrize("row", [2, 60, 140, 150])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda cells: [cells[0].replace("2024", "2O24"), *cells[1:]],
        lambda cells: ["", *cells[1:]],
        lambda cells: [*cells[:4], "about 100", cells[5]],
        lambda cells: [*cells[:2], *cells[2].split("."), *cells[3:]],
    ],
    ids=["mistyped date", "no date", "words", "stray separator"],
)
def test_a_spoilt_row_is_refused_by_its_number(tmp_path, row, spoil):
    lines = TEXT.splitlines()
    lines[row - 1] = ",".join(spoil(lines[row - 1].split(",")))
    (path := tmp_path / "prices.csv").write_text("\n".join(lines))
    with pytest.raises(qo.InputError, match=rf"Row {row}\b"):
        qo.load_prices(path)


def test_a_download_cut_inside_its_last_close_is_refused(tmp_path):
    (path := tmp_path / "prices.csv").write_text(TEXT[: TEXT.rindex(",") - 4])
    with pytest.raises(qo.InputError, match=r"row 151.*cut short"):
        qo.load_prices(path)


def test_the_rows_of_a_header_keep_their_names(tmp_path):
    columns = pd.MultiIndex.from_product([[5, 10], [40, 80]], names=["fast", "slow"])
    for index_name in ("date", None):
        frame = NAIVE.iloc[:, :4].set_axis(columns, axis=1).rename_axis(index_name)
        frame.to_csv(path := tmp_path / "sweep.csv")
        table = files.read_table(path)
        assert table.level_names == ("fast", "slow")
        assert list(table.levels.values())[1:3] == [("5", "40"), ("5", "80")]


def test_quoted_cells_may_hold_line_breaks(tmp_path):
    frame = NAIVE.rename(columns="{} \n".format)
    frame.insert(0, "remark", ["two\nlines", *[""] * 149])
    frame.to_csv(path := tmp_path / "prices.csv")
    assert_same(qo.load_prices(path), BARS)


def test_three_decimals_after_a_comma_are_not_thousands(tmp_path):
    path = tmp_path / "prices.tsv"
    NAIVE.astype({"volume": int}).to_csv(path, sep="\t", decimal=",", float_format="%.3f")
    assert_same(qo.load_prices(path), BARS)


def test_a_sheet_for_each_symbol_is_a_basket(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["made up"]}).to_excel(book, sheet_name="About", index=False)
        NAIVE[:9].to_excel(book, sheet_name="SPY")
        NAIVE[9:20].to_excel(book, sheet_name="QQQ")
    assert {each.name: len(each.frame) for each in read_markets(path)} == {"SPY": 9, "QQQ": 11}


def test_an_archive_of_several_tables_is_refused_with_their_names(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "both.zip", "w") as archive:
        for name in ("a.csv", "b.csv", "__MACOSX/._a.csv"):
            archive.writestr(name, TEXT)
    with pytest.raises(qo.InputError, match=r"several files: 'a.csv', 'b.csv'\."):
        qo.load_prices(path)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_a_missing_extra_is_named(tmp_path, monkeypatch, suffix):
    WRITERS[suffix](path := tmp_path / f"prices.{suffix}")
    monkeypatch.setattr(files, "find_spec", lambda _: None)
    with pytest.raises(qo.InputError, match=r"pip install.*\[files\]"):
        qo.load_prices(path)
