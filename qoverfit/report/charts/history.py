"""Charts along the history: equity, the walk forward, rolling Sharpe and drawdown."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qoverfit._arrays import Floats
from qoverfit.performance import drawdown as drawdown_of
from qoverfit.report.charts import marks, style
from qoverfit.report.checks import need

if TYPE_CHECKING:
    from qoverfit.study.study import Study

_Look = dict[str, Any]
#: The first bar, the values from there on, and how to draw them.
_Curve = tuple[int, Floats, _Look]

_MARKET: _Look = {"color": style.AMBER, "linewidth": 0.7, "zorder": 1.8, "label": "Buy and hold"}
_PICK: _Look = {"color": style.BLUE, "linewidth": 1.4, "label": "Pick at the split"}
_FLAG: _Look = {"color": style.BLUE, "ha": "right", "size": 7.2, "weight": "bold"}


@style.styled
def equity(study: Study) -> Figure:
    """The winner's equity, and from the split on, that of the trial chosen before the split."""
    winner = _growth(need(study, "returns").to_numpy())
    index, split = study.source.index, study.split
    curves: list[_Curve] = [(0, winner, {"color": style.INK, "label": "Winner, with hindsight"})]
    first = None
    if split is not None and split.trial is not None:
        first = split.first_bar
        later = _growth(study.source.returns(split.trial)[first:]) * winner[first - 1]
        curves.append((first, later, _PICK))
    if study.source.benchmark is not None:
        curves.append((0, _growth(study.source.benchmark), _MARKET))
    figure, axes = _growth_chart(index, curves, height=2.9)
    if first is not None:
        axes.axvspan(*marks.days(index[[first, -1]]), color=style.WASH, zorder=0.2)
        axes.text(1, 1.02, "Out of sample", transform=axes.transAxes, **_FLAG)
    return figure


@style.styled
def walk_forward(study: Study) -> Figure:
    """The accounts that trade each window with parameters chosen before it."""
    walk, rolling = need(study, "walk_forward"), study.rolling_walk_forward
    index, first = study.source.index, walk.first_bar
    curves: list[_Curve] = [
        (first, _growth(walk.returns), {"color": style.BLUE, "label": "Anchored"})
    ]
    if rolling is not None:
        look = {"color": style.SKY, "label": "Rolling", "zorder": 1.9}
        curves.append((rolling.first_bar, _growth(rolling.returns), look))
    if study.source.benchmark is not None:
        curves.append((first, _growth(study.source.benchmark[first:]), _MARKET))
    figure, axes = _growth_chart(index, curves, height=2.2)
    starts = marks.days(index[[fold.first_bar for fold in walk.folds[1:]]])
    edge = axes.get_xaxis_transform()
    axes.vlines(starts, 0, 1, style.GREY, "dotted", transform=edge, linewidth=0.7, zorder=1)
    return figure


def _growth(returns: Floats) -> Floats:
    growth = returns + 1.0  # the only copy: a history can run to millions of bars
    with np.errstate(over="ignore", invalid="ignore"):
        np.maximum(growth, 0, out=growth).cumprod(out=growth)
    return np.minimum(growth, 1e200, out=growth)


def _growth_chart(
    index: pd.DatetimeIndex, curves: list[_Curve], height: float
) -> tuple[Figure, Axes]:
    """Curves, each from its own first bar; on a log scale if they span a wide range above zero."""
    high = max(np.nanmax(values) for _, values, _ in curves)
    low = min(np.nanmin(values) for _, values, _ in curves)
    logarithmic = low > 1e-200 and high > 4 * low
    title = "Growth of 1, after costs" + " (log scale)" * bool(logarithmic)
    figure, axes = style.canvas(title, wide=True, height=height, left=0.55)
    for first, values, look in curves:
        series = pd.Series(values, index[first : first + len(values)], copy=False)
        marks.line(axes, series, **{"linewidth": 1.0} | look)
    if logarithmic:
        marks.log_axis(axes, "y", low, high)
    marks.baseline(axes, 1)
    marks.time_axis(axes, index[min(first for first, *_ in curves)], index[-1])
    style.legend(axes)
    return figure, axes


@style.styled
def rolling_sharpe(study: Study) -> Figure:
    """The winner's Sharpe ratio over a trailing window, with its 90% band."""
    rolling, index = need(study, "rolling"), study.source.index
    kept = rolling.iloc[marks.thin(rolling["sharpe"], 300)]
    times = marks.days(kept.index)
    figure, axes = style.canvas("Rolling annual Sharpe", wide=True, height=1.95, left=0.55)
    axes.plot(times, kept["sharpe"], color=style.INK, linewidth=1, label="Winner")
    band = kept["sharpe_low"], kept["sharpe_high"]
    axes.fill_between(times, *band, color=style.GREY, alpha=0.3, label="90% band")
    decay = study.verdict.decay
    if study.verdict.label == "decayed":
        end = marks.days(index[study.source.edges[decay.block]])
        axes.axvline(end, color=style.RED, dashes=(4, 2), label="Likely end of the edge")
    marks.baseline(axes)
    marks.time_axis(axes, index[0], index[-1])
    style.legend(axes)
    return figure


@style.styled
def drawdown(study: Study) -> Figure:
    """How far the winner's equity, and the market's, stood below its earlier peak."""
    depth, index = drawdown_of(need(study, "returns")), study.source.index
    figure, axes = style.canvas("Fall from the peak", wide=True, height=1.75, left=0.55)
    kept = -depth.iloc[marks.thin(depth)]
    axes.fill_between(marks.days(kept.index), kept, color=style.GREY, alpha=0.3)
    marks.line(axes, kept, color=style.INK, linewidth=0.8, label="Winner")
    if study.source.benchmark is not None:
        depth = drawdown_of(pd.Series(study.source.benchmark, index, copy=False))
        marks.line(axes, -depth.iloc[marks.thin(depth)], **_MARKET)
    axes.set_ylim(top=0)
    marks.percent_axis(axes.yaxis)
    marks.time_axis(axes, index[0], index[-1])
    style.legend(axes)
    return figure
