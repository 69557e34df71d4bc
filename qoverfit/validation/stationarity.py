"""Whether a series keeps to one level: the ADF and KPSS tests, each with a constant."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from qoverfit._arrays import Floats
from qoverfit._jit import kernel
from qoverfit.errors import InputError
from qoverfit.validation.inputs import Returns, as_series

_FEWEST = 20
_LEVEL = 0.05
#: Values per stretch of a lagged product, so that every lag finds them in the cache.
_TILE = 8192


@dataclass(frozen=True)
class LevelTest:
    """A test's statistic and its large-sample p-value, with the number of lags used."""

    statistic: float
    p_value: float
    lags: int


@dataclass(frozen=True)
class Stationarity:
    """Both tests. The `conclusion` is "stationary" or "unit root" if they agree, else "unclear".

    Returns nearly always pass, and neither test looks for a change of variance.
    """

    adf: LevelTest
    kpss: LevelTest
    conclusion: str


def stationarity(series: Returns) -> Stationarity:
    """Run both tests at 5%, with automatic lags."""
    root, level = adf(series), kpss(series)
    rejected = root.p_value <= _LEVEL, level.p_value <= _LEVEL
    agreed = {(True, False): "stationary", (False, True): "unit root"}
    return Stationarity(root, level, agreed.get(rejected, "unclear"))


def adf(series: Returns, lags: int | None = None) -> LevelTest:
    """The augmented Dickey-Fuller test (Said & Dickey 1984): a small p rejects a unit root.

    By default `lags` minimises the AIC, up to 12 (T / 100)^¼.
    """
    values = _varying(series)
    levels = values - values.mean()
    most = len(levels) // 2 - 2
    if lags is None:
        lags = _best_lags(levels, min(math.ceil(12 * (len(levels) / 100) ** 0.25), most))
    _check_lags(lags, most)
    products, rows = _cross_products(levels, lags)
    # With the level as the last regressor, its t-ratio can be read off the Cholesky factor.
    order = [0, *range(2, lags + 2), 1, lags + 2]
    *_, explained, unexplained = _factor(products[np.ix_(order, order)])[-1]
    statistic = float(explained / unexplained * math.sqrt(rows - lags - 2))
    return LevelTest(statistic, _adf_p_value(statistic), lags)


def kpss(series: Returns, lags: int | None = None) -> LevelTest:
    """The test of Kwiatkowski, Phillips, Schmidt & Shin (1992): a small p rejects stationarity.

    By default `lags` follows Hobijn, Franses & Ooms (1998).
    """
    running = _running_sum(_varying(series))
    if lags is None:
        lags = _bandwidth(running)
    _check_lags(lags, len(running) - 1)
    variance = _window_squares(running, lags + 1) / (lags + 1)
    statistic = float(running @ running) / (len(running) * variance)
    return LevelTest(statistic, _kpss_p_value(statistic), lags)


def _varying(series: Returns) -> Floats:
    values = as_series(series, min_rows=_FEWEST, name="values")
    if values[0] == values[-1] and values.min() == values.max():
        raise InputError("The series does not vary, so its stationarity cannot be tested.")
    return values


def _check_lags(lags: int, most: int) -> None:
    if not (isinstance(lags, int | np.integer) and 0 <= lags <= most):
        raise InputError(f"lags={lags!r} must be a whole number from 0 to {most} for this series.")


def _lagged_products(values: Floats, weights: Floats, lags: int) -> Floats:
    """For k from 0 to `lags`, the sum over t of `weights[t] * values[t + lags - k]`."""
    sums = np.zeros(lags + 1)
    for first in range(0, len(weights), _TILE):
        sums += np.correlate(values[first : first + _TILE + lags], weights[first : first + _TILE])
    return sums[::-1]


def _cross_products(levels: Floats, lags: int) -> tuple[Floats, int]:
    """Sums of products of 1, the level, each lagged change and the change; and the row count.

    The regression's own matrix is never built: at 5 million values it would take 7 GB.
    """
    changes, before = np.diff(levels), levels[lags:-1]
    rows = len(before)
    # Lagging both series by one more gains a product at the start and loses one at the end.
    gained, lost = changes[:lags][::-1], changes[rows:][::-1]
    shift = np.outer(gained, gained) - np.outer(lost, lost)
    products = np.empty((lags + 3, lags + 3))
    products[:2, :2] = [[rows, before.sum()], [before.sum(), before @ before]]
    products[0, 2:] = products[2:, 0] = (levels[rows:] - levels[: lags + 1])[::-1]
    products[1, 2:] = products[2:, 1] = _lagged_products(changes, before, lags)
    among = products[2:, 2:]
    among[0] = among[:, 0] = _lagged_products(changes, changes[lags:], lags)
    for lag in range(lags):
        among[lag + 1, 1:] = among[lag, :-1] + shift[lag]
    order = [0, 1, *range(3, lags + 3), 2]
    return products[np.ix_(order, order)], rows


def _factor(products: Floats) -> Floats:
    refusal = "The series is too regular, or moves too seldom, for a unit root to be tested."
    try:
        factor = np.asarray(np.linalg.cholesky(products), dtype=np.float64)
    except np.linalg.LinAlgError as error:
        raise InputError(refusal) from error
    if (factor.diagonal() ** 2 < 1e-12 * products.diagonal()).any():
        raise InputError(refusal)
    return factor


def _best_lags(levels: Floats, most: int) -> int:
    products, rows = _cross_products(levels, most)
    # The factor's last row holds what each further regressor explains, and then what none does.
    unexplained = (_factor(products)[-1, :1:-1] ** 2).cumsum()[::-1]
    return int(np.argmin(rows * np.log(unexplained) + 2 * np.arange(most + 1)))


@kernel(fastmath={"reassoc"})
def _running_sum(values: Floats) -> Floats:
    """The running sum of the values less their mean."""
    mean = total = 0.0
    for bar in range(len(values)):
        mean += values[bar]
    mean /= len(values)
    running = np.empty(len(values))
    for bar in range(len(values)):
        total += values[bar] - mean
        running[bar] = total
    return running


@kernel(fastmath={"reassoc", "contract"})
def _window_squares(running: Floats, width: int) -> float:
    """The squared sum of every window of `width` values, those that overhang the ends included.

    This equals the sum over lags |k| < `width` of (`width` - |k|) times the lagged products, which
    are Bartlett's weights, at a cost that does not grow with the lags.
    """
    squares, later = 0.0, running[width:]
    for bar in range(len(later)):
        squares += (later[bar] - running[bar]) ** 2
    for bar in range(width):
        squares += running[bar] ** 2 + (running[-1] - running[-1 - bar]) ** 2
    return squares


def _bandwidth(running: Floats) -> int:
    count = len(running)
    pilot = int(count ** (2 / 9))
    wider = _window_squares(running, pilot + 1)
    plain = wider - _window_squares(running, pilot)  # the sum of lagged products up to `pilot`
    mean_lag = pilot + 1 - wider / plain if plain else math.inf
    return int(min(1.1447 * (mean_lag**2 * count) ** (1 / 3), count - 1))


def _adf_p_value(statistic: float) -> float:
    """MacKinnon's (1994) approximation, held at the ends of the range where it is monotonic."""
    tau = min(max(statistic, -18.83), 2.74)
    terms = (0.038269, 1.4412, 2.1659) if tau <= -1.61 else (-0.010368, -0.12745, 0.93202, 1.7339)
    return NormalDist().cdf(float(np.polyval(terms, tau)))


def _kpss_p_value(statistic: float) -> float:
    """The tail of the Cramér-von Mises distribution, which is 1 to five places below 0.01."""
    rates, weights = _smirnov_nodes()
    return float(np.exp(rates * -max(statistic, 0.01)) @ weights)


@cache
def _smirnov_nodes() -> tuple[Floats, Floats]:
    """Smirnov's alternating integrals over ((2k - 1)π, 2kπ), by Gauss-Chebyshev quadrature."""
    k, angles = np.arange(1, 11)[:, None], (np.arange(16) + 0.5) * np.pi / 16
    z = np.pi * (2 * k - 0.5 + np.cos(angles) / 2)
    weights = (-1.0) ** (k + 1) * np.pi / 16 * np.sin(angles) / np.sqrt(-z * np.sin(z))
    return (z * z / 2).ravel(), weights.ravel()
