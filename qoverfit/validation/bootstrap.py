"""The stationary bootstrap of Politis and Romano (1994), and the choice of its block length."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qoverfit._arrays import Floats, Ints
from qoverfit._jit import kernel
from qoverfit.errors import InputError
from qoverfit.validation.inputs import Returns, as_matrix, is_number, whole

Singles = NDArray[np.float32]
Rows = NDArray[np.uint32]

#: The fewest periods from which a resampled statistic means anything.
MIN_PERIODS = 10
_MOST_REPS = 1_000_000
#: Row numbers drawn at a time.
_BATCH = 2**22


@dataclass(frozen=True)
class Bootstrap:
    """`reps` resamples of `periods` rows, in runs of mean length `block`; the same at each use."""

    periods: int
    block: float
    reps: int
    seed: int

    def __post_init__(self) -> None:
        for name, least in (("reps", 1), ("seed", 0)):
            object.__setattr__(self, name, whole(getattr(self, name), name, least))
        if self.reps > _MOST_REPS:
            raise InputError(f"reps={self.reps:,} is too many. Use {_MOST_REPS:,} or fewer.")
        if not (is_number(self.block) and 1 <= self.block <= self.periods):
            raise InputError(
                f"block={self.block!r} must be a number from 1 to the {self.periods} rows."
            )

    def rows(self) -> Iterator[Rows]:
        """The row numbers of the resamples, in batches of shape (resamples, periods)."""
        random = np.random.default_rng(self.seed)
        for count in self._batches():
            yield _draw(random, count, self.periods, float(self.block))

    def permutations(self) -> Iterator[Rows]:
        """As `rows`, but each resample holds every row once, in any order."""
        random, rows = np.random.default_rng(self.seed), np.arange(self.periods, dtype=np.uint32)
        for count in self._batches():
            yield random.permuted(np.tile(rows, (count, 1)), axis=1)

    def sums(self, values: Singles) -> Singles:
        """Each resample's sum of each series in `values` (series, periods): (series, reps)."""
        return np.concatenate([values @ _count(rows).T for rows in self.rows()], axis=1)

    def variances(self, centred: Floats) -> Floats:
        """The exact variance of `sums` over all possible resamples, for series that sum to 0."""
        return _variances(centred, 1 - 1 / self.block)

    def p_value(self, reached: Ints | int) -> Floats:
        """The p-value of a statistic that so many resamples reached. It is never 0."""
        return (1 + np.asarray(reached)) / (1 + self.reps)

    def _batches(self) -> list[int]:
        step = max(1, _BATCH // self.periods)
        return [min(step, self.reps - done) for done in range(0, self.reps, step)]


def block_length(returns: Returns) -> float:
    """The stationary bootstrap's mean block length, as the median over trials, and at least 1.

    From Politis and White (2004) as corrected by Patton, Politis and White (2009). It sees linear
    autocorrelation only, so a longer block may suit a rule that holds for longer.
    """
    return median_block_length(centre(as_matrix(returns, min_rows=MIN_PERIODS).T))


def median_block_length(centred: Floats) -> float:
    lengths = _block_lengths(centred)
    lengths = lengths[~np.isnan(lengths)]
    return max(1.0, float(np.median(lengths))) if len(lengths) else 1.0


def centre(values: Floats) -> Floats:
    """A C-ordered copy of (series, periods), each series less its mean."""
    centred = np.array(values, order="C")
    centred -= centred.mean(axis=1, keepdims=True)
    return centred


@kernel()
def _draw(random: np.random.Generator, reps: int, periods: int, block: float) -> Rows:
    rows = np.empty((reps, periods), np.uint32)
    for rep in range(reps):
        row = int(random.random() * periods)
        for period in range(periods):
            rows[rep, period] = row
            # One number decides both whether to jump (1 time in `block`) and where to.
            jump = int(random.random() * block * periods)
            following = row + 1 if row + 1 < periods else 0
            row = following + (jump - following) * (jump < periods)
    return rows


@kernel()
def _count(rows: Rows) -> Singles:
    counts = np.zeros(rows.shape, np.float32)
    for rep in range(len(rows)):
        for row in rows[rep]:
            counts[rep, row] += np.float32(1)
    return counts


@kernel(fastmath={"contract"})
def _variances(centred: Floats, stay: float) -> Floats:
    """Pairs i apart weigh (1 - i/T) stay^i + (i/T) stay^(T - i), which running sums can carry."""
    periods = centred.shape[1]
    powers = stay ** np.arange(periods + 1.0)
    powers[powers < 1e-30] = 0.0
    variances = np.empty(len(centred))
    for series, values in enumerate(centred):
        squares = near = far = 0.0
        # Earlier values weighed by stay^i, by i stay^i, by stay^(their place), and by i times that.
        fading = fading_lags = fixed = fixed_lags = 0.0
        for period, value in enumerate(values):
            squares += value * value
            near += value * (fading - fading_lags * (1 / periods))
            far += value * powers[periods - period] * fixed_lags
            fading = stay * fading + stay * value
            fading_lags = stay * fading_lags + fading
            fixed += powers[period] * value
            fixed_lags += fixed
        variances[series] = squares + 2 * (near + far / periods)
    return variances


@kernel()
def _block_lengths(centred: Floats) -> Floats:
    """Each series' block length; NaN for one that is all zeros."""
    periods = centred.shape[1]
    run = max(5, int(math.log10(periods)))
    most_lags = math.ceil(math.sqrt(periods)) + run
    noise = 2 * math.sqrt(math.log10(periods) / periods)
    cap = math.ceil(min(3 * math.sqrt(periods), periods / 3))
    lengths, products = np.full(len(centred), np.nan), np.empty(most_lags + 1)
    for series, values in enumerate(centred):
        products[0] = _lagged_product(values, 0)
        if products[0] == 0:
            continue
        lags, quiet, known = most_lags, 0, 0
        while known < most_lags and quiet < run:
            known += 1
            products[known] = _lagged_product(values, known)
            quiet = quiet + 1 if abs(products[known]) < noise * products[0] else 0
        if quiet == run:
            lags = min(2 * (known - run + 1), most_lags)
        bias, level = 0.0, products[0]
        for lag in range(1, lags + 1):
            product = products[lag] if lag <= known else _lagged_product(values, lag)
            weighted = 2 * min(1.0, 2 * (1 - lag / lags)) * product
            bias += lag * weighted
            level += weighted
        lengths[series] = min(((bias / level) ** 2 * periods) ** (1 / 3), cap)
    return lengths


@kernel(fastmath={"reassoc", "contract"})
def _lagged_product(values: Floats, lag: int) -> float:
    later, total = values[lag:], 0.0
    for period in range(len(later)):
        total += values[period] * later[period]
    return total
