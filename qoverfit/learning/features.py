"""What a model learns from: features known at a bar's close, and the move that follows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.engine.bars import Bars
from qoverfit.errors import InputError
from qoverfit.market.clock import Window

Features = Callable[[Bars], Any]

_WINDOWS = (1, 2, 5, 10, 20, 50, 100)
_VOLATILITY_SPAN, _SHORT_SPAN = 60, 10
#: Moves are capped at this many standard deviations, so that one jump cannot decide a fit.
_CAP = 5.0


@dataclass(frozen=True, eq=False)
class Dataset:
    """A row for each bar on which every feature has a value, oldest first.

    Attributes
    ----------
    bars : each row's bar.
    y : the targets of the leading rows, which are those whose horizon has passed.
    known : the bar by whose close each target is known.
    """

    X: Any
    y: Floats
    bars: Ints
    known: Ints

    @property
    def overlap(self) -> int:
        """The most rows that a target reaches past its own."""
        reached = np.searchsorted(self.bars, self.known, side="right") - 1
        return int((reached - np.arange(len(self.y))).max(initial=0))

    @property
    def nbytes(self) -> int:
        return 8 * (self.X.size + 3 * len(self.bars))


def default_features(bars: Bars) -> pd.DataFrame:
    """Returns over 1 to 100 bars in units of their volatility, and recent over usual volatility."""
    usual = volatility(bars)
    columns = {
        f"return_{window}": np.log1p(bars.change(window)) / (usual * np.sqrt(window))
        for window in _WINDOWS
    }
    columns["volatility"] = volatility(bars, _SHORT_SPAN) / usual
    return pd.DataFrame(columns, bars.index).clip(-_CAP, _CAP)


def default_values(bars: Bars) -> Floats:
    """The same without labels, which take scikit-learn longer to check than a ridge does to fit."""
    return default_features(bars).to_numpy()


def volatility(bars: Bars, span: int = _VOLATILITY_SPAN) -> Floats:
    """The exponentially weighted root mean square of log returns; NaN until prices have moved."""
    squares = pd.Series(np.diff(np.log(bars.close), prepend=np.nan) ** 2)
    mean = squares.ewm(span=span, min_periods=_SHORT_SPAN).mean()
    return np.sqrt(mean.where(mean > 0).to_numpy())


def feature_table(answer: Any, bars: Bars) -> pd.DataFrame | Floats:
    """A feature function's answer as floats, with a row for each bar."""
    if isinstance(answer, pd.Series):
        answer = answer.to_frame(str(answer.name))
    try:
        if isinstance(answer, dict):
            answer = pd.DataFrame(answer)
        if isinstance(answer, list | tuple):
            answer = np.column_stack(answer)
        labelled = isinstance(answer, pd.DataFrame)
        values = answer.to_numpy(float, na_value=np.nan) if labelled else np.asarray(answer, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Features must be numbers, one for each bar, but: {error}.") from None
    stamps = answer.index if labelled else None
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2 or len(values) != len(bars) or not values.size:
        raise InputError(
            f"The features have shape {values.shape} for {len(bars):,} bars. Return a row for each "
            "bar, with NaN where a feature has no value yet."
        )
    if isinstance(stamps, pd.DatetimeIndex) and not stamps.equals(bars.index):
        raise InputError("The features' timestamps are not the bars'. Index them by bars.index.")
    return pd.DataFrame(values, bars.index, answer.columns.map(str)) if labelled else values


def dataset(bars: Bars, features: Features, horizon: Window) -> Dataset:
    """The target is the log return from the next open over `horizon`, in units of volatility."""
    table, scale = feature_table(features(bars), bars), volatility(bars)
    rows = np.flatnonzero(np.isfinite(np.asarray(table)).all(axis=1) & np.isfinite(scale))
    span = bars.clock.resolve(horizon, "horizon")
    entries = rows[rows + 1 < len(bars)] + 1
    if isinstance(span, int):
        exits = entries + min(span, len(bars))
    else:
        stamps = bars.clock.stamps
        exits = np.searchsorted(stamps, stamps[entries] + bars.clock.length(span))
    entries, exits = entries[exits < len(bars)], exits[exits < len(bars)]
    moves = np.log(bars.open[exits] / bars.open[entries])
    targets = moves / (scale[entries - 1] * np.sqrt(exits - entries))
    X = table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]
    return Dataset(X, targets.clip(-_CAP, _CAP), rows, exits)
