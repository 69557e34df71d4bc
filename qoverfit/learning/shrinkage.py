"""Trade a little bias for less variance by pulling estimates towards a centre."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from qoverfit._arrays import Floats
from qoverfit.errors import InputError


@dataclass(frozen=True)
class Shrinkage:
    """The factor that minimises the error of factor × sample mean, and the errors."""

    factor: float
    mse_unshrunk: float
    mse_shrunk: float


@dataclass(frozen=True, eq=False)
class EmpiricalBayes:
    """`shrunk` is `centre + weight * (estimates - centre)`.

    Attributes
    ----------
    true_variance : the spread of the estimates that sampling error does not explain.
    james_stein_weight : the alternative weight of James & Stein; NaN under four estimates.
    """

    centre: float
    true_variance: float
    weight: float
    james_stein_weight: float
    shrunk: Floats


def shrunk_mean_error(factor: ArrayLike, mean: float, deviation: float, count: int) -> Floats:
    """The mean squared error of `factor` times the mean of `count` draws."""
    if not (np.isfinite(mean) and 0 < deviation < np.inf and count >= 1):
        raise InputError(
            f"mean={mean}, deviation={deviation}, count={count}: give a finite mean, "
            "a deviation above 0 and a count of 1 or more."
        )
    factor = np.asarray(factor, np.float64)
    return (1 - factor) ** 2 * mean**2 + factor**2 * deviation**2 / count


def optimal_shrinkage(mean: float, deviation: float, count: int) -> Shrinkage:
    """The best factor, given the *true* mean. With the sample's in its place, it is only a guess.

    >>> round(optimal_shrinkage(mean=0.05, deviation=0.2, count=10).factor, 3)
    0.385
    """
    sampling = float(shrunk_mean_error(1, mean, deviation, count))
    factor = mean**2 / (mean**2 + sampling)
    return Shrinkage(factor, sampling, factor * sampling)


def empirical_bayes(
    estimates: ArrayLike, sampling_variance: float, *, correlation: float = 0.0
) -> EmpiricalBayes:
    """Shrink `estimates` towards their own mean (Efron & Morris 1975).

    Pass every trial, not the survivors. `correlation` is the mean correlation of their errors:
    luck that they share does not spread them, and stays in the centre.
    """
    values = np.asarray(estimates, np.float64)
    if values.ndim != 1 or len(values) < 2 or not np.isfinite(values).all():
        raise InputError("Empirical Bayes needs a list of two or more finite estimates.")
    if not (0 < sampling_variance < np.inf and -1 <= correlation < 1):
        raise InputError(
            f"sampling_variance={sampling_variance} must be above 0, and "
            f"correlation={correlation} from -1 up to but not including 1."
        )
    noise = sampling_variance * (1 - correlation)
    centre, spread = float(values.mean()), float(values.var(ddof=1))
    true_variance = max(0.0, spread - noise)
    weight = true_variance / (true_variance + noise)
    expected, seen = (len(values) - 3) * noise, (len(values) - 1) * spread
    stein = 1 - expected / max(seen, expected) if len(values) >= 4 else np.nan
    return EmpiricalBayes(centre, true_variance, weight, stein, centre + weight * (values - centre))
