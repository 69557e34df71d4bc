"""What a verdict holds, and the cases that it tells apart."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from math import nan

from qoverfit.validation.verdict.decay import Decay


class Case(Enum):
    """A label, and the cause of it."""

    EDGE = "edge", "still there"
    DECAYED = "decayed", "ended"
    SMALL = "weak", "small"
    COSTLY = "weak", "eaten by costs"
    NARROW = "weak", "passed narrowly"
    LOSING = "weak", "lost money"
    THIN_WINNER = "weak", "not shown by the winner"
    MAYBE_DRIFT = "weak", "may be drift"
    BAD_DATA = "inconclusive", "rests on faulty prices"
    NO_TRADES = "inconclusive", "no trades"
    FEW_TRADES = "inconclusive", "few trades"
    SHORT_HISTORY = "inconclusive", "short history"
    DRIFT = "drift", "the market's move"
    LUCK = "overfit", "the search's luck"

    @property
    def label(self) -> str:
        return self.value[0]


@dataclass(frozen=True)
class Verdict:
    """Whether the winner is real. Sharpe ratios are annual; `reasons` explains any that is NaN.

    Attributes
    ----------
    label : "edge", "weak", "decayed", "inconclusive", "drift" or "overfit".
    p_value : for "no trial has timing skill", allowing for every known try.
    p_value_alone : the same, allowing for this search only.
    expected_sharpe, expected_range : the forecast for the winner on new data and its 90% range,
        after costs and with the market's drift left out.
    backtest_sharpe, drift, selection : the first less the other two is `expected_sharpe`. Taking
        the market out removes risk as well as return, so `drift` can be negative. It also holds
        whatever the assumed fills of stops add.
    expected_with_drift : the forecast for the account itself, if the market keeps its drift.
    detectable_sharpe : the least edge, before costs, that `years` of history and this grid would
        detect four times in five.
    smaller_sharpe, years_needed : a smaller edge, and the history that it would need in all.
    drift_separated : False when the market was not known, so that every figure includes its drift.
    """

    label: str = ""
    sentence: str = ""
    reasons: tuple[str, ...] = ()
    next_step: str = ""
    p_value: float = nan
    p_value_alone: float = nan
    expected_sharpe: float = nan
    expected_range: tuple[float, float] = (nan, nan)
    backtest_sharpe: float = nan
    drift: float = nan
    selection: float = nan
    expected_with_drift: float = nan
    detectable_sharpe: float = nan
    years: float = nan
    smaller_sharpe: float = nan
    years_needed: float = nan
    drift_separated: bool = True
    decay: Decay = Decay()  # noqa: RUF009 (it is frozen)

    def __str__(self) -> str:
        return f"{self.label}: {self.sentence}"
