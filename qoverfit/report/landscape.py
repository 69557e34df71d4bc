"""A search's trials, gathered into a small grid over the parameters that matter most."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.errors import InputError
from qoverfit.market.clock import parse_span
from qoverfit.report import spell
from qoverfit.report.checks import need

if TYPE_CHECKING:
    from qoverfit.study.study import Study

#: More values than this along a side are pooled with their neighbours.
_MOST_CELLS = 24
_MOST_PROFILES = 7


@dataclass(frozen=True)
class Landscape:
    """Mean Sharpe ratios over one parameter or two.

    Attributes
    ----------
    names, values : each parameter shown, across then down, and the first value in its cells.
    cells : for "in_sample_sharpe" and "out_of_sample_sharpe", the means, of shape (down, across).
    pick : the cell, across then down, of the trial chosen in sample.
    pooled : whether any cell holds more than one trial.
    """

    names: list[str]
    values: list[list[str]]
    cells: dict[str, Floats]
    pick: tuple[int, int] | None
    pooled: bool


_Sides = dict[str, tuple[Ints, list[str]]]


def plane(study: Study) -> Landscape:
    """Over the two parameters that matter most, or the only one."""
    return _gather(study, _strongest(study, 2))


def profiles(study: Study) -> list[Landscape]:
    """Along each parameter in turn."""
    return [_gather(study, dict([side])) for side in _strongest(study, _MOST_PROFILES).items()]


def _strongest(study: Study, most: int) -> _Sides:
    trials = study.selection.trials
    table = study.table.loc[trials.index, study.source.parameters]
    sides = {name: _side(table[name]) for name in table}
    varied = [name for name in sides if len(sides[name][1]) > 1]
    if not varied:
        raise InputError("No parameter varies among the trials that traded.")
    inside = trials["in_sample_sharpe"].to_numpy()
    strongest = sorted(varied, key=lambda name: -_effect(sides[name][0], inside))[:most]
    return {name: sides[name] for name in varied if name in strongest}


def _gather(study: Study, sides: _Sides) -> Landscape:
    trials, names = study.selection.trials, list(sides)
    values = [sides[name][1] for name in names]
    across, down = [*(sides[name][0] for name in names), np.zeros(len(trials), np.int64)][:2]
    shape = down.max() + 1, across.max() + 1
    cell = down * shape[1] + across
    cells = {
        column: _means(cell, trials[column].to_numpy(), math.prod(shape)).reshape(shape)
        for column in ("in_sample_sharpe", "out_of_sample_sharpe")
    }
    chosen = need(study, "split").trial
    row = None if chosen is None else trials.index.get_loc(chosen)
    pick = None if row is None else (int(across[row]), int(down[row]))
    return Landscape(names, values, cells, pick, bool(np.bincount(cell).max() > 1))


def order(value: object) -> tuple[int, float, str]:
    """A key that sorts numbers, then clock spans by their length, then words, then none."""
    if not spell.defined(value):
        return 3, 0, ""
    if isinstance(value, int | float | np.number):
        return 0, float(value), ""
    span = parse_span(str(value))
    return (2, 0, str(value)) if span is None else (1, span, "")


def _side(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each trial's cell along one parameter, and each cell's label."""
    codes, uniques = pd.factorize(column, use_na_sentinel=False)
    values = list(uniques)
    rising = sorted(range(len(values)), key=lambda code: order(values[code]))
    per_cell = -(-len(values) // _MOST_CELLS) or 1
    labels = [spell.setting(values[code]) for code in rising[::per_cell]]
    return np.argsort(rising)[codes] // per_cell, labels


def _means(cell: Ints, values: Floats, size: int = 0) -> Floats:
    known = np.isfinite(values)
    counts = np.bincount(cell, known, size)
    return np.bincount(cell, np.where(known, values, 0), size) / np.where(counts, counts, np.nan)


def _effect(cell: Ints, values: Floats) -> float:
    means = _means(cell, values)
    return float(np.nanvar(means)) if np.isfinite(means).any() else 0.0
