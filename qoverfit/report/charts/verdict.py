"""Charts of the verdict: how far luck reaches, and the way down to the Sharpe ratio to expect."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from qoverfit.errors import InputError
from qoverfit.report import spell
from qoverfit.report.charts import marks, style
from qoverfit.report.checks import TOO_FEW, need

if TYPE_CHECKING:
    from qoverfit.study.study import Study


@style.styled
def luck(study: Study) -> Figure:
    """The search's timing score against those that the same search gets by luck alone."""
    evidence = study.evidence
    if not len(evidence.null):
        raise InputError(TOO_FEW)
    figure, axes = style.canvas("Share of searches with no skill", "Timing score (standard errors)")
    marks.histogram(axes, evidence.null, color=style.GREY, label="Luck alone")
    axes.axvline(evidence.statistic, color=style.BLUE, linewidth=1.8, label="This search")
    style.legend(axes)
    return figure


@style.styled
def forecast(study: Study) -> Figure:
    """The backtest's Sharpe ratio, less market drift and selection, leaves the one to expect."""
    verdict = study.verdict
    if not spell.defined(verdict.expected_sharpe):
        raise InputError("The winner traded too little for a forecast.")
    backtest, expected = verdict.backtest_sharpe, verdict.expected_sharpe
    timing = backtest - verdict.drift
    starts, ends = np.array([[0, backtest, timing, 0], [backtest, timing, expected, expected]])
    figure, axes = style.canvas("Annual Sharpe ratio", " ")
    colours = [style.GREY, style.AMBER, style.AMBER, style.BLUE]
    marks.bars(axes, range(4), ends, starts=starts, width=0.58, facecolors=colours)
    axes.hlines(ends[:3], np.arange(3) - 0.29, np.arange(3) + 1.29, style.MUTED, linewidth=0.5)
    low, high = verdict.expected_range
    name = f"90% range, {spell.interval(low, high)}"
    axes.plot([3, 3], [low, high], color=style.INK, linewidth=1, marker="_", label=name)
    marks.ticks(axes.xaxis, range(4), ["Backtest", "Market drift", "Selection", "To expect"])
    texts = [spell.number(step, signed=at in (1, 2)) for at, step in enumerate(ends - starts)]
    if not verdict.drift_separated:
        texts[1] = "unknown"
    figures = [(place, -0.22, text, style.INK) for place, text in enumerate(texts)]
    under = axes.get_xaxis_transform()
    axes.add_artist(marks.Stamps(figures, ha="center", weight="bold", transform=under))
    marks.baseline(axes)
    style.legend(axes)
    return figure


@style.styled
def pbo(study: Study) -> Figure:
    """Where each half's winner ranks among all trials on the other half."""
    result = need(study, "pbo")
    if result.reason:
        raise InputError(spell.sentence(result.reason))
    ranks = 1 / (1 + np.exp(-result.logits))
    figure, axes = style.canvas("Share of splits", "The in-sample winner's rank out of sample")
    edges = np.linspace(0, 1, 11)
    shares = np.histogram(ranks, edges)[0] / len(ranks)
    halves = ((slice(5), style.AMBER, "Below the median"), (slice(5, 10), style.BLUE, "Above it"))
    for half, colour, name in halves:
        marks.bars(axes, edges[half] + 0.05, shares[half], width=0.09, color=colour, label=name)
    marks.ticks(axes.xaxis, [0.05, 0.5, 0.95], ["Worst", "Median", "Best"])
    axes.set_ylim(bottom=0)
    marks.percent_axis(axes.yaxis)
    style.legend(axes)
    return figure
