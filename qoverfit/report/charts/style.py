"""The one look of every chart.

Side by side, blue stands for data that a choice had not seen, grey for data it had, and amber for
whatever is set against them. The hues stay apart under every common colour blindness.
"""

from __future__ import annotations

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

INK = "#17212f"
MUTED = "#5d6878"
GREY = "#a3acb9"
RULE = "#e3e7ec"
BLUE = "#1f66b3"
SKY = "#8fb8e3"
WASH = "#e9f1fa"
AMBER = "#d9822b"
RED = "#b8452c"
TEAL = "#168a7a"
#: For lines that have no fixed meaning.
SERIES = (BLUE, AMBER, TEAL, INK, GREY, RED)
DIVERGING = LinearSegmentedColormap.from_list("loss_gain", [RED, "#efb98d", "#f6f6f4", SKY, BLUE])

#: Widths in inches: the text of an A4 page, and one of two columns on it.
WIDE = 6.9
HALF = 3.35

_SETTINGS: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "font.size": 7.5,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={list(SERIES)})",
    "axes.xmargin": 0.04,
    "axes.ymargin": 0.07,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    "patch.linewidth": 0,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.titley": 1.0,  # a fixed place spares matplotlib from measuring every label to find one
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 0,
    "ytick.left": False,
}
_TICKS = {"labelcolor": MUTED, "color": GREY, "major.width": 0.6, "major.pad": 3}
_SETTINGS |= {f"{axis}tick.{name}": value for axis in "xy" for name, value in _TICKS.items()}

Arguments = ParamSpec("Arguments")

#: matplotlib's settings belong to the process, so threads take turns to change them.
_TURN = threading.Lock()
_THREAD = threading.local()


@contextmanager
def look() -> Iterator[None]:
    """Our settings in place of the user's, which come back afterwards."""
    if getattr(_THREAD, "inside", False):
        yield
        return
    with _TURN, matplotlib.style.context(_SETTINGS, after_reset=True):
        _THREAD.inside = True
        try:
            yield
        finally:
            _THREAD.inside = False


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Decorate a chart function: it draws in our style, and leaves the user's settings alone."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with look():
            return draw(*args, **kwargs)

    return in_style


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows it without pyplot."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def canvas(
    title: str,
    xlabel: str = "",
    *,
    wide: bool = False,
    height: float = 2.3,
    left: float = 0.45,
    right: float = 0.1,
    keyed: bool = True,
) -> tuple[Figure, Axes]:
    """A figure of one axes. `title` names what is plotted, with its unit, in place of a y label.

    `left` and `right` are margins in inches; `keyed` leaves a line for `legend`. Positions are
    fixed because a layout engine would double the time taken.
    """
    width = WIDE if wide else HALF
    top, bottom = 0.42 if keyed else 0.25, 0.4 if xlabel else 0.24
    figure = _Figure((width, height), dpi=144)
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (top + bottom) / height)
    axes = figure.add_axes(box)
    figure.text(0, 1 - 0.13 / height, title, size=8.2, weight="bold")
    if xlabel:
        figure.text(box[0] + box[2] / 2, 0.04 / height, xlabel, color=MUTED, ha="center")
    for axis, most in ((axes.xaxis, 8 if wide else 5), (axes.yaxis, 6)):
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: tick(value)))
        axis.get_major_ticks(1)  # later ticks copy this one, whatever the settings are by then
    return figure, axes


def tick(value: float) -> str:
    return f"{value:z,.10g}".replace("-", "−") if abs(value) > 1e-14 else "0"


def legend(axes: Axes) -> None:
    """A key to the labelled artists, on one line under the title."""
    figure = axes.figure
    width, height = figure.bbox.width / figure.dpi, figure.bbox.height / figure.dpi
    handles, names = axes.get_legend_handles_labels()
    # A phone enlarges the text of wide charts, so they leave room for that.
    spacing = 1.5 + 0.32 * max(map(len, names[:-1]), default=0) if width == WIDE else 1.2
    axes.legend(
        handles,
        names,
        loc="center left",
        bbox_to_anchor=(0, 1 - 0.275 / height),
        bbox_transform=figure.transFigure,
        ncols=6,
        frameon=False,
        labelcolor=MUTED,
        fontsize=7.2,
        borderpad=0.1,
        borderaxespad=0,
        handlelength=1.2,
        handletextpad=0.5,
        columnspacing=spacing,
    )
