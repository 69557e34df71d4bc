"""Charts of a fitted model's errors, refit by refit."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from qoverfit.report.charts import marks, style
from qoverfit.report.checks import need

if TYPE_CHECKING:
    from qoverfit.study.study import Study

_FITS = "Each fit, oldest first"


@style.styled
def model_errors(study: Study) -> Figure:
    """Each fit's mean squared error on its training rows, and on the rows that it forecast."""
    folds = need(study, "model").folds
    figure, axes = style.canvas("Mean squared error", _FITS)
    sides = (("mse_in", style.GREY, "In sample"), ("mse_out", style.BLUE, "Out of sample"))
    for column, colour, name in sides:
        marker = "o" if len(folds) <= 30 else ""
        axes.plot(folds[column].to_numpy(), color=colour, marker=marker, ms=3.5, label=name)
    axes.set_ylim(0, 1.1 * folds[["mse_in", "mse_out"]].max(axis=None))
    marks.categories(axes.xaxis, range(1, len(folds) + 1))
    style.legend(axes)
    return figure


@style.styled
def model_ratios(study: Study) -> Figure:
    """Each fit's overfitting ratio, with its 90% interval."""
    folds = need(study, "model").folds
    figure, axes = style.canvas("Error out of sample ÷ error in sample", _FITS)
    places = np.arange(len(folds))
    marks.whiskers(axes, places, folds["ratio_low"], folds["ratio_high"], color=style.SKY)
    axes.plot(places, folds["ratio"], "o", color=style.BLUE, ms=3.5, label="Ratio, 90% interval")
    marks.baseline(axes, 1)
    axes.set_ylim(0, 1.5 * np.nanmax([*folds["ratio"], 1]))
    marks.categories(axes.xaxis, range(1, len(folds) + 1))
    style.legend(axes)
    return figure
