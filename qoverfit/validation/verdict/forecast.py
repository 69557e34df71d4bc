"""The winner's future Sharpe ratio: its share of the edge if that is live, less its costs."""

from __future__ import annotations

import math
from statistics import NormalDist

from qoverfit.validation.verdict.stories import Stories
from qoverfit.validation.verdict.winner import Winner

#: The error, as an annual Sharpe ratio, of what the stories leave out: with an edge, and without.
_LIVE_ERROR, _DEAD_ERROR = 0.05, 0.02
#: The relative error of the costs.
_COST_ERROR = 0.1
#: The ends of the 90% range. Equal tails would cover worthless rules more often than that, and
#: small real edges, which the forecast shrinks most, less often.
_RANGE = (0.07, 0.97)


def forecast(
    stories: Stories, winner: Winner, years: float, searches: float
) -> tuple[float, tuple[float, float]]:
    """The expected Sharpe ratio and its 90% range, if `searches` like this were made in all."""
    live, costs = stories.chance_live(searches), winner.cost_drag
    scale = winner.carry / math.sqrt(years)
    mean = stories.mean * scale
    # Whatever the other trials show, the winner is not expected to beat its own record, and that
    # is the lower of its positions' and its backtest's: a tight stop can give an edge away.
    given_away = max(0.0, winner.held_sharpe - winner.sharpe) / winner.risk_ratio
    record = max(winner.timing_sharpe + costs - given_away, 0.0)
    gross = min(live * mean, record)
    mean -= live * mean - gross
    variance = max(stories.square - stories.mean**2, 0.0) * winner.burstiness * scale**2
    alive = NormalDist(mean - costs, math.sqrt(variance + _LIVE_ERROR**2))
    dead = NormalDist(-costs, math.hypot(_DEAD_ERROR, _COST_ERROR * costs))

    def quantile(share: float) -> float:
        low, high = sorted((alive.inv_cdf(share), dead.inv_cdf(share)))
        for _ in range(30):
            middle = (low + high) / 2
            below = live * alive.cdf(middle) + (1 - live) * dead.cdf(middle)
            low, high = (middle, high) if below < share else (low, middle)
        return low

    expected, (low, high) = gross - costs, map(quantile, _RANGE)
    return expected, (min(low, expected), max(high, expected))
