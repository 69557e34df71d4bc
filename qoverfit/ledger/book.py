"""The ledger's rows as objects, read and added within one transaction."""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qoverfit._plain import plain
from qoverfit.ledger.database import damaged
from qoverfit.ledger.datasets import MICROSECOND, Dataset, moment
from qoverfit.ledger.entries import Look, Result, Rule, Run, Seal
from qoverfit.validation.cells import Cells


class Book:
    """An open ledger. It shows only what was there before run number `horizon`, if one is given."""

    def __init__(self, database: sqlite3.Connection, path: Path, horizon: int | None) -> None:
        self._database = database
        self._path = path
        (last,) = database.execute("SELECT coalesce(max(id), 0) FROM runs").fetchone()
        #: The number that a run added now would get.
        self.next_run: int = horizon or last + 1

    def runs(self, on: Sequence[Dataset] | None = None) -> list[Run]:
        """Every run, oldest first, or those that used any of the markets in `on`."""
        used = defaultdict(list)
        for run, dataset in self._database.execute("SELECT * FROM run_datasets ORDER BY rowid"):
            used[run].append(dataset)
        wanted = self._matching(on, chain.from_iterable(used.values()))
        runs = []
        with self.decoding():
            for *row, rule, settings, result in self._rows(
                "SELECT * FROM runs WHERE id < ? ORDER BY id"
            ):
                if wanted.intersection(used[row[0]]):
                    datasets = tuple(self._datasets[number] for number in used[row[0]])
                    row += [_known(Rule, rule), json.loads(settings), _known(Result, result)]
                    row.append(datasets)
                    runs.append(Run(*row))
        return runs

    def sketches(self, run: Run) -> dict[str, Cells]:
        """What was kept of a run's trials, by name."""
        rows = self._database.execute(
            "SELECT name, width, first, columns, type, data FROM sketches WHERE run = ?",
            (run.repeats or run.number,),
        )
        with self.decoding():
            return {
                name: Cells(width, first, np.frombuffer(data, kind).reshape(-1, columns))
                for name, width, first, columns, kind, data in rows
            }

    def seals(self, on: Sequence[Dataset] | None = None) -> list[Seal]:
        """The seals in force, or those on any of the markets in `on`."""
        rows = self._rows(
            "SELECT * FROM seals WHERE after_run < ?1 "
            "AND id NOT IN (SELECT seal FROM releases WHERE after_run < ?1) ORDER BY id"
        )
        wanted = self._matching(on, (row[3] for row in rows))
        return [
            Seal(number, at, after_run, self._datasets[dataset], moment(start), note)
            for number, at, after_run, dataset, start, note in rows
            if dataset in wanted
        ]

    def looks(self, runs: Sequence[Run]) -> list[Look]:
        """The looks at the winners of `runs`, oldest first."""
        numbers = {run.number for run in runs}
        rows = self._rows("SELECT * FROM looks WHERE after_run < ? ORDER BY id")
        with self.decoding():
            return [
                Look(at, run, kind, key, moment(first), moment(last), note, json.loads(result))
                for _, at, _, run, kind, key, first, last, note, result in rows
                if run in numbers
            ]

    def add_run(self, run: Run, sketches: Mapping[str, Cells]) -> None:
        header = (run.number, run.at, run.version, run.kind, run.name, run.note, run.key)
        self._add("runs", *header, run.repeats, *map(_json, (run.rule, run.settings, run.result)))
        for dataset in run.datasets:
            self._add("run_datasets", run.number, self._add_dataset(dataset))
        for name, cells in sketches.items():
            small = cells.values.clip(-127, 127).astype("i1")
            kind = "i1" if np.array_equal(small, cells.values) else "<f8"
            shape = (cells.width, cells.first, cells.values.shape[1])
            self._add(
                "sketches", run.number, name, *shape, kind, cells.values.astype(kind).tobytes()
            )

    def add_seal(self, dataset: Dataset, start: pd.Timestamp, note: str) -> None:
        number = self._add_dataset(dataset)
        self._add("seals", None, now(), self.next_run - 1, number, _stamp(start), note)

    def add_release(self, seal: Seal) -> None:
        self._add("releases", seal.number, now(), self.next_run - 1)

    def add_look(self, look: Look) -> None:
        what = (look.run, look.kind, look.key, _stamp(look.first), _stamp(look.last), look.note)
        self._add("looks", None, look.at, self.next_run - 1, *what, _json(look.result))

    @cached_property
    def _datasets(self) -> dict[int, Dataset]:
        rows = self._database.execute("SELECT * FROM datasets").fetchall()
        with self.decoding():
            return {
                number: Dataset(
                    *(fingerprint, name, moment(first), moment(last), bars, size * MICROSECOND),
                    times=np.frombuffer(times, "<i8"),
                    levels=np.frombuffer(levels, "<f4").astype(np.float64),
                )
                for number, fingerprint, name, first, last, bars, size, times, levels in rows
            }

    def _matching(self, markets: Sequence[Dataset] | None, among: Iterable[int]) -> set[int]:
        """Those of the stored datasets `among` that are one of `markets`, or all for None."""

        def matches(stored: Dataset) -> bool:
            # A namesake first, or a basket would compare every pair of its members.
            likely = sorted(markets or (), key=lambda market: market.name != stored.name)
            return markets is None or any(market.is_same_market(stored) for market in likely)

        with self.decoding():
            return {number for number in set(among) if matches(self._datasets[number])}

    def _add_dataset(self, dataset: Dataset) -> int:
        identity = (dataset.fingerprint, _storable(dataset.name))
        query = "SELECT id FROM datasets WHERE fingerprint = ? AND name = ?"
        if row := self._database.execute(query, identity).fetchone():
            return int(row[0])
        vars(self).pop("_datasets", None)
        times, levels = dataset.kept()
        span = (_stamp(dataset.first), _stamp(dataset.last), dataset.bars)
        closes = (times.astype("<i8").tobytes(), levels.astype("<f4").tobytes())
        size = dataset.bar_size // MICROSECOND
        return self._add("datasets", None, *identity, *span, size, *closes)

    def _add(self, table: str, *values: object) -> int:
        row = [_storable(value) if isinstance(value, str) else value for value in values]
        marks = ", ".join("?" * len(row))
        return self._database.execute(f"INSERT INTO {table} VALUES ({marks})", row).lastrowid or 0

    def _rows(self, query: str) -> list[Any]:
        return self._database.execute(query, (self.next_run,)).fetchall()

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """SQLite's own check does not look inside values."""
        try:
            yield
        except (ValueError, TypeError, KeyError) as error:
            raise damaged(self._path) from error


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _known(kind: Any, text: str) -> Any:
    """A dataclass from JSON, to which another release may have given fewer or more keys."""
    values, names = json.loads(text), {field.name for field in fields(kind)}
    return values and kind(**{name: value for name, value in values.items() if name in names})


def _json(value: object) -> str:
    return json.dumps(plain(value), allow_nan=False)


def _stamp(time: pd.Timestamp) -> int:
    return int((time - moment(0)) // MICROSECOND)


def _storable(text: str) -> str:
    """A file name or an argument can hold bytes that are not text."""
    return text.encode(errors="replace").decode()
