"""Ways to split ordered rows into training and test sets that do not leak.

Each works as `cv=` in scikit-learn, and a study applies the same ones to its blocks of time.
They share two options, both counted in rows:

purge
    How far past its own row a label or trade reaches, as one number or one for each row: row `i`
    spans `i` to `i + purge`. A training row whose span touches that of a test row is left out.
embargo
    How many more rows are left out after the test rows' spans end.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import combinations, pairwise
from math import comb
from typing import Any

import numpy as np

from qoverfit._arrays import Bools, Ints
from qoverfit.errors import InputError

_MOST_SPLITS = 100_000


class Splitter(ABC):
    """scikit-learn's protocol, on top of boolean masks."""

    @abstractmethod
    def masks(self, rows: int) -> Iterator[tuple[Bools, Bools]]:
        """Yield the training and the test mask of each split of `rows` rows."""

    @abstractmethod
    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int: ...

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        """Yield the positions of the training and the test rows of `X`, which runs oldest first."""
        for number, (train, test) in enumerate(self.masks(_length(X)), start=1):
            if not train.any():
                raise InputError(
                    f"Purging leaves split {number} with none of the {len(train):,} rows to train "
                    "on. Shorten the purge or the embargo, or use more data."
                )
            yield np.flatnonzero(train), np.flatnonzero(test)


@dataclass(frozen=True, eq=False)
class PurgedKFold(Splitter):
    """Test each of `n_splits` contiguous folds, and train on the rest (López de Prado 2018)."""

    n_splits: int = 5
    _: KW_ONLY
    purge: int | Ints = 0
    embargo: int = 0

    def __post_init__(self) -> None:
        _require(2, n_splits=self.n_splits)
        _require(0, purge=self.purge, embargo=self.embargo)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def masks(self, rows: int) -> Iterator[tuple[Bools, Bools]]:
        ends = _span_ends(rows, self.purge)
        for fold in pairwise(_cuts(rows, self.n_splits)):
            yield _around([fold], ends, self.embargo)


@dataclass(frozen=True, eq=False)
class CombinatorialPurgedCV(Splitter):
    """Test every choice of `test_groups` among `n_groups` contiguous groups (López de Prado 2018).

    The splits come in lexicographic order, and their test groups join up into `paths`.
    """

    n_groups: int = 6
    test_groups: int = 2
    _: KW_ONLY
    purge: int | Ints = 0
    embargo: int = 0

    def __post_init__(self) -> None:
        _require(1, test_groups=self.test_groups)
        _require(self.test_groups + 1, n_groups=self.n_groups)
        _require(0, purge=self.purge, embargo=self.embargo)
        if self.n_groups > _MOST_SPLITS or self.get_n_splits() > _MOST_SPLITS:
            raise InputError(
                f"Testing {self.test_groups} of {self.n_groups} groups makes more than "
                f"{_MOST_SPLITS:,} splits. Use fewer groups, or test fewer at a time."
            )

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return comb(self.n_groups, self.test_groups)

    def masks(self, rows: int) -> Iterator[tuple[Bools, Bools]]:
        ends = _span_ends(rows, self.purge)
        for tested in combinations(pairwise(self.group_edges(rows)), self.test_groups):
            yield _around(list(tested), ends, self.embargo)

    def group_edges(self, rows: int) -> Ints:
        """The first row of each group, then `rows`."""
        return _cuts(rows, self.n_groups)

    @property
    def paths(self) -> Ints:
        """Of shape (paths, groups): the split whose test result each path uses for each group."""
        tested = np.array(list(combinations(range(self.n_groups), self.test_groups)))
        by_group = np.argsort(tested.ravel(), kind="stable") // self.test_groups
        return by_group.reshape(self.n_groups, -1).T


@dataclass(frozen=True, eq=False)
class WalkForward(Splitter):
    """Train on the past, test the window that follows, and move on (Pardo 2008).

    Parameters
    ----------
    n_splits : the number of near-equal test windows that follow the first `train` rows.
    train : the rows before the first test window; by default about as many as one window has.
    test : the rows in each test window, instead of `n_splits`. The last takes what is left.
    anchored : whether training keeps its start. If not, it rolls on and keeps its length.
    """

    n_splits: int = 5
    _: KW_ONLY
    train: int | None = None
    test: int | None = None
    anchored: bool = True
    purge: int | Ints = 0

    def __post_init__(self) -> None:
        sizes = {"n_splits": self.n_splits, "train": self.train, "test": self.test}
        _require(1, **{name: size for name, size in sizes.items() if size is not None})
        _require(0, purge=self.purge)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if self.test is None:
            return self.n_splits
        if X is None:
            raise InputError(f"With test={self.test}, the number of splits depends on X: pass it.")
        return len(self._test_edges(_length(X))) - 1

    def masks(self, rows: int) -> Iterator[tuple[Bools, Bools]]:
        ends, edges = _span_ends(rows, self.purge), self._test_edges(rows)
        for first, end in pairwise(edges):
            train, test = _around([(first, end)], ends, embargo=rows)
            if not self.anchored:
                train[: first - edges[0]] = False
            yield train, test

    def _test_edges(self, rows: int) -> Ints:
        train = self.train or self.test or rows - rows // (self.n_splits + 1) * self.n_splits
        if train >= rows:
            raise InputError(
                f"{rows:,} rows leave none to test after the first {train:,} for training. "
                "Shorten the training window, use fewer splits, or use more data."
            )
        if self.test is None:
            return train + _cuts(rows - train, self.n_splits)
        return np.append(np.arange(train, rows, self.test), rows)


def _length(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)  # a sparse matrix has no len


def _require(least: int, **options: int | Ints) -> None:
    for name, value in options.items():
        if np.asarray(value).dtype.kind not in "iu" or np.any(np.less(value, least)):
            raise InputError(f"{name}={value!r} must be a whole number, {least} or more.")


def _cuts(rows: int, parts: int) -> Ints:
    """Edges of near-equal parts, of which the first `rows % parts` have one more row."""
    if rows < parts:
        raise InputError(f"{rows:,} rows cannot make {parts:,} folds. Use fewer, or more data.")
    steps = np.arange(parts + 1)
    return steps * (rows // parts) + np.minimum(steps, rows % parts)


def _span_ends(rows: int, purge: int | Ints) -> Ints:
    if np.shape(purge) not in ((), (rows,)):
        raise InputError(f"purge has {np.size(purge):,} values for {rows:,} rows. Give one a row.")
    return np.arange(rows) + np.asarray(purge, dtype=np.int64)


def _around(runs: list[tuple[int, int]], ends: Ints, embargo: int) -> tuple[Bools, Bools]:
    """The masks for testing on `runs` of rows and training on all that stays clear of them."""
    train, test = np.ones(len(ends), dtype=np.bool_), np.zeros(len(ends), dtype=np.bool_)
    for first, end in runs:
        test[first:end] = True
        train[:first] &= ends[:first] < first
        train[first : ends[first:end].max() + 1 + embargo] = False
    return train, test
