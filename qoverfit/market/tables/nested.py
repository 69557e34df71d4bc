"""Tables in JSON, however deep they lie: rows, records, columns, or objects keyed by time."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from qoverfit.errors import InputError
from qoverfit.market.limits import check_rows
from qoverfit.market.tables.layout import grid_table
from qoverfit.market.tables.table import Table, frame_table, quoted
from qoverfit.market.tables.times import is_stamp

_SPACE = re.compile(r"\s*")
_HEADER_KEYS = ("columns", "column_names", "fields", "header", "headers")


def json_tables(text: str) -> dict[str, Table]:
    """Every table in a JSON document, or in one document a line, by the key that holds it."""
    tables: dict[str, Table] = {}
    try:
        for name, table in _tables(_decode(text), ""):
            check_rows(len(table.frame))
            tables[name if name not in tables else f"{name} {len(tables)}"] = table
    except json.JSONDecodeError as error:
        raise InputError(f"The JSON is not valid: {error}.") from error
    except RecursionError as error:
        raise InputError("The JSON is nested too deeply to hold a table.") from error
    if not tables:
        raise InputError(f"The JSON holds no rows of data. It begins {quoted(text[:80].strip())}.")
    return tables


def _decode(text: str) -> Any:
    decoder, documents, end = json.JSONDecoder(), [], 0
    while (end := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        document, end = decoder.raw_decode(text, end)
        documents.append(document)
    return documents[0] if len(documents) == 1 else documents


def _tables(node: Any, name: str) -> Iterator[tuple[str, Table]]:
    if isinstance(node, list) and node:
        if all(isinstance(row, list) for row in node) and _is_flat(node[0]):
            _check_lengths(node)
            yield name, grid_table(pd.DataFrame(node))
        elif all(isinstance(row, dict) for row in node) and not _holds_rows(node[0]):
            nested = any(isinstance(value, dict) for value in node[0].values())
            yield name, frame_table(pd.json_normalize(node) if nested else pd.DataFrame(node))
        else:
            for item in node:
                yield from _tables(item, name)
    elif isinstance(node, dict) and node:
        if (frame := _labelled_rows(node)) is not None or (frame := _keyed(node)) is not None:
            yield name, frame_table(frame)
        elif (frame := _columns(node)) is not None:
            yield str(node.get("symbol", name)), frame_table(frame)
        else:
            label = node.get("symbol", node.get("ticker"))
            for key, value in node.items():
                yield from _tables(value, label if isinstance(label, str) else key)


def _check_lengths(rows: list[list[Any]]) -> None:
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(
                f"Row {number} has {len(row)} values, but row 1 has {len(rows[0])}. Correct it."
            )


def _is_flat(values: Any) -> bool:
    return isinstance(values, list) and bool(values) and not isinstance(values[0], list | dict)


def _holds_rows(node: Any) -> bool:
    if isinstance(node, dict):
        return any(map(_holds_rows, node.values()))
    return isinstance(node, list) and len(node) > 1 and not isinstance(node[0], str)


def _labelled_rows(node: dict[str, Any]) -> pd.DataFrame | None:
    """Rows under "data" with their names beside them, as pandas' "split" layout has."""
    names = next((node[key] for key in _HEADER_KEYS if isinstance(node.get(key), list)), None)
    rows, index = node.get("data"), node.get("index")
    if not names or not isinstance(rows, list):
        return None
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return None
    names = [str(name.get("name") if isinstance(name, dict) else name) for name in names]
    fits = _is_flat(index) and len(node["index"]) == len(rows)
    return pd.DataFrame(rows, columns=names, index=index if fits else None)


def _keyed(node: dict[str, Any]) -> pd.DataFrame | None:
    """{time: record}, {time: value}, or {column: {time: value}}."""
    values = list(node.values())
    if all(isinstance(value, dict) and value for value in values):
        if _is_row_key(next(iter(node))):
            return pd.json_normalize(values).set_axis(_row_labels(list(node)))
        if all(_is_row_key(next(iter(v))) and _is_flat(list(v.values())) for v in values):
            frame = pd.DataFrame(node)
            return frame.set_axis(_row_labels(list(frame.index)))
    elif _is_row_key(next(iter(node))) and _is_flat(values):
        return pd.DataFrame({"value": values}, index=_row_labels(list(node)))
    return None


def _is_row_key(key: str) -> bool:
    return key.removeprefix("-").isdecimal() or is_stamp(key)


def _row_labels(keys: list[str]) -> pd.Index:
    whole = all(re.fullmatch(r"-?[0-9]{1,19}", key) for key in keys)
    return pd.Index([int(key) for key in keys] if whole else keys)


def _columns(node: dict[str, Any]) -> pd.DataFrame | None:
    """Lists of one length, one of them in this object and the others in it or below it."""
    length = max((len(value) for value in node.values() if _is_flat(value)), default=0)
    columns = {key: values for key, values in _lists(node) if len(values) == length}
    numeric = any(not isinstance(v[-1], str) or v[-1][:1].isdigit() for v in columns.values())
    return pd.DataFrame(columns) if length > 1 and len(columns) > 1 and numeric else None


def _lists(node: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    for key, value in node.items():
        inner = value[0] if isinstance(value, list) and len(value) == 1 else value
        if isinstance(inner, dict):
            yield from _lists(inner)
        elif _is_flat(value):
            yield key, value
