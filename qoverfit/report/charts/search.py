"""Charts of the search: the grid in and out of sample, and what a larger search buys."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qoverfit.report import landscape, spell
from qoverfit.report.charts import marks, style
from qoverfit.report.checks import need

if TYPE_CHECKING:
    from qoverfit.study.study import Study

_PARTS = {"in_sample_sharpe": "In sample", "out_of_sample_sharpe": "Out of sample"}
#: How many letters fit across a wide chart, once a phone has enlarged them.
_LETTERS = 64


@style.styled
def heat_map(study: Study, out_of_sample: bool = False) -> Figure:
    """Sharpe ratios over the two parameters that matter most; with only one, its `profiles`."""
    grid = landscape.plane(study)
    if len(grid.names) == 1:
        return profiles(study)
    column = list(_PARTS)[out_of_sample]
    cells = grid.cells[column]
    across, down = (marks.label(name, 18) for name in grid.names)
    title = f"{_PARTS[column]}: annual Sharpe ratio"
    longest = max(len(marks.label(value, 9)) for value in grid.values[1])
    figure, axes = style.canvas(title, across, height=2.65, left=0.28 + 0.068 * longest)
    figure.text(0.005, 0.5, down, color=style.MUTED, **_UPRIGHT)
    both = np.abs(np.stack(list(grid.cells.values())))
    limit = max(float(np.nanmax(both, initial=0)), 0.1)
    columns, rows = np.arange(cells.shape[1]), np.arange(cells.shape[0])
    axes.pcolormesh(
        columns, rows, cells, cmap=style.DIVERGING, vmin=-limit, vmax=limit, ec="white", lw=0.4
    )
    if len(columns) <= 10 and len(rows) <= 12:
        digits = 2 if len(columns) <= 6 else 1
        labels = [
            (x, y, spell.number(value, digits), "white" if abs(value) > 0.8 * limit else style.INK)
            for (y, x), value in np.ndenumerate(cells)
            if np.isfinite(value)
        ]
        axes.add_artist(marks.Stamps(labels, ha="center", va="center_baseline", size=6.6))
    for share in (-1, 0, 1):
        shade = style.DIVERGING((share + 1) / 2)
        marks.key(axes, spell.number(share * limit, 1 if share else 0), mfc=shade, mew=0)
    if grid.pick:
        x, y = np.add(grid.pick, [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]).T
        axes.fill(x, y, fill=False, edgecolor=style.INK, linewidth=1.3, clip_on=False, zorder=3)
        marks.key(axes, "Chosen in sample", mfc="none", mec=style.INK)
    marks.categories(axes.xaxis, grid.values[0])
    marks.categories(axes.yaxis, grid.values[1], most=12, length=9)
    axes.grid(False)
    axes.spines["bottom"].set_visible(False)
    axes.tick_params("x", bottom=False, length=0)
    style.legend(axes)
    return figure


_UPRIGHT: dict = {"rotation": 90, "rotation_mode": "anchor", "ha": "center", "va": "top"}


@style.styled
def profiles(study: Study) -> Figure:
    """The mean Sharpe ratio along each parameter, in and out of sample; of many, the strongest."""
    sides = landscape.profiles(study)
    alone = len(sides) == 1
    title = "Annual Sharpe ratio" if alone else "Mean annual Sharpe, along each parameter"
    figure, axes = style.canvas(title, " ", wide=True, height=2.3 if alone else 2.0)
    places, labels = [], []
    for number, side in enumerate(sides):
        count = len(side.values[0])
        x = number + (np.arange(count) + 0.9) / (count + 0.8)
        for (column, name), colour in zip(_PARTS.items(), (style.GREY, style.BLUE), strict=True):
            name = "" if number else name
            axes.plot(x, side.cells[column][0], color=colour, marker="o", ms=3.2, label=name)
        if alone and side.pick:
            _ring(axes, x[side.pick[0]], side.cells["in_sample_sharpe"][0, side.pick[0]])
        if number:
            axes.axvline(number, color=style.GREY, linewidth=0.6)
        room = _LETTERS // len(sides)
        texts = [marks.label(value, 12 if alone else 5) for value in side.values[0]]
        step = -(-count * (max(map(len, texts)) + 1) // room)
        places += list(x[::step])
        labels += texts[::step]
        middle = axes.get_position().x0 + axes.get_position().width * (number + 0.5) / len(sides)
        figure.text(middle, 0.02, marks.label(side.names[0], room), ha="center", color=style.MUTED)
    marks.ticks(axes.xaxis, places, labels)
    axes.set_xlim(0, len(sides))
    marks.baseline(axes)
    style.legend(axes)
    return figure


@style.styled
def trials(study: Study) -> Figure:
    """Every trial's Sharpe ratio in sample against out of sample."""
    table, pick = need(study, "selection").trials, need(study, "split").trial
    inside, outside = (table[column].to_numpy() for column in _PARTS)
    kept = marks.thin_points(inside, outside)
    figure, axes = style.canvas("Annual Sharpe out of sample", "Annual Sharpe in sample")
    size = float(np.clip(40 / np.sqrt(len(kept) + 1), 2.2, 5))
    axes.plot(
        inside[kept],
        outside[kept],
        "o",
        label="A trial",
        color=style.BLUE,
        alpha=0.55,
        mew=0,
        ms=size,
    )
    if pick is not None:
        _ring(axes, *table.loc[pick, list(_PARTS)])
    marks.baseline(axes)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    axes.plot(axes.get_xlim(), axes.get_xlim(), color=style.MUTED, linewidth=0.7, dashes=(4, 3))
    style.legend(axes)
    return figure


def _ring(axes: Axes, x: float, y: float) -> None:
    axes.plot(x, y, "o", mfc="none", mec=style.INK, mew=1.3, ms=8, label="Chosen in sample")


@style.styled
def search_curve(study: Study, wide: bool = False) -> Figure:
    """The winner's Sharpe ratio in and out of sample, as the search grows from one trial to all."""
    curve = need(study, "search_curve").by_trials
    figure, axes = style.canvas(
        "The winner's annual Sharpe",
        "Trials searched (log scale)",
        wide=wide,
        height=2.0 if wide else 2.3,
    )
    band = curve["out_of_sample_low"], curve["out_of_sample_high"]
    axes.fill_between(curve["trials"], *band, color=style.WASH, zorder=0.2)
    for (column, name), colour in zip(_PARTS.items(), (style.GREY, style.BLUE), strict=True):
        axes.plot(curve["trials"], curve[column], color=colour, linewidth=1.6, label=name)
    marks.log_axis(axes, "x", 1, curve["trials"].max())
    marks.baseline(axes)
    style.legend(axes)
    return figure


@style.styled
def freedom(study: Study) -> Figure:
    """The same, as one parameter after another is freed."""
    curve = need(study, "search_curve").by_parameters
    figure, axes = style.canvas("The winner's annual Sharpe", "Parameters freed, in turn")
    for (column, name), colour in zip(_PARTS.items(), (style.GREY, style.BLUE), strict=True):
        axes.plot(curve[column].to_numpy(), color=colour, linewidth=1.6, marker="o", label=name)
    names = ["none", *(f"+{name}" for name in curve["parameter"][1:])]
    if len(names) > 5:  # too many to name; the report's caption does
        names = [str(count) for count in range(len(names))]
    marks.categories(axes.xaxis, names, length=max(42 // len(names), 6))
    axes.set_xlim(-0.4, len(names) - 0.6)
    marks.baseline(axes)
    style.legend(axes)
    return figure
