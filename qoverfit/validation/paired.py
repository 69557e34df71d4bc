"""Versions' Sharpe ratios over the time that they share, and which differences are more than noise.

Each ratio is linearised into one value per cell of time (the delta method), whose mean is that
ratio. Differences in Sharpe ratio are then differences in means, as the confidence set requires.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtr, stdtrit

from qoverfit._arrays import Floats
from qoverfit.blocks.scores import sharpe_from_sums
from qoverfit.errors import InputError
from qoverfit.validation.bootstrap import Bootstrap, centre, median_block_length
from qoverfit.validation.cells import Cells, aligned
from qoverfit.validation.confidence_set import model_confidence_set

LEVEL = 0.05
_POWER = 0.8
#: Errors are widened by this much. A walk-forward's picks are partly luck, which the scatter of
#: its returns does not show, and equal versions would be parted too often without it.
_CAUTION = 1.15
#: A version that is still tied needs at least this share more data.
_LEAST_GROWTH = 0.1
_YEAR = 365.25 * 86_400e6
_FEWEST_CELLS = 30
_REPS = 5000


@dataclass(frozen=True, eq=False)
class Paired:
    """`table` has a row per version, best first; `gains` their summed returns through time."""

    table: pd.DataFrame
    gains: pd.DataFrame
    years: float


def compare_sharpes(versions: Mapping[str, Cells], seed: int) -> Paired:
    """Set each version's `cells.moments` against those of the one with the highest Sharpe ratio."""
    names = pd.Index(list(versions), name="version")
    times, (bars, years, sums, squares) = _shared(list(versions.values()))
    values = _linearised(bars, years, sums, squares)
    if len(flat := names[np.isnan(values[:, 0])]):
        raise InputError(
            f"{flat[0]} never traded out of sample, so it has no Sharpe ratio. Leave it out."
        )
    sharpes, cells = values.mean(axis=1), values.shape[1]
    gaps = centre(values - values[sharpes.argmax()])
    block = median_block_length(gaps)
    # Resampling runs of centred values understates their variance by about this share.
    shortfall = max(1 - (2 * block - 1) / cells, 0.25)
    variances = Bootstrap(cells, block, _REPS, seed).variances(gaps) / shortfall
    error = _CAUTION * np.sqrt(np.maximum(variances, (gaps * gaps).sum(axis=1))) / cells
    difference, freedom = sharpes - sharpes.max(), cells / block - 1
    confidence_set = model_confidence_set(values.T, LEVEL, reps=_REPS, block=block, seed=seed)
    with np.errstate(divide="ignore", invalid="ignore"):
        gap = difference / error
        # The set's bootstrap is a little bold on few cells, so the pair's own test must agree.
        p_values = np.fmax(confidence_set.p_values.to_numpy(), 2 * stdtr(freedom, gap))
        # The best is picked after the fact, so a gap must stand out among all the pairs.
        hurdle = -stdtrit(freedom, LEVEL / (len(names) * (len(names) - 1))) + ndtri(_POWER)
        growth = np.maximum((hurdle / gap) ** 2 - 1, _LEAST_GROWTH)
    reach, span = -stdtrit(freedom, LEVEL / 2) * error, float(years.sum(axis=1).min())
    columns = {
        "sharpe": sharpes,
        "difference": difference,
        "low": difference - reach,
        "high": difference + reach,
        "p_value": p_values,
        "tied": p_values >= LEVEL,
        "more_years": np.where(p_values >= LEVEL, growth * span, np.nan),
    }
    table = pd.DataFrame(columns, names).sort_values("sharpe", ascending=False, kind="stable")
    gains = pd.DataFrame(np.pad(sums, ((0, 0), (1, 0))).cumsum(axis=1).T, times, names)
    return Paired(table, gains[table.index], span)


def _shared(parts: list[Cells]) -> tuple[pd.DatetimeIndex, Floats]:
    """The edges of the cells that every part covers, and (moments, parts, cells) on them."""
    stacked = np.stack(aligned(parts), axis=1)
    bars = stacked[0]
    covered = np.flatnonzero((bars > 0).all(axis=0))
    if len(covered) < _FEWEST_CELLS:
        raise InputError(
            "The versions share too little out-of-sample time to be compared. "
            "Run them on the same dates, or on a longer history."
        )
    first, last = covered[0], covered[-1]
    # A version that starts or ends inside a cell has only some of its bars.
    first, last = first + (np.ptp(bars[:, first]) > 0), last - (np.ptp(bars[:, last]) > 0)
    kept = first + np.flatnonzero(bars[:, first : last + 1].any(axis=0))
    width = max(part.width for part in parts)
    origin = min(part.first * part.width for part in parts) // width
    edges = (origin + np.append(kept, last + 1)) * width
    filled = np.minimum(stacked[1, 0, kept[[0, -1]]] * _YEAR, width).astype(np.int64)
    edges[[0, -1]] = edges[1] - filled[0], edges[-1] - width + filled[1]
    return pd.to_datetime(edges, unit="us", utc=True), stacked[..., kept]


def _linearised(bars: Floats, years: Floats, sums: Floats, squares: Floats) -> Floats:
    count, length, total, total_squares = (
        each.sum(axis=1, keepdims=True) for each in (bars, years, sums, squares)
    )
    sharpe, mean = sharpe_from_sums(total, total_squares, count), total / count
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = total_squares / count - mean**2
        scatter = squares - 2 * mean * sums + bars * mean**2
        influence = (sums - bars * mean) / np.sqrt(variance) - sharpe / 2 * (
            scatter / variance - bars
        )
    return (sharpe + influence * bars.shape[1] / count) * np.sqrt(count / length)
