"""A small document with every kind of block, in which `name` stands wherever a user's text can."""

import io
from html.parser import HTMLParser

from pypdf import PdfReader

from qoverfit.report.charts import marks, style
from qoverfit.report.model import (
    Banner,
    Bullets,
    Chart,
    Document,
    Facts,
    KeyFigure,
    KeyFigures,
    Section,
    Skipped,
    Table,
    Text,
)

AWKWARD_NAMES = [
    "<script>alert(1)</script>",
    '"><img src=x>',
    '#read("a") *b* _c_',
    "$a_b_c$ \\alpha",
    "{{ 7 * 7 }} [/a/b]",
]


def document(name="plain"):
    @style.styled
    def chart():
        figure, axes = style.canvas(marks.label(name), marks.label(name), wide=True)
        axes.plot([0, 1], [1, 2], label="line")
        marks.categories(axes.xaxis, [name, "other"], length=40)
        style.legend(axes)
        return figure

    blocks = [
        Banner("Edge", name, "good"),
        Text(name),
        Text(name, "code"),
        Bullets(name, [name]),
        KeyFigures([KeyFigure(name, "1.25", name)]),
        Facts([(name, name)]),
        Table([name, "Sharpe"], [[name, "1.25"]], name, name),
        Chart(chart, name),
        Skipped(name, name),
    ]
    return Document(name, name, [Section(name, name, blocks)])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.ids = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.ids += [value for name, value in attributes if name == "id"]

    def handle_data(self, data):
        if self.lasttag not in ("style", "script"):
            self.texts.append(data)

    @property
    def words(self):
        return " ".join(" ".join(self.texts).split())


def pdf_pages(path):
    """The text of each page, on one line."""
    pages = PdfReader(io.BytesIO(path.read_bytes())).pages
    return [" ".join(page.extract_text().split()) for page in pages]
