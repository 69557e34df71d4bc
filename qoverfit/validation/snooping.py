"""Does any trial beat the benchmark? The Reality Check, SPA and Romano-Wolf, from one bootstrap."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit._jit import kernel
from qoverfit.blocks import Chunks
from qoverfit.blocks.scores import NO_VARIANCE
from qoverfit.errors import InputError
from qoverfit.validation.bootstrap import (
    MIN_PERIODS,
    Bootstrap,
    Singles,
    centre,
    median_block_length,
)
from qoverfit.validation.inputs import Returns, as_matrix, as_series, is_chunks, is_number, labels

#: Resampled sums held at a time.
_MOST_DRAWS = 2**23


@dataclass(frozen=True)
class RealityCheck:
    """`p_value` is for "no trial beats the benchmark"; `reason` says why it is NaN."""

    p_value: float
    reason: str | None = None


@dataclass(frozen=True)
class SPA:
    """Hansen's test of superior predictive ability.

    Attributes
    ----------
    p_value : the consistent p-value for "no trial beats the benchmark"; the one to report.
    lower, upper : its bounds, which take none, or all, of the losing trials to be level.
    statistic : the largest t-ratio, or 0.
    block : the bootstrap's mean block length.
    trials, dropped : the trials tested, and those left out because they do not vary.
    reason : why the figures are NaN.
    """

    p_value: float
    lower: float
    upper: float
    statistic: float
    block: float
    trials: int
    dropped: int
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class RomanoWolf:
    """Which trials beat the benchmark.

    Attributes
    ----------
    p_value : the smallest adjusted p-value.
    table : a row per trial, with its t-ratio `t` and its adjusted `p_value`; NaN if it is constant.
    reason : why `p_value` is NaN.
    """

    p_value: float
    table: pd.DataFrame = field(repr=False)
    reason: str | None = None

    def superior(self, level: float = 0.05) -> pd.Index:
        """The trials that beat the benchmark; `level` bounds the chance that any does not."""
        return self.table.index[self.table["p_value"] <= level]


@dataclass(frozen=True, eq=False)
class Snooping:
    reality_check: RealityCheck
    spa: SPA
    romano_wolf: RomanoWolf


@dataclass(frozen=True)
class _Part:
    """What a chunk of trials contributes.

    Attributes
    ----------
    ids, totals, t : each trial's id, summed excess return and t-ratio (NaN if it is constant).
    maxima : (4, reps) the Reality Check's draws, then SPA's lower, consistent and upper.
    spans : (2, slots, reps) for Romano-Wolf; see `_join`.
    """

    ids: Ints
    totals: Floats
    t: Floats
    maxima: Floats
    spans: Floats


def reality_check(
    returns: Returns | Chunks,
    benchmark: Returns = 0.0,
    *,
    reps: int = 1000,
    block: float | None = None,
    seed: int = 0,
) -> RealityCheck:
    """White's (2000) test of the best mean return. Arguments are those of `snooping_tests`."""
    return snooping_tests(returns, benchmark, reps=reps, block=block, seed=seed).reality_check


def spa(
    returns: Returns | Chunks,
    benchmark: Returns = 0.0,
    *,
    reps: int = 1000,
    block: float | None = None,
    seed: int = 0,
) -> SPA:
    """Hansen's (2005) test of the best t-ratio. Arguments are those of `snooping_tests`."""
    return snooping_tests(returns, benchmark, reps=reps, block=block, seed=seed).spa


def romano_wolf(
    returns: Returns | Chunks,
    benchmark: Returns = 0.0,
    *,
    reps: int = 1000,
    block: float | None = None,
    seed: int = 0,
) -> RomanoWolf:
    """Romano and Wolf's (2005, 2016) step-down test. Arguments are those of `snooping_tests`."""
    return snooping_tests(returns, benchmark, reps=reps, block=block, seed=seed).romano_wolf


def snooping_tests(
    returns: Returns | Chunks,
    benchmark: Returns = 0.0,
    *,
    reps: int = 1000,
    block: float | None = None,
    seed: int = 0,
) -> Snooping:
    """All three tests, for the price of one.

    Parameters
    ----------
    returns : a row per bar and a column per trial. A study's chunks are read once, and their
        blocks stand for the rows.
    benchmark : the return to beat: one number, or one per row.
    reps : draws of the stationary bootstrap.
    block : its mean block length in rows; by default `block_length`, or 1 for chunks.
    """
    if is_chunks(returns):
        return _of_chunks(returns, benchmark, reps, block, seed)
    matrix = as_matrix(returns, min_rows=MIN_PERIODS)
    indexes = [x.index for x in (returns, benchmark) if isinstance(x, pd.Series | pd.DataFrame)]
    if len(indexes) == 2 and not indexes[0].equals(indexes[1]):
        raise InputError(
            "The benchmark's index differs from that of the returns. "
            "Align them first, as with benchmark.reindex(returns.index)."
        )
    hurdle = _hurdle(benchmark, len(matrix))
    excess = (matrix - hurdle[:, None] if hurdle.any() else matrix).T
    totals, centred, ids = excess.sum(axis=1), centre(excess), np.arange(len(excess))
    mean_block = median_block_length(centred) if block is None else block
    bootstrap = Bootstrap(len(matrix), mean_block, reps, seed)
    step = max(1, _MOST_DRAWS // bootstrap.reps)
    slices = (slice(first, first + step) for first in range(0, len(ids), step))
    parts = (_resample(ids[rows], totals[rows], centred[rows], bootstrap) for rows in slices)
    return _conclude(parts, bootstrap, labels(returns, matrix))


def _of_chunks(
    chunks: Chunks, benchmark: Returns, reps: int, block: float | None, seed: int
) -> Snooping:
    shares = chunks.bars / chunks.bars.sum()
    if len(shares) < MIN_PERIODS or not len(chunks):
        raise InputError(f"Resampling needs a trial that trades, and {MIN_PERIODS} bars or more.")
    hurdle = _hurdle(benchmark, len(shares))
    bootstrap = Bootstrap(len(shares), 1.0 if block is None else block, reps, seed)

    def summarise(ids: Ints, excess: Floats) -> _Part:
        totals = excess.sum(axis=1)
        return _resample(ids, totals, excess - totals[:, None] * shares, bootstrap)

    parts = chunks.map(lambda table: summarise(table.ids, table.returns - hurdle))
    return _conclude(parts, bootstrap, None)


def _hurdle(benchmark: Returns, rows: int) -> Floats:
    if is_number(benchmark):
        return np.full(rows, float(benchmark))
    values = as_series(benchmark, name="benchmark's returns")
    if len(values) != rows:
        raise InputError(f"The benchmark has {len(values)} rows and the returns have {rows}.")
    return values


def _resample(ids: Ints, totals: Floats, centred: Floats, bootstrap: Bootstrap) -> _Part:
    variances = bootstrap.variances(centred)
    varies = variances > NO_VARIANCE * totals**2 / bootstrap.periods
    errors = np.sqrt(np.where(varies, variances, np.nan))
    t = totals / errors
    scaled = np.empty(centred.shape, np.float32)
    np.multiply(centred, np.nan_to_num(1 / errors)[:, None], out=scaled, casting="same_kind")
    draws = bootstrap.sums(scaled)
    order = np.argsort(t)[: varies.sum()]
    hopeless = -math.sqrt(2 * math.log(math.log(bootstrap.periods)))
    maxima = _maxima(draws, order, t, errors, hopeless)
    starts = np.broadcast_to(t[order, None], (len(order), bootstrap.reps))
    return _Part(ids, np.where(varies, totals, np.nan), t, maxima, _join(starts, draws[order]))


def _conclude(parts: Iterable[_Part], bootstrap: Bootstrap, names: pd.Index | None) -> Snooping:
    maxima, spans = np.full((4, bootstrap.reps), -np.inf), np.empty((2, 0, bootstrap.reps))
    columns = []
    for part in parts:
        maxima = np.maximum(maxima, part.maxima)
        spans = np.concatenate([spans, part.spans], axis=1)
        spans = _join(*np.take_along_axis(spans, spans[:1].argsort(axis=1), axis=1))
        columns.append((part.ids, part.totals, part.t))
    ids, totals, t = map(np.concatenate, zip(*columns, strict=True))
    tested = np.argsort(-t)[: np.isfinite(t).sum()]
    starts, ends = np.sort(spans.reshape(2, -1))
    reached = np.searchsorted(starts, t[tested], side="right") - np.searchsorted(ends, t[tested])
    adjusted = np.full(len(t), np.nan)
    adjusted[tested] = np.maximum.accumulate(bootstrap.p_value(reached))
    table = pd.DataFrame({"t": t, "p_value": adjusted}, index=ids if names is None else names)

    reason = None if len(tested) else "No trial's returns vary against the benchmark's."
    white = lower = consistent = upper = statistic = smallest = math.nan
    if len(tested):
        statistic, smallest = max(0.0, float(t[tested[0]])), float(adjusted[tested[0]])
        white = float(bootstrap.p_value((maxima[0] >= np.nanmax(totals)).sum()))
        reached = (np.maximum(maxima[1:], 0.0) >= statistic).sum(axis=1)
        lower, consistent, upper = bootstrap.p_value(reached).tolist()
    counts = (len(tested), len(t) - len(tested))
    return Snooping(
        RealityCheck(white, reason),
        SPA(consistent, lower, upper, statistic, bootstrap.block, *counts, reason),
        RomanoWolf(smallest, table, reason),
    )


@kernel()
def _maxima(draws: Singles, trials: Ints, t: Floats, errors: Floats, hopeless: float) -> Floats:
    maxima = np.full((4, draws.shape[1]), -np.inf)
    for trial in trials:
        scales = (errors[trial], 1.0, 1.0, 1.0)
        shifts = (0.0, min(t[trial], 0.0), t[trial] if t[trial] < hopeless else 0.0, 0.0)
        for test in range(4):
            most, scale, shift = maxima[test], scales[test], shifts[test]
            for rep, draw in enumerate(draws[trial]):
                most[rep] = max(most[rep], draw * scale + shift)
    return maxima


@kernel()
def _join(starts: Floats, ends: Floats | Singles) -> Floats:
    """Each column's union of intervals that come in order of start, padded with infinity.

    A resample counts against a t-ratio when some trial no better than it draws at least as much:
    when the ratio lies between a trial's own t and its draw. The union of those intervals is a
    few numbers per resample, so Romano-Wolf needs neither a second pass nor the draws themselves.
    """
    reps = ends.shape[1]
    joined, used = np.full((2, 1, reps), np.inf), np.zeros(reps, np.int64)
    reach = np.full(reps, -np.inf)
    for row in range(len(ends)):
        for rep in range(reps):
            start, end = starts[row, rep], ends[row, rep]
            if end <= reach[rep] or end < start or start == np.inf:
                continue
            if start > reach[rep]:
                if used[rep] == joined.shape[1]:
                    joined = np.concatenate((joined, np.full((2, 1, reps), np.inf)), axis=1)
                joined[0, used[rep], rep] = start
                used[rep] += 1
            joined[1, used[rep] - 1, rep] = reach[rep] = end
    return joined
