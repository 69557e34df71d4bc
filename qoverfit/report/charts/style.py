"""The one look of every chart, and its conversion to SVG.

Blue always stands for data that a choice had not seen, grey for data that it had, and amber for
whatever is set against them. The hues stay apart under every common colour blindness.
"""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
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

_SETTINGS = {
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
    "svg.fonttype": "none",
}
_TICKS = {"labelsize": 7.5, "labelcolor": MUTED, "color": GREY, "width": 0.6, "pad": 3}

Arguments = ParamSpec("Arguments")


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Decorate a chart function: it draws in our style, and leaves the user's settings alone."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with matplotlib.style.context(_SETTINGS, after_reset=True):
            return draw(*args, **kwargs)

    return in_style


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
    figure = Figure((width, height), dpi=144)
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (top + bottom) / height)
    axes = figure.add_axes(box)
    figure.text(0, 1 - 0.13 / height, title, size=8.2, weight="bold")
    if xlabel:
        figure.text(box[0] + box[2] / 2, 0.04 / height, xlabel, color=MUTED, ha="center")
    axes.tick_params("x", length=2.5, **_TICKS)
    axes.tick_params("y", left=False, length=0, **_TICKS)
    axes.grid(axis="y", color=RULE, linewidth=0.6)
    for axis, most in ((axes.xaxis, 8 if wide else 5), (axes.yaxis, 5)):
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: tick(value)))
    # Fixed places spare matplotlib from measuring every label to position these empty ones.
    axes.xaxis.set_label_coords(0.5, 0)
    axes.yaxis.set_label_coords(0, 0.5)
    axes.set_title("", y=1)
    return figure, axes


def tick(value: float) -> str:
    return f"{value:z,.10g}".replace("-", "−") if abs(value) > 1e-14 else "0"


def legend(axes: Axes) -> None:
    """A key to the labelled artists, on one line under the title."""
    figure = axes.figure
    width, height = figure.bbox.width / figure.dpi, figure.bbox.height / figure.dpi
    axes.legend(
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
        columnspacing=5 if width == WIDE else 0.9,  # a phone enlarges the text of wide charts
    )


def to_svg(figure: Figure, key: str) -> str:
    """An <svg> element whose text stays text, and whose ids are unique to `key`."""
    buffer = io.StringIO()
    settings = _SETTINGS | {"svg.hashsalt": key}
    with matplotlib.style.context(settings, after_reset=True), warnings.catch_warnings():
        # matplotlib only measures the text; the PDF and the browser find their own glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        FigureCanvasSVG(figure).print_svg(buffer, metadata=_NO_METADATA)
    svg = buffer.getvalue()
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.DOTALL)
    svg = re.sub(r"<text style=\"[^\"]*", lambda tag: _in_our_font(tag[0]), svg)
    svg = re.sub(r'(?<= d=")[^"]*', lambda path: _LONG_DECIMALS.sub(r"\1", path[0]), svg)
    return re.sub(r"\s*\n\s*", " ", svg).replace("<svg ", '<svg stroke-linejoin="round" ', 1)


_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_LONG_DECIMALS = re.compile(r"(\.\d\d)\d+")


def _in_our_font(style: str) -> str:
    """Inter is a little narrower than the font that the text was measured in, so it fits."""
    return style.replace("'DejaVu Sans'", "Inter, sans-serif").replace("700", "600", 1)
