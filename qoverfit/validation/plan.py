"""A study's time axis: its blocks, and which of them each procedure trains and tests on."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from qoverfit._arrays import Bools, Ints
from qoverfit.blocks.table import even_edges
from qoverfit.errors import InputError
from qoverfit.validation.splitters import CombinatorialPurgedCV, PurgedKFold, Splitter, WalkForward

BLOCKS = 128
_FEWEST_BLOCKS = 16
_FEWEST_BARS = 24
#: A Sharpe ratio's error rests on four moments.
_FEWEST_A_SIDE = 4
#: The embargo, as a share of the history, unless the rule looks further back.
_EMBARGO = 0.01
#: The share of the history beyond which a purge or embargo would leave too little to train on.
_LONGEST_GAP = 0.05


@dataclass(frozen=True)
class Splits:
    """Block masks, of shape (splits, blocks)."""

    train: Bools
    test: Bools


@dataclass(frozen=True)
class Plan:
    """Every procedure's splits.

    Attributes
    ----------
    edges : the first bar of each block, then the number of bars.
    split : the first out-of-sample bar.
    purge, embargo : the least number of bars asked for; whole blocks are left out.
    splits : by procedure: "holdout", "k_fold", "anchored", "rolling" and "combinatorial".
    group_edges, paths : the first block of each combinatorial group, and how the groups join up.
    notes : a sentence for each gap that had to be shortened.
    """

    edges: Ints
    split: int
    purge: int
    embargo: int
    splits: dict[str, Splits]
    group_edges: Ints
    paths: Ints
    notes: tuple[str, ...]

    @property
    def in_sample(self) -> Bools:
        """The blocks before the split."""
        return self.edges[:-1] < self.split


def block_edges(bars: int, split: int, *, folds: int = 5, blocks: int = BLOCKS) -> Ints:
    """Edges of near-equal blocks over `bars` scored bars, one of them exactly at bar `split`.

    A short history gets half as many blocks, and half again, until each has two bars or more.
    `folds` is only checked, so that too many are refused before any trial is run.
    """
    if bars < _FEWEST_BARS:
        raise InputError(
            f"There are too few bars to split: {bars} can be scored, and {_FEWEST_BARS} are "
            "needed. Use a longer history, or shorter windows in the rule."
        )
    if not _FEWEST_A_SIDE <= split <= bars - _FEWEST_A_SIDE:
        before = min(max(split, 0), bars)
        raise InputError(
            f"The split leaves too few bars on one side: {before:,} in sample and "
            f"{bars - before:,} out of sample, where each needs {_FEWEST_A_SIDE}. "
            "Move it towards the middle of the history."
        )
    while blocks >= 2 * _FEWEST_BLOCKS and bars < 2 * blocks:
        blocks //= 2
    if not (isinstance(folds, int | np.integer) and 2 <= folds <= blocks // 2):
        raise InputError(
            f"{bars:,} bars cannot be split into folds={folds!r}. "
            f"Choose a whole number from 2 to {blocks // 2}."
        )
    early = min(max(round(blocks * split / bars), 1), blocks - 1)
    late = split + even_edges(bars - split, blocks - early)
    return np.concatenate((even_edges(split, early)[:-1], late))


def make_plan(
    edges: Ints, split: int, *, folds: int = 5, purge: int = 0, lookback: int = 0
) -> Plan:
    """Apply the splitters to the blocks that `block_edges` gave.

    `purge` is the length of a trade in bars, and `lookback` that of the rule's longest window.
    The holdout needs no purge: equity is marked on every bar, so no return before the split
    depends on a price after it.
    """
    bars, blocks = int(edges[-1]), len(edges) - 1
    longest = int(_LONGEST_GAP * bars)
    notes = tuple(
        f"The {gap} was cut from {wanted:,} bars ({source}) to {longest:,}, to leave enough "
        "history to train on. Neighbouring folds are not wholly independent."
        for gap, wanted, source in (
            ("purge", purge, "the length of a trade"),
            ("embargo", lookback, "the rule's longest window"),
        )
        if wanted > longest
    )
    purge, embargo = min(purge, longest), min(max(lookback, int(_EMBARGO * bars)), longest)
    # How many blocks further on a trade that opens on each block's last bar ends.
    reach = np.searchsorted(edges, edges[1:] - 1 + purge, side="right") - 1 - np.arange(blocks)
    barred = math.ceil(embargo * blocks / bars)
    combinatorial = CombinatorialPurgedCV(purge=reach, embargo=barred)
    splitters = {
        "k_fold": PurgedKFold(folds, purge=reach, embargo=barred),
        "anchored": WalkForward(folds, train=blocks // 3, purge=reach),
        "rolling": WalkForward(folds, train=blocks // 3, purge=reach, anchored=False),
        "combinatorial": combinatorial,
    }
    early = edges[None, :-1] < split
    splits = {"holdout": Splits(early, ~early)}
    splits |= {name: _apply(splitter, blocks) for name, splitter in splitters.items()}
    groups = combinatorial.group_edges(blocks)
    return Plan(edges, split, purge, embargo, splits, groups, combinatorial.paths, notes)


def _apply(splitter: Splitter, blocks: int) -> Splits:
    train, test = zip(*splitter.masks(blocks), strict=True)
    return Splits(np.array(train), np.array(test))
