"""How the winner fares in and out of sample as the search grows: a rule's complexity curve."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.errors import InputError

_POINTS = 16
#: More searching has stopped paying once it adds less annual Sharpe than this out of sample.
_NEGLIGIBLE = 0.05


@dataclass(frozen=True)
class SearchCurve:
    """The annual Sharpe ratios of the in-sample winner of smaller searches.

    Attributes
    ----------
    by_trials : a row for each number of `trials`: `in_sample_sharpe` and `out_of_sample_sharpe`,
        averaged exactly over every subset of that size, and the 10th and 90th percentiles of the
        latter, `out_of_sample_low` and `out_of_sample_high`.
    by_parameters : a row for each number of parameters `freed`, with the last `parameter` freed,
        and `trials` and the two Sharpe ratios averaged over every setting of those still fixed.
    enough : the fewest trials that came within 0.05 of the best average out of sample. It was
        read off the out-of-sample data, so it describes this history and is no setting to tune.
    """

    by_trials: pd.DataFrame
    by_parameters: pd.DataFrame
    enough: int


def search_curve(trials: pd.DataFrame, parameters: pd.DataFrame) -> SearchCurve:
    """Trace the curve from `Selection.trials` and a table of parameters, both indexed by trial id.

    Parameters are freed in the order of their columns. A winner that never trades out of sample
    scores 0 there.
    """
    if len(trials) < 2:
        raise InputError("A search of fewer than two trials has no curve.")
    eligible = trials[trials["merit"].notna()]
    if eligible.empty:
        raise InputError("No trial traded enough in sample to be chosen.")
    with np.errstate(over="ignore"):  # single precision, so that rounding does not break a tie
        order = np.argsort(-eligible["merit"].to_numpy().astype(np.float32), kind="stable")
    ranked = eligible.iloc[order]
    inside, outside = (
        np.nan_to_num(ranked[column].to_numpy())
        for column in ("in_sample_sharpe", "out_of_sample_sharpe")
    )
    by_trials = _by_trials(inside, outside, len(trials))
    later = by_trials["out_of_sample_sharpe"]
    return SearchCurve(
        by_trials,
        _by_parameters(inside, outside, parameters.loc[ranked.index]),
        int(by_trials["trials"][later >= later.max() - _NEGLIGIBLE].iloc[0]),
    )


def _by_trials(inside: Floats, outside: Floats, total: int) -> pd.DataFrame:
    rising = np.argsort(outside)
    rows = []
    for size in np.unique(np.geomspace(1, total, _POINTS).round().astype(int)):
        chance = _chance_of_winning(len(inside), size, total)
        low, high = outside[rising[np.searchsorted(chance[rising].cumsum(), (0.1, 0.9))]]
        rows.append((size, chance @ inside, chance @ outside, low, high))
    sharpes = ["in_sample_sharpe", "out_of_sample_sharpe"]
    return pd.DataFrame(
        rows, columns=["trials", *sharpes, "out_of_sample_low", "out_of_sample_high"]
    )


def _chance_of_winning(ranks: int, size: int, total: int) -> Floats:
    """The chance that each rank is the best of `size` trials drawn from `total`, given a winner."""
    chance = np.zeros(ranks)
    better = np.arange(min(ranks - 1, 40 * total // size))  # lower ranks' chances are below e^-40
    steps = np.maximum(total - better - size, 0) / (total - better - 1)
    chance[: len(steps) + 1] = np.concatenate(([1.0], steps.cumprod()))
    return chance / chance.sum()


def _by_parameters(inside: Floats, outside: Floats, parameters: pd.DataFrame) -> pd.DataFrame:
    def row(name: str | None, setting: Ints) -> tuple[str | None, float, float, float]:
        winners = ~pd.Index(setting).duplicated()  # the rows run from best to worst
        return name, len(setting) / winners.sum(), inside[winners].mean(), outside[winners].mean()

    setting, rows = np.zeros(len(inside), dtype=np.int64), []
    for name in reversed(parameters.columns):
        codes, values = pd.factorize(parameters[name], use_na_sentinel=False)
        if len(values) > 1:
            rows.append(row(name, setting))
            setting = pd.factorize(setting * len(values) + codes)[0]
    rows.append(row(None, np.arange(len(inside))))
    columns = ["parameter", "trials", "in_sample_sharpe", "out_of_sample_sharpe"]
    return pd.DataFrame(rows[::-1], columns=columns).reset_index(names="freed")
