"""Whether returns, or their size, differ by hour of the day or day of the week."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit._jit import kernel
from qoverfit.errors import InputError
from qoverfit.validation.deflation import adjusted_p
from qoverfit.validation.inputs import Returns, as_series, whole

#: A group with fewer values that are not zero has too rough a variance to be tested.
_FEWEST = 30
_MOST_GROUPS = 400
_WEEKDAYS = dict(enumerate(("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")))


@dataclass(frozen=True)
class EqualMeans:
    """The Wald test that groups share one mean, with Newey-West (1987) covariance.

    Attributes
    ----------
    table : a row for each group tested: its `bars`, `mean` and `standard_error`, the `z` of its
        gap to all the other groups, and that gap's `p_value` after Holm's adjustment.
    left_out : the groups with too few values other than zero to be tested.
    """

    wald: float
    p_value: float
    lags: int
    table: pd.DataFrame
    left_out: tuple[object, ...]


@dataclass(frozen=True)
class Seasonality(EqualMeans):
    """The test `of` "returns" or "absolute returns", `by` "hour" or "weekday".

    A bar belongs to the hour and day of its timestamp, which marks its open, on the clock of
    `timezone`, daylight saving included.
    """

    by: str
    of: str
    timezone: str | None


def seasonality(returns: pd.Series) -> tuple[Seasonality, ...]:
    """Test returns and absolute returns by hour and weekday, where bar size and length allow."""
    index = getattr(returns, "index", None)
    if not isinstance(index, pd.DatetimeIndex) or not index.is_monotonic_increasing:
        raise InputError("Seasonality needs a Series with a DatetimeIndex, oldest first.")
    values = as_series(returns)
    step = index[:10_000].diff().median()
    calendars = {}
    if step < pd.Timedelta(hours=20):
        calendars["hour"] = index.hour
    if step < pd.Timedelta(days=4):
        calendars["weekday"] = index.day_of_week
    tests, zone = [], None if index.tz is None else str(index.tz)
    for by, groups in calendars.items():
        codes = groups.to_numpy(dtype=np.int64)
        labels = pd.Index(range(24) if by == "hour" else _WEEKDAYS.values(), name=by)
        for of, series in (("returns", values), ("absolute returns", np.abs(values))):
            if test := _test(series, codes, labels, None):
                tests.append(Seasonality(**vars(test), by=by, of=of, timezone=zone))
    if not tests:
        raise InputError(
            "Seasonality needs daily or finer bars, and two hours or weekdays that each have "
            f"{_FEWEST} returns other than zero."
        )
    return tuple(tests)


def equal_means(values: Returns, groups: Returns, lags: int | None = None) -> EqualMeans:
    """Test a series by any label for each value. By default `lags` is 4 (T / 100)^(2/9)."""
    series = as_series(values, name="values")
    codes, labels = pd.factorize(pd.Index(groups), sort=True, use_na_sentinel=False)
    if len(codes) != len(series) or len(labels) > _MOST_GROUPS:
        raise InputError(
            f"There are {len(codes):,} labels, of {len(labels):,} groups, for {len(series):,} "
            f"values. Give one label for each value, in at most {_MOST_GROUPS} groups."
        )
    test = _test(series, codes, labels, None if lags is None else whole(lags, "lags", 0))
    if test is None:
        raise InputError(f"Two groups must each vary, with {_FEWEST} values other than zero.")
    return test


def _test(values: Floats, codes: Ints, labels: pd.Index, lags: int | None) -> EqualMeans | None:
    from scipy.special import chdtrc, ndtr

    if lags is None:
        lags = int(4 * (len(values) / 100) ** (2 / 9))
    bars, moving, means = _group_means(values, codes, len(labels))
    scatter = _long_run_scatter(values - means[codes], codes, len(labels), lags)
    tested = (moving >= _FEWEST) & (scatter.diagonal() > 1e-20 * bars * means**2)
    left_out = tuple(labels[~tested & (bars > 0)])
    if tested.sum() < 2:
        return None
    bars, means = bars[tested], means[tested]
    covariance = scatter[np.ix_(tested, tested)] / np.outer(bars, bars)
    contrasts = -bars / (bars.sum() - bars[:, None])  # each group against the others, pooled
    np.fill_diagonal(contrasts, 1.0)
    gaps, spread = contrasts @ means, contrasts @ covariance @ contrasts.T
    wald = float(gaps[1:] @ np.linalg.lstsq(spread[1:, 1:], gaps[1:])[0])
    z = gaps / np.sqrt(spread.diagonal())
    columns = {
        "bars": bars,
        "mean": means,
        "standard_error": np.sqrt(covariance.diagonal()),
        "z": z,
        "p_value": adjusted_p(2 * ndtr(-np.abs(z)), "holm"),
    }
    table = pd.DataFrame(columns, labels[tested])
    return EqualMeans(wald, float(chdtrc(len(gaps) - 1, wald)), lags, table, left_out)


@kernel()
def _group_means(values: Floats, codes: Ints, groups: int) -> tuple[Ints, Ints, Floats]:
    """Each group's number of values, the number that are not zero, and their mean."""
    bars, moving = np.zeros(groups, np.int64), np.zeros(groups, np.int64)
    sums = np.zeros(groups)
    for bar in range(len(values)):
        bars[codes[bar]] += 1
        moving[codes[bar]] += values[bar] != 0
        sums[codes[bar]] += values[bar]
    return bars, moving, sums / np.maximum(bars, 1)


@kernel()
def _long_run_scatter(residuals: Floats, codes: Ints, groups: int, lags: int) -> Floats:
    """Products of residuals up to `lags` apart, with Bartlett's weights, by pair of groups."""
    half = np.zeros((groups, groups))
    # Each group's sum over the last `lags` bars: plain, and weighted from `lags` down to 1.
    recent, weighted = np.zeros(groups), np.zeros(groups)
    for bar in range(len(residuals)):
        own, residual = codes[bar], residuals[bar]
        row = half[own]
        for group in range(groups):
            row[group] += residual * weighted[group]
            weighted[group] -= recent[group]
        row[own] += residual * residual * (lags + 1) / 2
        weighted[own] += lags * residual
        recent[own] += residual
        if bar >= lags:
            recent[codes[bar - lags]] -= residuals[bar - lags]
    return (half + half.T) / (lags + 1)
