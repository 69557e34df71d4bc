"""A chart as a small <svg> element, for both the web page and the PDF."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from functools import cache

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, get_font

from qoverfit.report.charts import style
from qoverfit.report.render import ASSETS

_POINTS = 72  # to the inch
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
_LONG_DECIMALS = re.compile(r"(\.\d\d)\d+")


def drawn(draw: Callable[[], Figure], key: str) -> tuple[str, float, float]:
    """The chart as SVG whose text stays text and whose ids are unique to `key`, and its inches."""
    buffer = io.StringIO()
    with style.look():
        matplotlib.rcParams.update({"svg.hashsalt": key, "svg.fonttype": "none"})
        figure = draw()
        for axes in figure.axes:
            for axis in (axes.xaxis, axes.yaxis):
                if axis.get_visible():
                    axis.set_visible(False)
                    axes.add_artist(_StampedAxis(axis))
        figure.set_dpi(_POINTS)
        width, height = figure.get_size_inches().tolist()
        renderer = _Renderer(width * _POINTS, height * _POINTS, buffer, metadata=_NO_METADATA)
        figure.draw(renderer)
        renderer.finalize()
    return _tidy(buffer.getvalue()), width, height


class _Renderer(RendererSVG):
    """Measures text in the font that will show it, letter by letter, which needs no shaping."""

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: object
    ) -> tuple[float, float, float]:
        size = prop.get_size_in_points()
        return size * sum(map(_ems, s)), 0.97 * size, 0.21 * size


@cache
def _ems(letter: str) -> float:
    """A letter's width. One from another script is left to the reader's fonts, and given room."""
    font = get_font(str(ASSETS / "Inter-Regular.otf"))
    if not font.get_char_index(ord(letter)):
        return 1.0
    font.set_size(_POINTS, _POINTS)
    return font.load_char(ord(letter)).linearHoriAdvance / 2**16 / _POINTS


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
    return look.replace("'DejaVu Sans'", "Inter, sans-serif").replace("700", "600", 1)
