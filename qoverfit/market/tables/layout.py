"""Where the table is among titles, header rows and footers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median_low

import pandas as pd

from qoverfit.errors import InputError
from qoverfit.market.tables.numbers import is_number
from qoverfit.market.tables.table import Table, distinct_names, is_blank, quoted, words
from qoverfit.market.tables.times import is_stamp

Row = Sequence[object]

#: How many rows from the top are looked at.
HEAD_ROWS = 120
_LONGEST_FOOTER = 50
_TIME_WORD = re.compile(
    r"date|time|stamp|epoch|unix|datum|zeit|fecha|hora|heure|tarih|дата|время|日期|时间|時間|日付"
    r"|\b(?:t|ts|dt|day|data|month|period|mts|ora|dia|jour|tag|start|begin|utc|gmt)\b"
)
STAMP, NUMBER, TEXT, BLANK = "stamp", "number", "text", "blank"


def kind(cell: object) -> str:
    if is_blank(cell):
        return BLANK
    return NUMBER if is_number(cell) else STAMP if is_stamp(cell) else TEXT


@dataclass(frozen=True)
class Layout:
    """The shape of a table.

    Attributes
    ----------
    start : how many rows lie above the first row of data.
    kinds : what each column holds.
    header : the rows that name the columns; none, one or several.
    level_names : what each of several is called.
    """

    start: int
    kinds: list[str]
    header: list[list[str]]
    level_names: tuple[str, ...] = ()

    @property
    def key(self) -> int:
        """The column that tells a row of data from any other."""
        return self.kinds.index(STAMP if STAMP in self.kinds else NUMBER)

    def is_keyed(self, row: Row) -> bool:
        return len(row) > self.key and kind(row[self.key]) == self.kinds[self.key]

    def is_full(self, row: Row) -> bool:
        """Whether at least half of the columns of numbers have theirs."""
        columns = [i for i, held in enumerate(self.kinds) if held == NUMBER and i != self.key]
        return 2 * sum(i < len(row) and is_number(row[i]) for i in columns) >= len(columns)

    def is_data(self, row: Row) -> bool:
        """Whether a row is data, be its key mistyped, rather than a total or a remark."""
        mistyped = len(row) > self.key and re.match(r"\s*\d", str(row[self.key]))
        return self.is_keyed(row) or (bool(mistyped) and self.is_full(row))

    def table(self, body: pd.DataFrame, decimal: str | None, notes: Sequence[str] = ()) -> Table:
        """Name the rows from `start` on, and drop blank rows, repeated headers and the footer."""
        labels = list(zip(*self.header, strict=True))[: body.shape[1]]
        numbers = (str(position + 1) for position in range(body.shape[1]))
        names = distinct_names(map(" ".join, labels) if labels else numbers)
        body = body.set_axis(names, axis=1)
        body.index = pd.RangeIndex(self.start + 1, self.start + 1 + len(body))
        keys = body.iloc[:, self.key]
        unwanted = keys.isna().to_numpy(copy=True)
        if unwanted.any():
            unwanted[unwanted] = body[unwanted].isna().all(axis=1)
        if labels and keys.dtype.kind == "O":
            unwanted |= keys.to_numpy(object) == labels[self.key][0]
        if unwanted.any():
            body = body[~unwanted]
        tail = body.iloc[-_LONGEST_FOOTER:].to_numpy(object)[::-1]
        footer = next((count for count, row in enumerate(tail) if self.is_data(row)), 0)
        if footer:
            first = next(iter(body.iloc[-footer].dropna()))
            notes = [
                *notes,
                f"Left out the footer from row {body.index[-footer]}: {quoted(first)}.",
            ]
            body = body.iloc[:-footer]
        levels = dict(zip(names, labels, strict=True)) if len(self.header) > 1 else None
        return Table(body, levels, decimal, bool(labels), tuple(notes), self.level_names)


def grid_table(grid: pd.DataFrame) -> Table:
    """The table in a grid of cells, such as a worksheet."""
    layout = find_layout(grid.iloc[:HEAD_ROWS].to_numpy(object).tolist())
    return layout.table(grid.iloc[layout.start :].infer_objects(), None)


def find_layout(rows: Sequence[Row]) -> Layout:
    """The layout that the first rows of a file show."""
    kinds = [[kind(cell) for cell in row] for row in rows]
    figures = [row.count(NUMBER) + row.count(STAMP) for row in kinds]
    if not any(figures):
        first = next((row for row in rows if not all(map(is_blank, row))), None)
        if first is None:
            raise InputError("The file is empty.")
        shown = quoted(" ".join(_text(cell) for cell in first))
        raise InputError(f"The file has no rows of dates or numbers. It begins {shown}.")
    usual = median_low([count for count in figures if count])
    body = [row for row, count in zip(kinds, figures, strict=True) if count >= usual]
    width = Counter(map(len, body)).most_common(1)[0][0]
    columns = [_column_kind([row[i] for row in body if i < len(row)]) for i in range(width)]
    if STAMP not in columns and NUMBER not in columns:
        raise InputError("The file has no column of dates or numbers.")
    shape = Layout(0, columns, [])
    keyed = [i for i, row in enumerate(rows) if shape.is_keyed(row)]
    start = next((i for i in keyed if shape.is_full(rows[i])), keyed[0])
    for above in reversed(range(start)):
        if shape.is_keyed(rows[above]) or _lost_its_key(rows, above, shape):
            start = above
        elif set(kinds[above]) - {BLANK}:
            break
    if [_text(cell) for cell in rows[start]] == [str(i) for i in range(max(width, 2))]:
        start += 1  # pandas' default column names
    return _with_header(replace(shape, start=start), rows[:start])


def _column_kind(kinds: list[str]) -> str:
    counts = Counter(kinds)
    return max((STAMP, NUMBER, TEXT), key=counts.__getitem__) if set(kinds) - {BLANK} else BLANK


def _lost_its_key(rows: Sequence[Row], at: int, shape: Layout) -> bool:
    """A first row whose date is mistyped or missing must be refused, not taken for a title."""
    row = rows[at]
    under_names = at > 0 and [kind(cell) for cell in rows[at - 1]] == [TEXT] * len(shape.kinds)
    missing = under_names and shape.is_full(row) and all(map(is_blank, row[shape.key :][:1]))
    return (missing or shape.is_data(row)) and any(map(is_number, row))


def _with_header(shape: Layout, above: Sequence[Row]) -> Layout:
    """Add the row that names the columns, or the rows that name them only together."""
    used = [i for i, held in enumerate(shape.kinds) if held != BLANK]
    width = len(shape.kinds)
    texts = [[_text(cell) for cell in row] for row in above]
    texts = [row + [""] * (width - len(row)) for row in texts if any(row)]

    def names(row: list[str]) -> list[str]:
        return [row[i] for i in used if row[i] and i != shape.key]

    needed = len(used) - 1
    wide = [row for row in texts if 2 * len(names(row)) >= needed and (names(row) or not needed)]
    if not wide:
        return shape
    full = [row[:width] for row in wide if len(names(row)) == needed]
    best = max(wide, key=lambda row: (len(set(names(row))), names_time(row[shape.key])))
    # pandas writes a row for each level of the columns, then the index's name alone.
    index_name = "" if names(texts[-1]) else texts[-1][shape.key]
    together = len(set(zip(*map(names, full), strict=True)))
    if len(full) > 1 and (index_name or len(set(names(best))) < together == needed):
        level_names = tuple(row[shape.key] for row in full)
        for level, row in enumerate(full):
            row[shape.key] = index_name if level == 0 else ""
        return replace(shape, header=full, level_names=level_names)
    if shape.key == 0 and not best[width - 1] and shape.kinds[-1] != BLANK:
        unnamed_last = not best[0] or names_time(best[0])
        best = best if unnamed_last else ["", *best]  # R gives its row names no header cell
    return replace(shape, header=[best])


def names_time(name: str) -> bool:
    return _TIME_WORD.search(words(name)) is not None


def _text(cell: object) -> str:
    return "" if pd.isna(cell) is True else str(cell).strip()
