"""What a ledger holds: runs, seals and looks."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from qoverfit._plain import plain
from qoverfit.ledger.datasets import Dataset


@dataclass(frozen=True)
class Rule:
    """The rule that a run tried. `source` is kept to be read, and is never executed.

    `origin` is a bundled name or "FILE.py:NAME". A file in the ledger's `folder` is named from
    there, so that the two can be moved together.
    """

    source: str
    hash: str
    origin: str | None
    file_hash: str | None

    @staticmethod
    def of(source: str, origin: str | None, folder: Path) -> Rule:
        file = _file(origin)
        if origin and file:
            file, folder = file.resolve(), folder.resolve()
            place = file.relative_to(folder) if file.is_relative_to(folder) else file
            origin = f"{place.as_posix()}:{origin.rpartition(':')[2]}"
        return Rule(source, digest(source), origin, _hash(file))

    def file(self, folder: Path) -> Path | None:
        file = _file(self.origin)
        return file and folder / file

    def is_intact(self, folder: Path) -> bool:
        """Whether its file, if it has one, is still byte for byte the one that was run."""
        file = self.file(folder)
        return not file or (self.file_hash is not None and _hash(file) == self.file_hash)


@dataclass(frozen=True)
class Result:
    """What a run found, and what it adds to the count of tries. None is undefined.

    Attributes
    ----------
    best, sharpe : the winner's parameters and its backtest's annual Sharpe ratio.
    alone, p_value : the run's own p-value, and the one that allowed for the tries before it.
    novelty : how much of a new idea the run was, from 0 to 1.
    z, allowance : its best timing z-score, and what selection, its own or inherited, adds to that.
    luck : the median and the 95% point of that best score, were there no edge.
    """

    trials: int
    years: float
    best: dict[str, Any] | None
    sharpe: float | None
    alone: float | None
    z: float | None
    p_value: float | None = None
    novelty: float = 0.0
    allowance: float = 0.0
    luck: list[float] | None = None
    label: str | None = None
    expected_sharpe: float | None = None
    expected_range: list[float | None] | None = None


@dataclass(frozen=True)
class Run:
    """One analysis, sweep, backtest or audit. `repeats` is the identical run before it, if any."""

    number: int
    at: str
    version: str
    kind: str
    name: str
    note: str
    key: str = field(repr=False)
    repeats: int | None
    rule: Rule | None
    settings: dict[str, Any]
    result: Result
    datasets: tuple[Dataset, ...]

    @property
    def data(self) -> str:
        return ", ".join(dataset.name for dataset in self.datasets)

    @property
    def priced(self) -> bool:
        return self.datasets[0].priced

    @property
    def last(self) -> pd.Timestamp:
        """The last bar that the run saw."""
        return max(dataset.last for dataset in self.datasets)


@dataclass(frozen=True)
class Seal:
    """The bars of a market from `start` on, set aside when `after_run` was the last run."""

    number: int
    at: str
    after_run: int
    dataset: Dataset
    start: pd.Timestamp
    note: str


@dataclass(frozen=True)
class Look:
    """One scoring of a run's winner on bars that it had not seen."""

    at: str
    run: int
    kind: str
    key: str = field(repr=False)
    first: pd.Timestamp
    last: pd.Timestamp
    note: str
    result: dict[str, Any]


def digest(*parts: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(plain(parts), sort_keys=True).encode()).hexdigest()[:16]


def _file(origin: str | None) -> Path | None:
    file, suffix, _ = (origin or "").rpartition(".py")
    return Path(file + suffix).expanduser() if suffix else None


def _hash(file: Path | None) -> str | None:
    try:
        return hashlib.sha256(file.read_bytes()).hexdigest()[:16] if file else None
    except OSError:
        return None
