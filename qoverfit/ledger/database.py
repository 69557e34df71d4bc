"""The SQLite file: its format, and transactions that either finish or leave it as it was."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from qoverfit.errors import InputError

#: "qovf", which tells a ledger from any other SQLite file.
APPLICATION = 0x716F7666
VERSION = 1
_PATIENCE = 60  # seconds to wait for another process

# Rows are only ever added. Market times are microseconds since 1970 in UTC, and `at` is ISO 8601.
# `after_run` is the last run at the time, which places a row in the ledger's history.
_SCHEMA = """
CREATE TABLE datasets (
    id INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    name TEXT NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    bars INTEGER NOT NULL,
    bar_size INTEGER NOT NULL,
    times BLOB NOT NULL,  -- little-endian int64: when some of the bars closed
    levels BLOB NOT NULL,  -- little-endian float32: their log closes; empty if prices are unknown
    UNIQUE (fingerprint, name)
);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    version TEXT NOT NULL,  -- of qoverfit
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    note TEXT NOT NULL,
    key TEXT NOT NULL,  -- shared by identical runs
    repeats INTEGER REFERENCES runs,
    rule TEXT NOT NULL,  -- JSON, as are the next two
    settings TEXT NOT NULL,
    result TEXT NOT NULL
);
CREATE TABLE run_datasets (
    run INTEGER NOT NULL REFERENCES runs,
    dataset INTEGER NOT NULL REFERENCES datasets
);
CREATE TABLE sketches (
    run INTEGER NOT NULL REFERENCES runs,
    name TEXT NOT NULL,
    width INTEGER NOT NULL,  -- column i starts at (first + i) * width
    first INTEGER NOT NULL,
    columns INTEGER NOT NULL,
    type TEXT NOT NULL,  -- 'i1' is int8, '<f8' little-endian float64
    data BLOB NOT NULL,  -- row after row
    PRIMARY KEY (run, name)
);
CREATE TABLE seals (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    after_run INTEGER NOT NULL,
    dataset INTEGER NOT NULL REFERENCES datasets,
    start INTEGER NOT NULL,
    note TEXT NOT NULL
);
CREATE TABLE releases (
    seal INTEGER PRIMARY KEY REFERENCES seals,
    at TEXT NOT NULL,
    after_run INTEGER NOT NULL
);
CREATE TABLE looks (
    id INTEGER PRIMARY KEY,
    at TEXT NOT NULL,
    after_run INTEGER NOT NULL,
    run INTEGER NOT NULL REFERENCES runs,
    kind TEXT NOT NULL,  -- 'holdout' or 'fresh'
    key TEXT NOT NULL,  -- shared by identical looks
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    note TEXT NOT NULL,
    result TEXT NOT NULL  -- JSON
)
"""

_ELSEWHERE = "Name another ledger (--ledger PATH), or go without one (--no-ledger)."
_DAMAGED = "is damaged, or is no ledger. Restore it from a backup, or move it aside."
_UNWRITABLE = f"cannot be written: it or its folder is read-only. {_ELSEWHERE}"
_TROUBLES = {
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_ERROR: _DAMAGED,
    sqlite3.SQLITE_READONLY: _UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: f"cannot be opened: it or its folder may be read-only. {_ELSEWHERE}",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and run this again.",
    sqlite3.SQLITE_IOERR: "met a disk error; the disk may be full. Check it and run this again.",
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that and run this again.",
}


@contextmanager
def transaction(path: Path, *, write: bool) -> Iterator[sqlite3.Connection]:
    """One consistent view of the ledger. A writer has it alone, and a reader never creates it."""
    try:
        _check_place(path)
        target = path if write or path.exists() else ":memory:"
        with closing(sqlite3.connect(target, timeout=_PATIENCE, isolation_level=None)) as database:
            # A plain BEGIN that later writes can fail at once instead of waiting its turn.
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if _is_blank(database, path):
                _create(database, "TABLE" if write else "TEMP TABLE")
                if write:
                    database.execute(f"PRAGMA application_id = {APPLICATION}")
                    database.execute(f"PRAGMA user_version = {VERSION}")
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        trouble = _TROUBLES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        if trouble is None:
            raise
        raise refusal(path, f"{trouble} (SQLite: {error}.)") from error


def check(path: Path, *, write: bool) -> None:
    """Refuse a ledger that is damaged anywhere or, with `write`, that could not take a run."""
    with transaction(path, write=write) as database:
        if database.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise refusal(path, _DAMAGED)
        if write:  # only a real write shows that the journal can be made
            database.execute(f"PRAGMA user_version = {VERSION}")
            database.execute("ROLLBACK")
            database.execute("BEGIN")


def damaged(path: Path) -> InputError:
    return refusal(path, _DAMAGED)


def refusal(path: Path, trouble: str) -> InputError:
    return InputError(f"The ledger {path} {trouble} Nothing in it was changed.")


def _check_place(path: Path) -> None:
    try:
        if path.is_dir():
            raise InputError(
                f"{path} is a folder. Name a file, such as {path / 'qoverfit.sqlite'}."
            )
        if not path.parent.is_dir():
            raise InputError(f"The ledger's folder {path.parent} does not exist. Create it first.")
        if path.exists() and path.stat().st_size == 1:  # SQLite would take it for an empty file
            raise damaged(path)
    except OSError as error:
        raise refusal(path, f"cannot be reached: {error.strerror}. {_ELSEWHERE}") from error


def _is_blank(database: sqlite3.Connection, path: Path) -> bool:
    """Whether the file holds nothing yet. One that holds anything but a ledger is refused."""
    application, version, tables = (
        database.execute(query).fetchone()[0]
        for query in (
            "PRAGMA application_id",
            "PRAGMA user_version",
            "SELECT count(*) FROM sqlite_master",
        )
    )
    if not (application or version or tables):
        return True
    if application != APPLICATION:
        raise refusal(path, f"is some other program's database. {_ELSEWHERE}")
    if version > VERSION:
        raise refusal(
            path,
            f"was written by a newer qoverfit (format {version}; this one reads up to {VERSION}). "
            "Upgrade qoverfit.",
        )
    return False


def _create(database: sqlite3.Connection, kind: str) -> None:
    for statement in _SCHEMA.split(";\n"):  # executescript would commit the transaction
        database.execute(statement.replace("TABLE", kind, 1))
