"""What a report calls a study, its trials and its stretches of bars."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from qoverfit.market.clock import Clock, spell_span
from qoverfit.report import spell

if TYPE_CHECKING:
    from qoverfit.engine.single import Standing
    from qoverfit.performance import Metrics
    from qoverfit.study.study import Study

OBJECTIVES = {
    "sharpe": "Sharpe ratio",
    "total_return": "total return",
    "sortino": "Sortino ratio",
    "calmar": "Calmar ratio",
    "max_drawdown": "drawdown",
}
_SAMPLE = 100_000  # bars enough to tell their size
_BAR_SIZES = {"1h": "hourly", "1d": "daily", "7d": "weekly", "1w": "weekly"}


def title(study: Study) -> str:
    name = spell.shorten(study.name, 60)
    if study.search is None:
        return f"Audit of {name}"
    return f"{name} on {symbols([market.name for market in study.markets])}"


def symbols(names: Sequence[str]) -> str:
    if len(names) > 4:
        return f"{len(names):,} symbols"
    return spell.listing(spell.shorten(name, 40) for name in names)


def subtitle(study: Study) -> str:
    index = study.source.index
    some = f"{len(study.table):,} of " * preselected(study)
    parts = [some + spell.count(tried(study), "trial"), bars(index)]
    if isinstance(index, pd.DatetimeIndex):
        parts.append(span(index))
    if trading := study.options.get("trading"):
        parts.append(cost(trading))
    return " · ".join(parts)


def cost(account: Mapping[str, Any]) -> str:
    return f"{account['cost_bps'] + account['slippage_bps']:g} bp cost a fill"


def tried(study: Study) -> int:
    """The number of trials, with any that an audit was told of and not given."""
    return max(len(study.table), study.options.get("trials") or 0)


def preselected(study: Study) -> bool:
    """Whether the trials were chosen from more, so that no part of the history is unseen."""
    return tried(study) > len(study.table)


def bars(index: pd.Index) -> str:
    """Such as "8,760 hourly bars"."""
    if not isinstance(index, pd.DatetimeIndex):
        return spell.count(len(index), "bar")
    size = spell_span(Clock(index[-_SAMPLE:]).step)
    count = spell.count(len(index))
    return f"{count} {_BAR_SIZES[size]} bars" if size in _BAR_SIZES else f"{count} bars of {size}"


def bar(study: Study, number: int) -> str:
    """The date of a scored bar, or its number if the bars have no dates."""
    index = study.source.index
    dated = isinstance(index, pd.DatetimeIndex)
    return _time(index, number) if dated else f"bar {spell.count(number + 1)}"


def span(index: pd.DatetimeIndex) -> str:
    return f"{_time(index, 0)} to {_time(index, -1)}"


def _time(index: pd.DatetimeIndex, number: int) -> str:
    """The time of day matters only in a short history."""
    return (spell.date if (index[-1] - index[0]).days > 30 else spell.moment)(index[number])


def stretch(study: Study, first: int, end: int) -> str:
    index = study.source.index
    if isinstance(index, pd.DatetimeIndex):
        return spell.period(index[first], index[end - 1])
    return f"bars {spell.count(first + 1)} to {spell.count(end)}"


def trial(study: Study, number: int | None) -> str:
    """A trial by its parameters."""
    if not spell.defined(number) or number is None:
        return "none"
    settings = study.source.settings(number)
    if study.search is None and list(settings) == ["trial"]:  # it has only a name
        return spell.setting(settings["trial"])
    return spell.settings(settings) or "no parameters"


def dropped(study: Study) -> str:
    """The trials that were not judged, such as "3 never traded and 2 repeated another"."""
    counts = {"never traded": study.census.dead, "repeated another": study.census.duplicates}
    return " and ".join(f"{count:,} {why}" for why, count in counts.items() if count)


def faults(count: int) -> str:
    return spell.count(count, "likely split or bad tick", "likely splits or bad ticks")


def outcome(metrics: Metrics) -> str:
    """Such as "made 12% a year"."""
    if metrics.total_return <= -1:
        return "lost everything"
    verb = "lost" if metrics.total_return < 0 else "made"
    if metrics.bars < metrics.bars_per_year:
        return f"{verb} {spell.percent(abs(metrics.total_return))}"
    return f"{verb} {spell.percent(abs(metrics.cagr))} a year"


def position(standing: Standing) -> str:
    """Such as "Flat after the bar of 3 May 2021. No order is due."."""
    size = standing.position
    held = f"{spell.percent(abs(size))} {'long' if size > 0 else 'short'}" if size else "Flat"
    order = standing.order or "No order is due."
    return f"{held} after the bar of {spell.moment(standing.time)}. {order}"


def varied(study: Study) -> list[str]:
    """The parameters that take more than one value."""
    columns = {name: study.table[name] for name in study.source.parameters}
    return [name for name, values in columns.items() if values.nunique(dropna=False) > 1]
