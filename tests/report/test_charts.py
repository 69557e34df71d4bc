import io
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from qoverfit import InputError
from qoverfit.report import charts
from qoverfit.report.charts import svg
from tests.report.documents import Page
from tests.report.studies import study

OF_RULES = [name for name in charts.__all__ if not name.startswith("model")]


def labels(figure):
    """Each text around the plot, and its box."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    (axes,) = figure.axes
    texts = [*figure.texts, *axes.texts, *axes.get_legend().get_texts()]
    for axis in (axes.xaxis, axes.yaxis):
        low, high = sorted(axis.get_view_interval())
        shown = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
        texts += [text for place, text in shown if low <= place <= high]
    figure.draw(renderer)
    return [(t.get_text(), t.get_window_extent(renderer)) for t in texts if t.get_text().strip()]


@pytest.mark.parametrize("name", OF_RULES)
def test_each_chart_is_a_figure_whose_labels_neither_overlap_nor_leave_it(name):
    figure = getattr(charts, name)(study("awkward basket"))
    assert isinstance(figure, Figure)
    boxes = labels(figure)
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []
    page = figure.bbox.padded(2)
    assert [
        t for t, box in boxes if not (page.contains(*box.min) and page.contains(*box.max))
    ] == []


@pytest.mark.parametrize("name", OF_RULES)
def test_a_chart_of_nothing_is_refused_with_the_reason(name):
    with pytest.raises(InputError, match=r"trad|trial"):
        getattr(charts, name)(study("no trades"))


def test_the_equity_curve_ends_at_the_total_return_and_keeps_its_peak():
    edge = study("edge")
    drawn = charts.equity(edge).axes[0].lines[0].get_ydata()
    assert len(drawn) < 1000 < len(edge.returns)
    assert drawn[-1] == pytest.approx(1 + edge.metrics.total_return)
    assert drawn.max() == pytest.approx(np.cumprod(1 + edge.returns).max())


@pytest.mark.parametrize("name", ["equity", "heat_map", "stress"])
def test_a_report_shows_the_same_text_as_matplotlib_itself(name):
    def draw():
        return getattr(charts, name)(study("edge"))

    own = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        draw().savefig(own, format="svg")
    expected = re.findall(r"<text[^>]*>([^<]*)", own.getvalue())
    assert len(expected) > 10
    assert sorted(Page(svg.drawn(draw, "a")[0]).words.split()) == sorted(" ".join(expected).split())


def test_charts_leave_the_users_settings_alone_even_from_threads():
    edge = study("edge")
    with matplotlib.rc_context({"font.size": 31}):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor(4) as pool:
            figures = list(pool.map(charts.luck, [edge] * 8))
        assert dict.__eq__(matplotlib.rcParams, before)
        assert figures[0].axes[0].get_xticklabels()[-1].get_fontsize() < 10
    pyplot = sys.modules.get("matplotlib.pyplot")
    assert pyplot is None or not pyplot.get_fignums()
    assert figures[0]._repr_png_().startswith(b"\x89PNG")
