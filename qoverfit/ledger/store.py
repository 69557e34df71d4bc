"""The research ledger as its user sees it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from qoverfit._plain import plain
from qoverfit.errors import InputError
from qoverfit.ledger import database
from qoverfit.ledger.book import Book
from qoverfit.ledger.entries import Look, Run
from qoverfit.ledger.seals import HoldoutState, holdout_state

_COLUMNS = (
    *("run", "at", "kind", "name", "data", "trials", "sharpe", "alone", "p_value", "label"),
    *("novelty", "repeats", "note"),
)


class Record(NamedTuple):
    """What a ledger holds on one market, which it last knew as `name`."""

    name: str
    runs: list[Run]
    holdout: HoldoutState | None
    looks: list[Look]


class Ledger:
    """One SQLite file that remembers every try, so that a verdict can allow for them all.

    Pass it as `ledger=` to `analyze`, `sweep`, `backtest`, `audit` or `compare`. The file is made
    by the first of them, and any number of threads and processes may share it.
    """

    def __init__(self, path: str | os.PathLike[str] = "qoverfit.sqlite") -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"The ledger {path!r} is no path. Give qo.Ledger('research.sqlite').")
        self.path = Path(path).expanduser().absolute()
        #: The run that this is a view of, which `as_of` sets.
        self.replaying: Run | None = None
        database.check(self.path, write=False)

    def __repr__(self) -> str:
        view = f".as_of({self.replaying.number})" if self.replaying else ""
        return f"Ledger({str(self.path)!r}){view}"

    def runs(self) -> list[Run]:
        """Every run, oldest first."""
        with self.reading() as book:
            return book.runs()

    def run(self, number: int) -> Run:
        runs = self.runs()
        for run in runs:
            if run.number == number:
                return run
        held = f"It holds runs 1 to {len(runs)}." if runs else "It is empty."
        raise InputError(f"There is no run {number!r} in the ledger {self.path}. {held}")

    @property
    def table(self) -> pd.DataFrame:
        """A row per run, by its number."""
        return tabulate(self.runs())

    def markets(self) -> list[Record]:
        """The runs that count together, a group for each market; the latest group last."""
        groups: list[Record] = []
        listed: set[int] = set()
        with self.reading() as book:
            # Results without prices go last, or they would gather every market of their dates.
            for run in sorted(book.runs(), key=lambda run: (not run.priced, -run.number)):
                if run.number not in listed:
                    runs, holdout = book.runs(run.datasets), holdout_state(book, run.datasets)
                    listed.update(each.number for each in runs)
                    groups.insert(0, Record(run.data, runs, holdout, book.looks(runs)))
        return groups

    def as_of(self, number: int) -> Ledger:
        """The ledger as run `number` found it, to reproduce that run. It records nothing."""
        view = copy(self)
        view.replaying = self.run(number)
        return view

    def to_dict(self) -> dict[str, Any]:
        """The runs, the seals in force and the looks, ready for JSON."""
        with self.reading() as book:
            runs = book.runs()
            content = {"runs": runs, "seals": book.seals(), "looks": book.looks(runs)}
        return {"format": database.VERSION, **plain(content)}

    def check(self) -> None:
        """Refuse now, before any work is done, a file that could not take its result."""
        database.check(self.path, write=not self.replaying)

    @contextmanager
    def reading(self) -> Iterator[Book]:
        with database.transaction(self.path, write=False) as connection:
            yield Book(connection, self.path, self.replaying.number if self.replaying else None)

    @contextmanager
    def writing(self) -> Iterator[Book]:
        """Read and add with no other writer in between. All that is added is kept, or none."""
        if self.replaying:
            raise InputError(f"{self!r} is a view of the past. Use the ledger itself to add to it.")
        with database.transaction(self.path, write=True) as connection:
            yield Book(connection, self.path, None)


def as_ledger(ledger: Ledger | str | os.PathLike[str]) -> Ledger:
    return ledger if isinstance(ledger, Ledger) else Ledger(ledger)


def tabulate(runs: Sequence[Run]) -> pd.DataFrame:
    rows = [{**vars(run), **vars(run.result), "run": run.number, "data": run.data} for run in runs]
    types = {"repeats": "Int64", "sharpe": float, "alone": float, "p_value": float}
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(types).set_index("run")
