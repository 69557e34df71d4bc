"""Charts of a ledger's tries, and of versions set side by side."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qoverfit.report.charts import marks, style

_MOST_INTERVALS = 15
_MOST_LINES = 4


@style.styled
def best_against_luck(race: pd.DataFrame) -> Figure:
    figure, axes = style.canvas("Best Sharpe from timing, before costs", "Tries", wide=True)
    edges = np.arange(len(race) + 1) + 0.5
    band = {"baseline": race["luck"], "fill": True, "color": style.AMBER, "alpha": 0.15}
    axes.stairs(race["luck_high"], edges, **band)
    axes.stairs(race["luck"], edges, baseline=None, color=style.AMBER, lw=1.2, label="Luck's best")
    axes.stairs(race["best"], edges, baseline=None, color=style.INK, lw=1.4, label="Best so far")
    axes.plot(race.index, race["score"], "o", color=style.GREY, ms=3.5, label="Each try")
    axes.use_sticky_edges = False
    marks.baseline(axes)
    axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]))
    axes.set_xlim(edges[0], edges[-1])
    style.legend(axes)
    return figure


@style.styled
def differences(table: pd.DataFrame) -> Figure:
    shown = table.iloc[1 : _MOST_INTERVALS + 1]
    title = f"Out-of-sample Sharpe, less that of {marks.label(table.index[0])}"
    height = 0.75 + 0.24 * len(shown)
    figure, axes = style.canvas(title, wide=True, height=height, left=1.5, keyed=False)
    places = np.arange(len(shown))
    colours = np.where(shown["tied"], style.BLUE, style.AMBER).tolist()
    axes.hlines(places, shown["low"], shown["high"], colours, linewidth=2)
    axes.scatter(shown["difference"], places, c=colours, zorder=3)
    axes.axvline(0, color=style.MUTED, linewidth=0.8)
    marks.categories(axes.yaxis, list(shown.index), _MOST_INTERVALS, length=24)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    return figure


@style.styled
def summed_returns(gains: pd.DataFrame) -> Figure:
    figure, axes = style.canvas("Out-of-sample returns, summed", wide=True, height=2.6, left=0.55)
    for name in gains.columns[:_MOST_LINES]:
        # matplotlib leaves a label that starts with "_" out of the legend.
        marks.line(axes, gains[name], label=marks.label(name.lstrip("_"), 20))
    marks.baseline(axes)
    marks.time_axis(axes, gains.index[0], gains.index[-1])
    marks.percent_axis(axes.yaxis)
    style.legend(axes)
    return figure
