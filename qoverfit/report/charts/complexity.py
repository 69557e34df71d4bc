"""Charts of error against complexity, and of what the error is made of."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qoverfit._arrays import Floats
from qoverfit.report import spell
from qoverfit.report.charts import marks, style

if TYPE_CHECKING:
    from qoverfit.learning.curves import ComplexityCurve, Curve
    from qoverfit.learning.descent import DoubleDescent

_MSE = "Mean squared error"
_DASHED: dict[str, Any] = {"linewidth": 0.8, "dashes": (4, 3)}
_FITS = {"too little": style.TEAL, "best": style.BLUE, "too much": style.AMBER}
_LATEST_BARS = 150
#: Errors that span more than this factor get a logarithmic axis.
_WIDE_RANGE = 20


@style.styled
def complexity(curve: ComplexityCurve, baseline: str, baseline_mse: float | None) -> Figure:
    """Training and validation error along a parameter, with the two usual choices marked."""
    figure, axes = _errors(curve)
    if baseline_mse is not None:
        axes.axhline(baseline_mse, color=style.AMBER, label=spell.capital(baseline), **_DASHED)
    choices = (("Best", curve.best, "o", 9), ("Simplest", curve.one_standard_error, "s", 6))
    for name, value, marker, size in choices:
        at = curve.place(value)
        error = curve.validation_mse[at]
        axes.plot(at, error, marker, mfc="none", mec=style.INK, mew=1.1, ms=size, label=name)
    style.legend(axes)
    return figure


@style.styled
def learning(curve: Curve) -> Figure:
    """Training and validation error as the training window grows."""
    figure, axes = _errors(curve)
    style.legend(axes)
    return figure


def _errors(curve: Curve) -> tuple[Figure, Axes]:
    figure, axes = style.canvas(_MSE, marks.label(curve.parameter), wide=True)
    places, table = np.arange(len(curve.values)), curve.table
    named = any(isinstance(value, str) for value in curve.values)  # no order to join them in
    for part, colour in (("train", style.GREY), ("validation", style.BLUE)):
        mean, error = table[f"{part}_mse"].to_numpy(), table[f"{part}_se"].to_numpy()
        if named:
            marks.whiskers(axes, places, mean - error, mean + error, color=colour)
        else:
            axes.fill_between(places, mean - error, mean + error, color=colour, alpha=0.14, lw=0)
        name = "Training" if part == "train" else "Validation"
        axes.plot(places, mean, "o" if named else "o-", color=colour, ms=3.5, label=name)
    both = table[["train_mse", "validation_mse"]].to_numpy()
    if both.max() > _WIDE_RANGE * both.min() > 1e-3 * both.max():
        marks.log_axis(axes, "y", both.min(), both.max())
    marks.categories(axes.xaxis, curve.values, most=20)
    return figure, axes


@style.styled
def fits(curve: ComplexityCurve, inputs: Floats | pd.DatetimeIndex) -> Figure:
    """Forecasts of the last validation rows with too little, the right and too much complexity."""
    timed = isinstance(inputs, pd.DatetimeIndex)
    shown = slice(-_LATEST_BARS if timed else 0, None)
    figure, axes = style.canvas("Forecasts of unseen rows", "" if timed else "Input", wide=True)
    places, actual = marks.days(inputs[shown]), curve.actual[shown]
    axes.plot(places, actual, "o", color=style.GREY, ms=2.5, mew=0, label="Actual")
    axes.set_ylim(axes.get_ylim())  # a wild fit may leave the frame
    for name, at in curve.fits.items():
        label = f"{spell.capital(name)}: {marks.label(spell.setting(curve.values[at]), 8)}"
        look: dict[str, Any] = {"lw": 1.6, "zorder": 3} if name == "best" else {"lw": 1}
        axes.plot(places, curve.forecasts[at, shown], color=_FITS[name], label=label, **look)
    if isinstance(inputs, pd.DatetimeIndex):
        marks.time_axis(axes, inputs[shown][0], inputs[-1])
    style.legend(axes)
    return figure


@style.styled
def decomposition(parts: pd.DataFrame) -> Figure:
    """Bias² and variance, stacked. Known noise is the same everywhere, and is left out."""
    known = "bias2" in parts
    bias, variance = parts["bias2" if known else "bias2_and_noise"], parts["variance"]
    title = f"{_MSE} above the noise" if known else _MSE
    figure, axes = style.canvas(title, marks.label(str(parts.index.name)), wide=True)
    places, total = np.arange(len(parts)), (bias + variance).to_numpy()
    marks.bars(axes, places, bias, width=0.55, color=style.SKY)
    marks.bars(axes, places, total, starts=bias, width=0.55, color=style.AMBER)
    marks.key(axes, "Bias²" if known else "Bias² + noise", color=style.SKY)
    marks.key(axes, "Variance", color=style.AMBER)
    for place in range(len(parts)) if len(places) <= 12 else ():
        marks.note(axes, place, total[place], spell.significant(total[place], 2 if known else 4))
    axes.set_ylim(0, 1.15 * total.max())
    marks.categories(axes.xaxis, list(parts.index))
    style.legend(axes)
    return figure


@style.styled
def members(parts: pd.DataFrame) -> Figure:
    """An ensemble's variance by its number of members, beside the formula's."""
    figure, axes = style.canvas("Variance of the forest", "Trees", wide=True, height=2)
    axes.plot(parts["exact_variance"], color=style.AMBER, label="Formula", **_DASHED)
    axes.plot(parts["variance"], "o", color=style.BLUE, label="Measured")
    axes.set_xticks(parts.index)
    axes.set_ylim(bottom=0)
    style.legend(axes)
    return figure


@style.styled
def descent(result: DoubleDescent) -> Figure:
    """Validation error by number of random features, without a penalty and with one."""
    title, xlabel = "Median validation error (log scale)", "Random features (log scale)"
    figure, axes = style.canvas(title, xlabel, wide=True, left=0.6)
    lines = (("validation_mse", style.BLUE, "No penalty"), ("ridge_mse", style.TEAL, "Ridge"))
    for column, colour, name in lines:
        axes.plot(result.table[column], "o-", color=colour, ms=3.5, label=name)
    axes.axvline(result.train_rows, color=style.MUTED, label="Features = rows", **_DASHED)
    errors = result.table[["validation_mse", "ridge_mse"]].to_numpy()
    marks.log_axis(axes, "x", result.table.index[0], result.table.index[-1])
    marks.log_axis(axes, "y", errors.min() / 1.5, errors.max())
    style.legend(axes)
    return figure
