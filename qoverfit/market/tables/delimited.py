"""Tables in text: any common separator and decimal mark."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO

import pandas as pd

from qoverfit.errors import InputError
from qoverfit.market.tables.layout import (
    HEAD_ROWS,
    NUMBER,
    STAMP,
    Layout,
    find_layout,
    kind,
)
from qoverfit.market.tables.numbers import decimal_mark
from qoverfit.market.tables.table import Table, quoted

_SEPARATORS = (",", ";", "\t", "|")
_SPACES = " "


def delimited_table(stream: IO[bytes], head: str, encoding: str) -> Table:
    """Read a stream whose first lines are `head`."""
    lines = _records(list(islice(io.StringIO(head, newline=None), HEAD_ROWS)))
    separator = _separator(lines)
    rows = [_cells(line, separator) for line in lines]
    layout = find_layout(rows)
    width = len(layout.kinds)
    if separator == _SPACES and any(len(row) > width for row in layout.header):
        raise InputError("The header has more words than there are columns. Separate by commas.")
    data = rows[layout.start :]
    numeric = [i for i, held in enumerate(layout.kinds) if held == NUMBER]
    decimal, notes = _decimal(
        [[row[i] for row in data if i < len(row)] for i in numeric], separator
    )

    # Skipping spaces slows the parser by a quarter, and bare numbers are read without it.
    padded = len(numeric) < width or any(" " in line for line in lines[layout.start :])
    read_rows = partial(
        _read_rows, layout=layout, separator=separator, decimal=decimal, padded=padded
    )

    @contextmanager
    def body_text() -> Iterator[IO[str]]:
        stream.seek(0)
        text = io.TextIOWrapper(stream, encoding, errors="replace")
        for _ in range("".join(lines[: layout.start]).count("\n")):
            text.readline()
        try:
            yield text
        finally:
            text.detach()

    for number, row in enumerate(data, layout.start + 1):
        if any(row[width:]) and (row is data[0] or layout.is_data(row)):
            raise _too_wide(number, lines[number - 1], width)
    try:
        with body_text() as text:
            body = read_rows(text)
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        with body_text() as text:
            count = _rows_above_footer(text, layout, separator, error)
        with body_text() as text:
            body = read_rows(text, count=count)
    return layout.table(body, decimal, notes)


def _records(lines: list[str]) -> list[str]:
    """The lines, with those that a quoted cell runs over joined into one."""
    records, first = [], 0
    while first < len(lines):
        last = first
        if lines[first].count('"') % 2 and re.search(r'(?:^|[,;\t|])"[^"]*$', lines[first]):
            closing = (at for at in range(first + 1, len(lines)) if lines[at].count('"') % 2)
            last = next(closing, first)
        records.append("".join(lines[first : last + 1]))
        first = last + 1
    return records


def _read_rows(
    text: IO[str],
    layout: Layout,
    separator: str,
    decimal: str,
    padded: bool,
    count: int | None = None,
) -> pd.DataFrame:
    with warnings.catch_warnings():
        # A remark among numbers makes a column of mixed types, which is sorted out cell by cell.
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)  # it warns of cells left out
        return pd.read_csv(
            text,
            sep=r"\s+" if separator == _SPACES else separator,
            decimal=decimal,
            names=range(len(layout.kinds)),
            index_col=False,
            nrows=count,
            dtype={i: object for i, held in enumerate(layout.kinds) if held == STAMP},
            skipinitialspace=padded,
            skip_blank_lines=False,  # so that a row's number is its line's
            keep_default_na=False,  # "NA" is a ticker
            na_values=["", "NaN", "nan", "null", "NULL"],
        )


def _cells(line: str, separator: str) -> list[str]:
    text = line.strip() if separator == _SPACES else line.rstrip("\n")
    try:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [text]


def _separator(lines: list[str]) -> str:
    """The separator that yields the most cells that are dates or numbers."""
    filled = [line for line in lines if re.search(r"\d", line)]
    some = filled[:: len(filled) // 12 + 1]

    def figures(separator: str) -> list[int]:
        rows = (_cells(line, separator)[:50] for line in some)
        return [sum(kind(cell) in (NUMBER, STAMP) for cell in row) for row in rows]

    counts = {separator: figures(separator) for separator in _SEPARATORS}
    best = max(counts, key=lambda separator: sum(counts[separator]))
    # Spaces come last, because they also stand inside stamps and numbers.
    if max(counts[best], default=0) < 2 and sum(figures(_SPACES)) > sum(counts[best]):
        return _SPACES
    return best


def _decimal(columns: list[list[object]], separator: str) -> tuple[str, list[str]]:
    if mark := decimal_mark(columns):
        return mark, []
    texts = [str(cell) for cells in columns for cell in cells]
    with_comma = next((text for text in texts if "," in text), None)
    if with_comma is None:
        pointless = separator == ";" and not any("." in text for text in texts)
        return "," if pointless else ".", []
    mark, meaning = (",", "the decimal mark") if separator == ";" else (".", "marking thousands")
    return mark, [f"Took the comma in {quoted(with_comma)} as {meaning}; no number settles it."]


def _rows_above_footer(text: IO[str], layout: Layout, separator: str, error: Exception) -> int:
    """After pandas met a line that does not fit: the rows above it, if only remarks follow."""
    place = re.search(r"in line (\d+)|at row (\d+)", str(error))
    if not place:
        raise InputError(f"The text cannot be read as a table: {error}") from error
    count = int(place[1]) - 1 if place[1] else int(place[2])
    rest = list(islice(text, count, count + HEAD_ROWS))
    if not rest or any(layout.is_data(_cells(line, separator)) for line in rest):
        raise _too_wide(layout.start + count + 1, "".join(rest[:1]), len(layout.kinds)) from error
    return count


def _too_wide(number: int, line: str, width: int) -> InputError:
    return InputError(
        f"Row {number} does not have the table's {width} columns: {quoted(line.strip())}. "
        "Look for a stray separator or quote."
    )
