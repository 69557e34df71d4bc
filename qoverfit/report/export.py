"""Tables as CSV files that are safe to open in a spreadsheet."""

import os
import re

import pandas as pd

from qoverfit._text import printable
from qoverfit.report.files import replace_file

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def to_csv(frame: pd.DataFrame) -> str:
    """`frame` as CSV, its index included if it is named. Numbers keep every digit.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    safe = frame.reset_index(drop=frame.index.name is None or frame.index.name in frame.columns)
    for place, kind in enumerate(safe.dtypes):
        if kind.kind == "O":
            safe.isetitem(place, [_inert(value) for value in safe.iloc[:, place]])
    safe.columns = [_inert(name) for name in safe.columns]
    return safe.to_csv(index=False, lineterminator="\n")


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    replace_file(path, to_csv(frame).encode(errors="replace"))


def _inert(value: object) -> object:
    if pd.api.types.is_number(value) or pd.isna(value) is True:
        return value
    text = printable(str(value))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
