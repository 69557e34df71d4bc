"""A file of any supported kind, packed or not, to its table."""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import IO, Any

import numpy as np
import pandas as pd
from charset_normalizer import CharsetMatch, from_bytes

from qoverfit.errors import InputError
from qoverfit.market.limits import check_bytes, check_rows
from qoverfit.market.tables.delimited import delimited_table
from qoverfit.market.tables.layout import grid_table
from qoverfit.market.tables.nested import json_tables
from qoverfit.market.tables.table import TICKER, Table, frame_table, listed, quoted

_PACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_WORKBOOKS = (".xlsx", ".xlsm")
_ARROW = {".parquet": "parquet", ".pq": "parquet", ".feather": "ipc", ".arrow": "ipc"}
_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", *_JSON, *_WORKBOOKS, *_ARROW)
#: The suffixes of files that may hold a table.
SUFFIXES = (*_TABLES, ".txt", ".zip", *_PACKERS)

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
_HEAD_BYTES = 1 << 16
_LONGEST_LINE = 1 << 26


def read_table(path: Path) -> Table:
    """The table in a CSV, JSON, Excel, Parquet or Feather file, which may be packed."""
    try:
        if not path.is_file():
            folder = "This is a folder. Give the files in it."
            raise InputError(folder if path.is_dir() else "The file does not exist.")
        check_bytes(path.stat().st_size)
        with _unpacked(path) as (stream, suffix):
            if suffix in _WORKBOOKS:
                return _one_of(_sheets(stream))
            if suffix in _ARROW:
                return _arrow_table(stream, _ARROW[suffix])
            return _text_table(stream, suffix)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"The file is damaged or cannot be opened: {error}.") from error


def stem(path: Path) -> str:
    """A file's name without the suffixes of its format."""
    name = PurePath(path.name)
    while name.suffix.lower() in SUFFIXES:
        name = PurePath(name.stem)
    return name.name


@contextmanager
def _unpacked(path: Path) -> Iterator[tuple[IO[bytes], str]]:
    """The file's content, and the suffix that tells its format."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            member = _member(archive)
            check_bytes(member.file_size)
            try:
                stream = archive.open(member)
            except RuntimeError as error:  # a password, or a method that Python lacks
                raise InputError(f"The archive cannot be opened: {error}. Unpack it.") from error
            with stream:
                yield stream, PurePath(member.filename).suffix.lower()
    else:
        with _PACKERS.get(suffix, open)(path, "rb") as stream:
            yield stream, PurePath(path.stem).suffix.lower() if suffix in _PACKERS else suffix


def _member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    files = [m for m in archive.infolist() if not m.is_dir()]
    files = [m for m in files if not PurePath(m.filename).name.startswith(".")]
    files = [m for m in files if m.filename.lower().endswith(_TABLES)] or files
    if len(files) != 1:
        held = f"several files: {listed(m.filename for m in files)}" if files else "no data"
        raise InputError(f"The archive holds {held}. Unpack it and give the files you mean.")
    return files[0]


def _text_table(stream: IO[bytes], suffix: str) -> Table:
    head = _decoded(_head(stream))
    text = str(head)
    is_json = suffix in _JSON or bool(re.match(r'\s*(\{\s*"|\[\s*[\[{])', text))
    _measure(stream, document=is_json)
    if is_json and text.strip():
        return _one_of(json_tables(str(_decoded(stream.read()))))
    return delimited_table(stream, text, head.encoding)


def _head(stream: IO[bytes]) -> bytes:
    """The first lines, whole, and several even of a very wide table."""
    head = stream.read(_HEAD_BYTES)
    for _ in range(8):
        head += stream.readline(_LONGEST_LINE // 8)
    return head[: len(head) // 2 * 2] if stream.read(1) else head  # not half of a UTF-16 line end


def _decoded(content: bytes) -> CharsetMatch:
    text = from_bytes(content, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if text is None or "\0" in str(text):
        raise InputError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8 or as "
            ".xlsx, or give it the suffix of its format: .gz, .zip, .xlsx, .parquet or .feather."
        )
    return text


def _measure(stream: IO[bytes], *, document: bool) -> None:
    """Refuse what is past the limits before any of it is parsed or held in memory."""
    stream.seek(0)
    size = lines = 0
    while block := stream.read(1 << 20):
        size += len(block)
        check_bytes(size, document=document)
        if not document:
            codes = np.frombuffer(block, np.uint8)
            lines += int(np.count_nonzero(codes == ord("\n"))) or block.count(b"\r")
            check_rows(lines - 1)
    stream.seek(0)


def _sheets(stream: IO[bytes]) -> dict[str, Table]:
    _require("openpyxl", "Excel")
    with zipfile.ZipFile(stream) as parts:
        check_bytes(sum(part.file_size for part in parts.infolist()), document=True)
    with _damage("an Excel workbook"):
        grids = pd.read_excel(
            stream, None, header=None, engine="openpyxl", keep_default_na=False, na_values=[""]
        )
    tables = {}
    for name, grid in grids.items():
        with suppress(InputError):  # a sheet of notes
            tables[name] = grid_table(grid)
    if not tables:
        raise InputError("The workbook has no rows of dates or numbers on any sheet.")
    return tables


def _arrow_table(stream: IO[bytes], kind: str) -> Table:
    _require("pyarrow", "Parquet and Feather")
    from pyarrow import dataset

    formats = {"parquet": dataset.ParquetFileFormat, "ipc": dataset.IpcFileFormat}
    with _damage("Parquet or Feather"):
        content = formats[kind]().make_fragment(stream)
        rows = content.count_rows()
        check_rows(rows)
        check_bytes(8 * rows * len(content.physical_schema))
        return frame_table(content.to_table().to_pandas())


@contextmanager
def _damage(expected: str) -> Iterator[None]:
    """These libraries raise errors of many types on a broken file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"The file is damaged, or is not {expected}: {quoted(error)}.") from error


def _require(package: str, formats: str) -> None:
    if find_spec(package) is None:
        raise InputError(
            f"{formats} files need {package}, which the extra 'files' brings. "
            'In the folder of qoverfit, run: pip install ".[files]"'
        )


def _one_of(tables: dict[str, Table]) -> Table:
    """The largest table; or, of several alike that are named as symbols, all in one."""
    name = max(tables, key=lambda name: (tables[name].frame.size, "price" in name.lower()))
    table = tables[name]
    alike = {n: t.frame for n, t in tables.items() if t.frame.columns.equals(table.frame.columns)}
    if len(alike) > 1 and all(map(TICKER.fullmatch, alike)):
        if all(name.isdigit() and 1900 < int(name) < 2100 for name in alike):  # a sheet a year
            return replace(table, frame=pd.concat(alike.values()))
        return replace(table, frame=pd.concat(f.assign(symbol=n) for n, f in alike.items()))
    if others := [other for other in alike if other != name]:
        note = f"Read {quoted(name)} and left out {listed(others)}."
        return replace(table, notes=(*table.notes, note))
    return table
