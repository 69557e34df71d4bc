"""A laid-out document as one HTML file or one PDF. Text reaches the templates as data only."""

from __future__ import annotations

import json
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from qoverfit.report.layout import Layout

if TYPE_CHECKING:
    import jinja2
    import typst

ASSETS = Path(__file__).parent / "assets"


def html(layout: Layout) -> str:
    fonts = {
        weight: b64encode((ASSETS / f"Inter-{name}.otf").read_bytes()).decode()
        for weight, name in ((400, "Regular"), (600, "SemiBold"))
    }
    return _templates().get_template("page.html").render(layout, fonts=fonts)


def html_fragment(layout: Layout) -> str:
    """The document's content for a page that is not ours, such as a notebook."""
    return _templates().get_template("fragment.html").render(layout)


def pdf(layout: Layout) -> bytes:
    import typst

    return typst.compile(
        ASSETS / "report.typ",
        sys_inputs={"report": json.dumps(layout, ensure_ascii=False)},
        font_paths=_fonts(),
    )


@cache
def _templates() -> jinja2.Environment:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


@cache
def _fonts() -> typst.Fonts:
    """Ours, then the system's for names in other scripts."""
    import typst

    return typst.Fonts(font_paths=[ASSETS])
