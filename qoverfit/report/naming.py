"""What a report calls a study, its trials and its stretches of bars."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from qoverfit.market.clock import Clock, spell_span
from qoverfit.report import spell

if TYPE_CHECKING:
    from qoverfit.study.study import Study

OBJECTIVES = {
    "sharpe": "Sharpe ratio",
    "total_return": "total return",
    "sortino": "Sortino ratio",
    "calmar": "Calmar ratio",
    "max_drawdown": "drawdown",
}
_BAR_SIZES = {"1h": "hourly", "1d": "daily", "7d": "weekly", "1w": "weekly"}


def title(study: Study) -> str:
    name = spell.shorten(study.name, 60)
    symbols = [spell.shorten(market.name, 40) for market in study.markets]
    if study.search is None:
        return f"Audit of {name}"
    return f"{name} on {spell.listing(symbols) if len(symbols) <= 3 else f'{len(symbols)} symbols'}"


def subtitle(study: Study) -> str:
    index = study.source.index
    parts = [spell.count(len(study.table), "trial"), bars(index)]
    if isinstance(index, pd.DatetimeIndex):
        parts.append(f"{spell.date(index[0])} to {spell.date(index[-1])}")
    if trading := study.options.get("trading"):
        parts.append(f"{trading['cost_bps'] + trading['slippage_bps']:g} bp a fill")
    return " · ".join(parts)


def bars(index: pd.Index) -> str:
    """Such as "8,760 hourly bars"."""
    if not isinstance(index, pd.DatetimeIndex):
        return spell.count(len(index), "bar")
    size = spell_span(Clock(index).step)
    count = spell.count(len(index))
    return f"{count} {_BAR_SIZES[size]} bars" if size in _BAR_SIZES else f"{count} bars of {size}"


def bar(study: Study, number: int) -> str:
    """The date of a scored bar, or its number if the bars have no dates."""
    index = study.source.index
    dated = isinstance(index, pd.DatetimeIndex)
    return spell.date(index[number]) if dated else f"bar {spell.count(number + 1)}"


def stretch(study: Study, first: int, end: int) -> str:
    index = study.source.index
    if isinstance(index, pd.DatetimeIndex):
        return spell.period(index[first], index[end - 1])
    return f"bars {spell.count(first + 1)} to {spell.count(end)}"


def trial(study: Study, number: int | None) -> str:
    """A trial by its parameters."""
    if not spell.defined(number) or number is None:
        return "none"
    return spell.settings(study.source.settings(number)) or "no parameters"


def varied(study: Study) -> list[str]:
    """The parameters that take more than one value."""
    columns = {name: study.table[name] for name in study.source.parameters}
    return [name for name, values in columns.items() if values.nunique(dropna=False) > 1]
