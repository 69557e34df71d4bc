"""The interest that results earn while they hold nothing, which would otherwise pass for skill."""

from __future__ import annotations

import numpy as np
import pandas as pd

from qoverfit.market.results.records import some_of

_HIGHEST_RATE = 0.15
_SAMPLE = 16
#: The least share of a trial's bars that must show the interest.
_FLAT_SHARE = 0.1


def earned_rate(returns: pd.DataFrame, bars_per_year: float) -> float:
    """The annual rate shown by many tiny gains that have no tiny losses to match; or else 0."""
    values = returns.iloc[:, some_of(returns.shape[1], _SAMPLE)].to_numpy()
    tiny = np.abs(values) < _HIGHEST_RATE / bars_per_year
    gains, losses = tiny & (values > 0), tiny & (values < 0)
    # Over long bars ordinary returns are tiny too; interest is what stays the same from bar to bar.
    steady = gains[1:] & gains[:-1] & (np.abs(np.diff(values, axis=0)) < 0.1 * values[1:])
    earning = (steady.mean(axis=0) > _FLAT_SHARE) & (gains.sum(axis=0) > 5 * losses.sum(axis=0))
    if not earning.any():
        return 0.0
    return float(np.expm1(np.log1p(values[gains & earning]).mean() * bars_per_year))
