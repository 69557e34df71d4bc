"""A table as it was found, before any column has a meaning."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from qoverfit.errors import InputError

#: How symbols are spelt, and words are not.
TICKER = re.compile(r"[A-Z0-9^][A-Z0-9^.=/:_!-]*")
_MISSING = re.compile(r"|[-–—.?]+|n\.?/?[ad]\.?|-?nan|nat|null|none|<na>|#[a-z/0!? ]+", re.I)


@dataclass(frozen=True, eq=False)
class Table:
    """Raw cells.

    Attributes
    ----------
    frame : the cells, indexed by their row in the source, from 1. Column names are distinct
        strings: "1", "2", ... without a header, "Unnamed: 0" where the header has a blank.
    levels : under a header of several rows, each column's name in each of them.
    decimal : the decimal mark of numbers that are still text; None if it is not yet known.
    headed : whether the source named its columns.
    notes : a sentence for each thing that was left out or decided.
    level_names : what each row of such a header is called; "" if nothing.
    """

    frame: pd.DataFrame
    levels: dict[str, tuple[str, ...]] | None = None
    decimal: str | None = None
    headed: bool = True
    notes: tuple[str, ...] = ()
    level_names: tuple[str, ...] = ()


def frame_table(frame: pd.DataFrame) -> Table:
    """A DataFrame as a table; its index, unless it only counts rows, gives the first columns."""
    index = frame.index
    counts = index.nlevels == 1 and index.name is None and index.dtype.kind in "iu"
    if counts and not (len(index) and index.min() > 10**7):  # larger ones are epochs or yyyymmdd
        index_levels = []
    else:
        index_levels = [index.get_level_values(level) for level in range(index.nlevels)]
    layered = frame.columns.nlevels > 1
    labels = [(level.name, *[""] * (frame.columns.nlevels - 1)) for level in index_levels]
    labels += [
        label if isinstance(frame.columns, pd.MultiIndex) else (label,) for label in frame.columns
    ]
    parts = [tuple("" if part is None else str(part) for part in label) for label in labels]
    names = distinct_names(" ".join(label) for label in parts)
    columns = [level.array for level in index_levels] + [cells.array for _, cells in frame.items()]
    rows = pd.RangeIndex(1, len(frame) + 1)
    cells = pd.DataFrame(dict(zip(names, columns, strict=True)), index=rows, copy=False)
    return Table(
        cells,
        levels=dict(zip(names, parts, strict=True)) if layered else None,
        headed=not isinstance(frame.columns, pd.RangeIndex),
        level_names=tuple(str(name or "") for name in frame.columns.names) if layered else (),
    )


def distinct_names(names: Iterable[str]) -> list[str]:
    """Column names with blanks and repeats renamed as pandas does."""
    seen: dict[str, int] = {}
    for position, given in enumerate(names):
        name = stem = given.strip() or f"Unnamed: {position}"
        while name in seen:
            seen[stem] += 1
            name = f"{stem}.{seen[stem]}"
        seen[name] = 0
    return list(seen)


def sample(cells: pd.Series, size: int = 200) -> list[object]:
    """Some cells from all along a column, empty ones left out."""
    return [cell for cell in cells.array[:: len(cells) // size + 1] if not is_blank(cell)]


def mostly(cells: pd.Series, test: Callable[[Any], object]) -> bool:
    """Whether most of a column's filled cells pass a test."""
    some = sample(cells, 15)
    return 2 * sum(bool(test(cell)) for cell in some) > len(some)


def is_blank(cell: object) -> bool:
    """Whether a cell is empty, or says so: null, n/a, #N/A, a dash."""
    if isinstance(cell, str):
        return _MISSING.fullmatch(cell.strip()) is not None
    return pd.isna(cell) is True


def plain(text: str) -> str:
    """Lower case, without accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def words(name: str) -> str:
    """A column's name as plain words: "adjClose", "<ADJ_CLOSE>" and "Adj. Close" are alike."""
    return " ".join(re.findall(r"[^\W_]+|%", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def quoted(cell: object) -> str:
    """A user's text for a message: short, and with control characters spelt out."""
    text = str(cell)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[object]) -> str:
    every = list(names)
    more = f" and {len(every) - 12:,} more" if len(every) > 12 else ""
    return ", ".join(map(quoted, every[:12])) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def refusal(cells: pd.Series, position: int, problem: str) -> InputError:
    """The error for one cell, with its row and column."""
    cell = cells.iloc[position]
    shown = "an empty cell" if pd.isna(cell) is True else quoted(cell)
    return InputError(
        f"Row {cells.index[position]}, column {quoted(cells.name)}: {shown} {problem}"
    )
