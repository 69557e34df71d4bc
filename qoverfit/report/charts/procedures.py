"""Charts of choosing on one part of the history and scoring on another."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from qoverfit.report import spell
from qoverfit.report.charts import marks, style
from qoverfit.report.checks import need

if TYPE_CHECKING:
    from qoverfit.study.study import Study


@style.styled
def folds(study: Study, wide: bool = False) -> Figure:
    """Each pick's Sharpe ratio where it was chosen and where it was tested, with its error."""
    every = [need(study, "split"), *need(study, "folds").folds]
    figure, axes = style.canvas(
        "Annual Sharpe of each pick", "The split, then each fold", wide=wide
    )
    sides = (
        ([fold.in_sample for fold in every], -0.13, style.GREY, "In sample"),
        ([fold.out_of_sample for fold in every], 0.13, style.BLUE, "Out of sample"),
    )
    for scores, shift, colour, name in sides:
        pairs = [(s.sharpe, s.standard_error) if s else (np.nan, np.nan) for s in scores]
        sharpe, error = np.array(pairs).T
        places = np.arange(len(every)) + shift
        marks.whiskers(axes, places, sharpe - error, sharpe + error, color=colour)
        axes.plot(places, sharpe, "o", color=colour, label=name)
    marks.categories(axes.xaxis, ["Split", *range(1, len(every))])
    axes.set_xlim(-0.5, len(every) - 0.5)
    marks.baseline(axes)
    style.legend(axes)
    return figure


@style.styled
def paths(study: Study) -> Figure:
    """The Sharpe ratio of each combinatorial path, beside the backtest's."""
    sharpes = [study.verdict.backtest_sharpe, *need(study, "paths").sharpes]
    figure, axes = style.canvas("Annual Sharpe of each path", "Path")
    colours = [style.GREY, *[style.BLUE] * (len(sharpes) - 1)]
    marks.bars(axes, range(len(sharpes)), sharpes, width=0.58, facecolors=colours)
    for place, sharpe in enumerate(sharpes):
        if spell.defined(sharpe):
            marks.note(axes, place, sharpe, spell.number(sharpe), below=sharpe < 0)
    names = ["Backtest", *map(str, range(1, len(sharpes)))]
    marks.ticks(axes.xaxis, range(len(sharpes)), names)
    axes.margins(y=0.13)
    marks.baseline(axes)
    marks.key(axes, "With hindsight", color=style.GREY)
    marks.key(axes, "Out of sample", color=style.BLUE)
    style.legend(axes)
    return figure
