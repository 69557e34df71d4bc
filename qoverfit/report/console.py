"""A document's blocks as plain text for a terminal. Charts are left out, and never drawn."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from qoverfit.report.layout import clean
from qoverfit.report.model import (
    Banner,
    Block,
    Bullets,
    Document,
    Facts,
    KeyFigures,
    Section,
    Skipped,
    Table,
    Text,
)


def render(content: Document | Iterable[Section | Block], width: int | None = None) -> str:
    """Text with no markup and no control character, wrapped to `width` or the terminal's."""
    width = width or min(max(shutil.get_terminal_size((100, 24)).columns, 60), 100)
    if isinstance(content, Document):
        heading = _wrap(content.title, width) + _wrap(content.subtitle, width)
        text = "\n".join([*heading, "", render(content.sections, width)])
    else:
        text = "\n\n".join(filter(None, ("\n".join(_lines(part, width)) for part in content)))
    return clean(text).replace("−", "-")  # it pastes into code, and Windows can redirect it


def _lines(part: Section | Block, width: int) -> list[str]:
    match part:
        case Section():
            heading = _wrap(part.finding, width)
            rule = ["-" * max(map(cell_len, heading))] if heading else []
            return [*heading, *rule, render(part.blocks, width)]
        case Banner():
            advice = _wrap(part.next_step, width, "Next: ")
            return _wrap(f"{part.label.upper()}. {part.sentence}", width) + advice
        case Text(style="code"):
            return [f"  {line}" for line in part.text.splitlines()]
        case Text():
            return [line for text in part.text.split("\n") for line in _wrap(text, width)]
        case Bullets():
            items = [line for item in part.items for line in _wrap(item, width, "  - ")]
            return _wrap(part.title, width) + items if items else []
        case KeyFigures():
            pairs = [(x.label, f"{x.value}  ({x.note})" if x.note else x.value) for x in part.items]
            return _pairs(pairs, width)
        case Facts():
            return _wrap(part.title, width) + _pairs(part.items, width)
        case Table():
            return _wrap(part.title, width) + _table(part) + _wrap(part.caption, width)
        case Skipped():
            return _wrap(f"{part.what} was not run. {part.reason}", width)
    return []


def _wrap(text: str, width: int, lead: str = "") -> list[str]:
    return textwrap.wrap(
        text,
        max(width, cell_len(lead) + 20),
        initial_indent=lead,
        subsequent_indent=" " * cell_len(lead),
        break_on_hyphens=False,
        break_long_words=False,
    )


def _pairs(pairs: Sequence[tuple[str, str]], width: int) -> list[str]:
    labels = _column([label for label, _ in pairs], right=False)
    return [
        line
        for label, (_, value) in zip(labels, pairs, strict=True)
        for line in _wrap(value, width, f"  {label}  ") or [f"  {label}".rstrip()]
    ]


def _table(table: Table) -> list[str]:
    cells = zip(table.columns, *table.rows, strict=True)
    columns = [_column(cell, right) for cell, right in zip(cells, table.numeric, strict=True)]
    return [
        (("> " if place in table.marked else "  ") + "  ".join(row)).rstrip()
        for place, row in enumerate(zip(*columns, strict=True), start=-1)
    ]


def _column(cells: Sequence[str], right: bool) -> list[str]:
    texts = [" ".join(clean(cell).split()) for cell in cells]
    widest = max(map(cell_len, texts), default=0)
    gaps = [" " * (widest - cell_len(text)) for text in texts]
    return [gap + text if right else text + gap for text, gap in zip(texts, gaps, strict=True)]
