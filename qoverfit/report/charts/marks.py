"""What many charts share: thinning, time and percent axes, bars and labels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PolyCollection
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

from qoverfit._arrays import Floats, Ints
from qoverfit.report import spell
from qoverfit.report.charts import style
from qoverfit.report.layout import clean


def thin(values: ArrayLike, runs: int = 400) -> Ints:
    """Positions that draw like the whole series: its ends, and each run's lowest and highest."""
    series = np.asarray(values, dtype=np.float64)
    if len(series) <= 2 * runs + 2:
        return np.arange(len(series))
    length = -(-len(series) // runs)
    kept: list[Any] = [0, len(series) - 1]
    for start in range(0, len(series), length):
        run = series[start : start + length]
        lowest = run.argmin()
        if not np.isnan(run[lowest]):
            kept += start + lowest, start + run.argmax()
        elif np.isnan(run).all():
            kept.append(start)  # it breaks the line
        else:
            kept += start + np.nanargmin(run), start + np.nanargmax(run)
    return np.unique(kept)


def thin_points(x: Floats, y: Floats, cells: int = 45) -> Ints:
    """Positions of the finite points, or if they are many, of the extremes and one in each cell."""
    finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(finite) <= cells * cells // 2:
        return finite
    both = np.stack([x[finite], y[finite]])
    spread = np.maximum(np.ptp(both, axis=1, keepdims=True), 1e-300)
    column, row = ((both - both.min(axis=1, keepdims=True)) / spread * (cells - 1)).astype(int)
    occupants = np.unique(column * cells + row, return_index=True)[1]
    return finite[np.unique([*occupants, *both.argmin(axis=1), *both.argmax(axis=1)])]


def days(times: Any) -> Any:
    """Timestamps as matplotlib's day numbers, by their own wall clock. Bar numbers stay."""
    if np.ndim(times) == 0:
        return float(days([times])[0])
    index = pd.Index(times)
    if not isinstance(index, pd.DatetimeIndex):
        return index.to_numpy(np.float64)
    return dates.date2num(index.tz_localize(None).to_numpy())


def line(axes: Axes, series: pd.Series, **look: Any) -> None:
    """Plot a series against its timestamps, thinned."""
    kept = series.iloc[thin(series)]
    axes.plot(days(kept.index), kept.to_numpy(), **look)


def ticks(axis: Axis, places: Iterable[float], labels: Sequence[str]) -> None:
    """As `Axis.set_ticks`, but leaving the ticks unbuilt until they are drawn."""
    axis.set_major_locator(FixedLocator(list(places)))
    axis.set_major_formatter(FixedFormatter(labels))
    if any("$" in text for text in labels):
        axis.get_major_ticks()  # built later, under a user's settings, they would be read as maths


def time_axis(axes: Axes, first: pd.Timestamp, last: pd.Timestamp) -> None:
    """Run the x axis from `first` to `last`, with a few round dates."""
    low, high = days([first, last])
    axes.set_xlim(low, high)
    if not isinstance(first, pd.Timestamp):
        axes.xaxis.set_major_formatter(FuncFormatter(lambda bar, _: f"bar {style.tick(bar)}"))
        axes.locator_params("x", nbins=6)
        return
    most = 9 if axes.figure.bbox.width / axes.figure.dpi == style.WIDE else 5
    locator = dates.AutoDateLocator(minticks=2, maxticks=most)
    places = np.array(locator.tick_values(*dates.num2date([low, high])))
    places = places[(places >= low) & (places <= high)]
    labels = dates.ConciseDateFormatter(locator).format_ticks(places.tolist())
    if labels and labels[0] in spell.MONTHS and not any(map(str.isdigit, labels)):
        labels[0] = spell.month(dates.num2date(places[0]))
    ticks(axes.xaxis, places, labels)


def percent_axis(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{style.tick(100 * value)}%"))


def log_axis(axes: Axes, which: str, low: float, high: float) -> None:
    """Make axis "x" or "y" logarithmic over positive `low` to `high`, with a few round ticks."""
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    choices = [np.outer(powers, steps).ravel() for steps in ([1], [1, 3], [1, 2, 5])]
    choices.append(np.array(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)))
    choices = [each[(each >= low) & (each <= high)] for each in choices]
    places = next((each for each in choices[:3] if len(each) >= 4), choices[2])
    places = places if len(places) >= 3 else choices[3]
    places = places[:: -(-len(places) // 6) or 1]
    ticks(axis, places, [style.tick(at) if 1e-4 <= at < 1e6 else f"{at:.0e}" for at in places])
    axis.set_minor_locator(NullLocator())


def categories(axis: Axis, names: Sequence[object], most: int = 12, length: int = 12) -> None:
    """Label positions 0, 1, 2... with users' `names`: at most `most`, and only as many as fit."""
    labels = [label(spell.setting(name), length) for name in names]
    if axis is axis.axes.xaxis:
        inches = axis.axes.bbox.width / axis.axes.figure.dpi
        letter = 0.09 if inches > style.HALF else 0.06  # a phone enlarges wide charts' text
        most = min(most, max(int(inches / (letter * max(map(len, labels), default=0) + 0.07)), 1))
    step = -(-len(labels) // most) or 1
    ticks(axis, range(0, len(labels), step), labels[::step])


def label(text: str, length: int = 40) -> str:
    """A user's text, made fit for a chart."""
    return spell.shorten(clean(text), length)


def bars(
    axes: Axes,
    places: ArrayLike,
    ends: ArrayLike,
    *,
    starts: ArrayLike = 0.0,
    width: ArrayLike = 0.7,
    across: bool = False,
    **look: Any,
) -> None:
    """Bars as one artist, which is many times quicker than `Axes.bar`; `across` lays them flat."""
    middle, end, start, breadth = np.broadcast_arrays(places, ends, starts, width)
    end = np.where(np.isfinite(end), end, start)
    near, far = middle - breadth / 2, middle + breadth / 2
    corners = np.array([(near, start), (near, end), (far, end), (far, start)]).transpose(2, 0, 1)
    shapes = PolyCollection(list(corners[..., ::-1] if across else corners), linewidths=0, **look)
    axes.add_collection(shapes)
    axes.autoscale_view()


def histogram(axes: Axes, values: Floats, **look: Any) -> None:
    """The share of `values` in each of a few dozen bins."""
    counts, edges = np.histogram(values, int(np.clip(2 * np.sqrt(len(values)), 5, 36)))
    step = edges[1] - edges[0]
    bars(axes, edges[:-1] + step / 2, counts / len(values), width=0.88 * step, **look)
    axes.set_ylim(bottom=0)
    percent_axis(axes.yaxis)


def whiskers(axes: Axes, places: ArrayLike, lows: ArrayLike, highs: ArrayLike, **look: Any) -> None:
    """Upright ranges, as one broken line."""
    ends = np.column_stack([lows, highs, np.full(np.shape(lows), np.nan)])
    axes.plot(np.repeat(places, 3), ends.ravel(), linewidth=1, **look)


def note(axes: Axes, x: float, y: float, text: str, below: bool = False) -> None:
    """A figure just above a point, or just below it."""
    shift = ScaledTranslation(0, (-9 if below else 3) / 72, axes.figure.dpi_scale_trans)
    axes.text(x, y, text, ha="center", size=7.2, transform=axes.transData + shift)


class Stamps(Text):
    """Many short labels, each an `(x, y, text, colour)`, drawn by moving one `Text` about."""

    def __init__(self, labels: Iterable[tuple[float, float, str, str]], **look: Any) -> None:
        super().__init__(clip_on=False, **look)
        self.labels = list(labels)

    def draw(self, renderer: RendererBase) -> None:
        for x, y, text, colour in self.labels:
            self.set_position((x, y))
            self.set_text(text)
            self.set_color(colour)
            super().draw(renderer)


def key(axes: Axes, name: str, **look: Any) -> None:
    """A square for the legend alone."""
    axes.plot([], [], "s", markersize=6, label=name, **look)


def baseline(axes: Axes, level: float = 0.0) -> None:
    axes.axhline(level, color=style.MUTED, linewidth=0.6, zorder=1.5)
