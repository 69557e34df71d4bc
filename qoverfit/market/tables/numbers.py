"""Cells to numbers, in any common style: 1,234.5  1.234,5  1 234,5  $12  (3.2)  1.5M  2%."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from math import log, nan
from numbers import Real
from statistics import median

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats
from qoverfit.market.tables.table import is_blank, refusal, sample

_CURRENCY = re.compile(r"(?:\b[A-Z]{1,2})?\$|[€£¥₹₩₽₺₿]|USDT?|EUR|GBP|CHF|JPY|CAD|AUD|INR")
_SCALES = {"": 1.0, "%": 0.01, "k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}
_EITHER_STYLE = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def _grammar(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} '’]\d{{2,3}})*[{group} '’]\d{{3}}"
    return re.compile(
        rf"([-+]?) ?(?=[{decimal}]?\d)({grouped}|\d*)"
        rf"(?:[{decimal}](\d*))?([eE][-+]?\d+)? ?([%kKMBT]?)"
    )


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def is_number(cell: object) -> bool:
    """Whether a cell holds a number in either decimal style."""
    return read_number(cell) is not None


def read_number(cell: object) -> float | None:
    """The number in a cell, with a decimal point if that fits and else a comma."""
    if is_blank(cell):
        return None
    value = _read(cell, ".")
    return _read(cell, ",") if value is None else value


def parse_numbers(cells: pd.Series, decimal: str | None = None) -> Floats:
    """A column as floats: NaN where it is blank, and "2%" as 0.02. Other text is refused."""
    if cells.dtype.kind in "fiub":
        return cells.to_numpy(np.float64, na_value=nan)
    mark = decimal or decimal_mark([sample(cells)]) or "."
    values = [_read(cell, mark) for cell in cells.tolist()]
    if None in values:
        problem = f"is not a number such as 1234{mark}5. Correct it or leave it empty."
        raise refusal(cells, values.index(None), problem)
    return np.array(values, dtype=np.float64)


def decimal_mark(columns: Iterable[list[object]]) -> str | None:
    """The decimal mark that the text cells show, or None if they fit both."""
    texts = [[cell.strip() for cell in cells if isinstance(cell, str)] for cells in columns]
    votes = sum(
        (_read(text, ".") is not None) - (_read(text, ",") is not None)
        for cells in texts
        for text in cells
    )
    if votes:
        return "." if votes > 0 else ","
    if by_size := next(filter(None, map(_mark_by_size, texts)), None):
        return by_size
    # Whoever writes 1608 does not mark thousands, so the mark in 141,200 is a decimal one.
    cells = [text for column in texts for text in column]
    if any(re.fullmatch(r"[1-9]\d{3,6}", text) for text in cells):
        return next((text[-4] for text in cells if _EITHER_STYLE.fullmatch(text)), None)
    return None


def _mark_by_size(texts: list[str]) -> str | None:
    """Beside 998, "1.002" is a thousand and two; beside 1, it is just over one."""
    whole = [int(text) for text in texts if re.fullmatch(r"[1-9]\d{0,2}", text)]
    marked = [text for text in texts if _EITHER_STYLE.fullmatch(text)]
    if not whole or not marked:
        return None
    mark = marked[0][-4]
    small = median(float(text.replace(",", ".")) for text in marked)
    groups = abs(log(1000 * small / median(whole))) < abs(log(small / median(whole)))
    return ".,".replace(mark, "") if groups else mark


def _read(cell: object, decimal: str) -> float | None:
    if isinstance(cell, str):
        return _read_text(cell, decimal)
    if isinstance(cell, float | Real | Decimal):
        return _read_text(str(cell), ".") if type(cell) is int else float(cell)  # may overflow
    return nan if is_blank(cell) else None


@lru_cache(maxsize=1 << 16)
def _read_text(cell: str, decimal: str) -> float | None:
    if cell.isascii() and cell.replace(decimal, "", 1).isdigit():
        return float(cell.replace(",", "."))
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    text = _CURRENCY.sub("", text).strip()
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    match = _GRAMMARS[decimal].fullmatch(text)
    if not match:
        return nan if is_blank(cell) else None
    sign, whole, fraction, exponent, scale = match.groups("")
    digits = whole if whole.isdigit() else re.sub(r"\D", "", whole)
    return float(f"{sign}{digits}.{fraction}{exponent}") * _SCALES[scale]
