"""What is left of the best Sharpe ratio once the number of trials is allowed for."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats
from qoverfit.blocks.scores import sharpe_from_sums
from qoverfit.errors import InputError, unknown
from qoverfit.validation.inputs import Returns, as_matrix, as_series, between, whole
from qoverfit.validation.sharpe import (
    SharpeEstimate,
    estimate_sharpe,
    lo_sharpe,
    probabilistic_sharpe,
)

_METHODS = ("bonferroni", "sidak", "holm", "bhy")


@dataclass(frozen=True)
class DeflatedSharpe:
    """The deflated Sharpe ratio. Both Sharpe ratios here are per bar.

    Attributes
    ----------
    probability : the probabilistic Sharpe ratio against `threshold`; near 0.5 for luck alone.
    sharpe : the winner's.
    threshold : the best ratio expected from `trials` worthless trials.
    variance_assumed : whether 1 / (T - 1) stood in for the variance of the trials' ratios.
    reason : why `probability` is NaN.
    """

    probability: float
    sharpe: float
    threshold: float
    trials: int
    variance_assumed: bool
    reason: str | None = None


def expected_maximum(trials: int) -> float:
    """About the mean of the largest of `trials` independent standard normal values."""
    count = whole(trials, "trials")
    if count == 1:
        return 0.0
    quantile, gamma = NormalDist().inv_cdf, np.euler_gamma
    return -(1 - gamma) * quantile(1 / count) - gamma * quantile(1 / (count * math.e))


def minimum_backtest_length(trials: int, annual_sharpe: float) -> float:
    """The years below which the best of `trials` worthless trials should reach `annual_sharpe`.

    From Bailey, Borwein, López de Prado and Zhu (2014). A longer backtest proves nothing by it.
    """
    return (expected_maximum(trials) / between(annual_sharpe, "annual_sharpe", 0)) ** 2


def deflated_sharpe(
    returns: Returns | SharpeEstimate, trials: int | None = None, *, sharpes: Returns = None
) -> DeflatedSharpe:
    """The deflated Sharpe ratio of Bailey and López de Prado (2014).

    Parameters
    ----------
    returns : a column per trial, of which the best is judged; or the winner's returns alone.
    trials : everything that was tried, if that is more than the columns or `sharpes`.
    sharpes : with the winner's returns alone, every trial's per-bar ratio, the winner's included.
    """
    winner, known, count = _search(returns, trials, sharpes)
    assumed = len(known) < 2
    variance = 1 / (winner.bars - 1) if assumed else known.var(ddof=1)
    threshold = math.sqrt(variance) * expected_maximum(count)
    probability = probabilistic_sharpe(winner, threshold)
    return DeflatedSharpe(probability, winner.sharpe, threshold, count, assumed, winner.reason)


def haircuts(
    returns: Returns | SharpeEstimate,
    trials: int | None = None,
    *,
    bars_per_year: float,
    sharpes: Returns = None,
) -> pd.DataFrame:
    """Harvey and Liu's (2015) haircuts of the winner's Sharpe ratio, given as `deflated_sharpe`.

    Returns a row per adjustment ("none", "bonferroni", "sidak", "holm", "bhy") with the two-sided
    `p_value`, the annual `sharpe` that it implies, and the `haircut` as a fraction. The ratio is
    first corrected for autocorrelation. Losing and unseen trials have a p-value of 1.
    """
    from scipy.special import stdtr, stdtrit

    winner, known, count = _search(returns, trials, sharpes)
    annual = lo_sharpe(winner, bars_per_year)
    if not annual > 0:
        raise InputError(winner.reason or "A Sharpe ratio that is not above 0 has no haircut.")
    root_years, freedom = math.sqrt(winner.bars / bars_per_year), winner.bars - 1
    others = np.delete(known, np.abs(known - winner.sharpe).argmin()) if len(known) else known
    t = np.append(winner.sharpe, others[others > 0]) * (annual / winner.sharpe * root_years)
    p_values = 2 * stdtr(freedom, -t)
    adjusted = np.array([p_values[0], *(_adjust(p_values, name, count)[0] for name in _METHODS)])
    # A p-value too small for a float loses nothing that can be measured.
    left = np.where(adjusted > 0, np.abs(stdtrit(freedom, adjusted / 2)) / root_years, annual)
    left = np.where(adjusted == p_values[0], annual, np.minimum(left, annual) * (adjusted < 1))
    table = {"p_value": adjusted, "sharpe": left, "haircut": 1 - left / annual}
    return pd.DataFrame(table, index=pd.Index(["none", *_METHODS], name="adjustment"))


def adjusted_p(p_values: Returns, method: str = "holm") -> Floats:
    """P-values adjusted for their number, in the order given.

    "bonferroni", "sidak" (independent tests) and "holm" bound the chance of any false discovery.
    "bhy" (Benjamini, Hochberg and Yekutieli) bounds the expected share of false discoveries.
    """
    if method not in _METHODS:
        raise unknown("adjustment", method, _METHODS)
    values = as_series(p_values, min_rows=1, name="p-values")
    if values.min() < 0 or values.max() > 1:
        raise InputError(f"P-values lie from 0 to 1, not {values.min():g} to {values.max():g}.")
    return _adjust(values, method, len(values))


def _adjust(p_values: Floats, method: str, tests: int) -> Floats:
    """Any of the `tests` that are not among `p_values` have a p-value of 1."""
    if method == "bonferroni":
        return np.minimum(tests * p_values, 1.0)
    if method == "sidak":
        with np.errstate(divide="ignore"):
            return -np.expm1(tests * np.log1p(-p_values))
    order = np.argsort(p_values)
    ascending, place = p_values[order], np.arange(1.0, len(order) + 1)
    if method == "holm":
        ascending = np.maximum.accumulate((tests + 1 - place) * ascending)
    else:
        from scipy.special import digamma

        harmonic = digamma(tests + 1.0) + np.euler_gamma
        ascending = np.minimum.accumulate((tests * harmonic * ascending / place)[::-1])[::-1]
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(ascending, 1.0)
    return adjusted


def _search(
    returns: Returns | SharpeEstimate, trials: int | None, sharpes: Returns
) -> tuple[SharpeEstimate, Floats, int]:
    """The winner, the Sharpe ratios that are known and defined, and the number of trials."""
    if not isinstance(returns, SharpeEstimate):
        matrix = as_matrix(returns)
        squares = np.einsum("tk,tk->k", matrix, matrix)
        each = sharpe_from_sums(matrix.sum(axis=0), squares, len(matrix))
        returns = matrix[:, np.nan_to_num(each, nan=-np.inf).argmax()]
        if sharpes is None and len(each) > 1:
            sharpes = each
    if sharpes is None and trials is None:
        raise InputError(
            "One series does not show how many trials it was chosen from. "
            "Give trials=N, or a column of returns per trial."
        )
    known, least = np.empty(0), 1
    if sharpes is not None:
        least = len(sharpes)
        known = as_series(pd.Series(sharpes).dropna(), min_rows=0, name="sharpes")
    count = least if trials is None else whole(trials, "trials", least)
    return estimate_sharpe(returns), known, count
