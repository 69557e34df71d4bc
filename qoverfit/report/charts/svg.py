"""A chart as a small <svg> element, for both the web page and the PDF."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Callable

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from qoverfit.report.charts import style

_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_LONG_DECIMALS = re.compile(r"(\.\d\d)\d+")


def drawn(draw: Callable[[], Figure], key: str) -> tuple[str, float, float]:
    """The chart as SVG whose text stays text and whose ids are unique to `key`, and its inches."""
    buffer = io.StringIO()
    with style.look(), warnings.catch_warnings():
        # matplotlib only measures the text; the PDF and the browser find their own glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcParams.update({"svg.hashsalt": key, "svg.fonttype": "none"})
        figure = draw()
        for axes in figure.axes:
            for axis in (axes.xaxis, axes.yaxis):
                if axis.get_visible():
                    axis.set_visible(False)
                    axes.add_artist(_StampedAxis(axis))
        FigureCanvasSVG(figure).print_svg(buffer, metadata=_NO_METADATA)
    width, height = figure.get_size_inches().tolist()
    return _tidy(buffer.getvalue()), width, height


class _StampedAxis(Artist):
    """Draws an axis by moving one tick along it. Building them all is a third of a chart's time."""

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self.axis, self.zorder = axis, axis.zorder

    def draw(self, renderer: RendererBase) -> None:
        axis = self.axis
        low, high = sorted(axis.get_view_interval())
        slack = 1e-9 * (high - low)
        places, tick = list(axis.get_majorticklocs()), axis.get_major_ticks(1)[0]
        texts = axis.get_major_formatter().format_ticks(places)
        for place, text in zip(places, texts, strict=True):
            if low - slack <= place <= high + slack:
                tick.update_position(place)
                tick.label1.set_text(text)
                tick.draw(renderer)


def _tidy(svg: str) -> str:
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.DOTALL)
    svg = re.sub(r"<text style=\"[^\"]*", lambda tag: _in_our_font(tag[0]), svg)
    svg = re.sub(r"<path [^>]*", lambda tag: _LONG_DECIMALS.sub(r"\1", tag[0]), svg)
    svg = re.sub(r"\s*\n\s*", " ", svg)
    return svg.replace("<svg ", '<svg stroke-linejoin="round" preserveAspectRatio="none" ', 1)


def _in_our_font(look: str) -> str:
    """Inter is a little narrower than the font that the text was measured in, so it fits."""
    return look.replace("'DejaVu Sans'", "Inter, sans-serif").replace("700", "600", 1)
