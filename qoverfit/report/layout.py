"""A document as plain data for both templates: charts drawn, and neighbours paired into rows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from qoverfit import __version__
from qoverfit._text import printable
from qoverfit.report.model import Block, Bullets, Chart, Document, Table

Layout = dict[str, Any]

#: A file's name may hold these. XML and UTF-8 cannot hold the first; the rest reorder what follows.
_UNWRITABLE = re.compile("[\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


def lay_out(document: Document) -> Layout:
    sections = [
        {
            "topic": section.topic,
            "finding": section.finding,
            "rows": _rows(section.blocks, f"s{place}"),
        }
        for place, section in enumerate(document.sections)
    ]
    heading = {"title": document.title, "subtitle": document.subtitle, "version": __version__}
    return _plain({**heading, "sections": sections})


def clean(text: str) -> str:
    return _UNWRITABLE.sub("\N{REPLACEMENT CHARACTER}", printable(text))


def _rows(blocks: Sequence[Block], key: str) -> list[list[Layout]]:
    rows: list[list[Layout]] = []
    for place, block in enumerate(blocks):
        item = _item(block, f"{key}b{place}")
        last = rows[-1] if rows else []
        if item["half"] and len(last) == 1 and last[0]["half"] and last[0]["kind"] == item["kind"]:
            last.append(item)
        else:
            rows.append([item])
    return rows


def _item(block: Block, key: str) -> Layout:
    item: Layout = {"kind": type(block).__name__, "half": isinstance(block, Bullets)}
    if isinstance(block, Chart):
        from qoverfit.report.charts import style, svg

        picture, width, height = svg.drawn(block.draw, key)
        shape = {"half": width < style.WIDE, "shape": f"{width / height:.3f}"}
        return item | shape | {"svg": picture, "caption": block.caption}
    return item | vars(block) | ({"numeric": block.numeric} if isinstance(block, Table) else {})


def _plain(value: Any) -> Any:
    if isinstance(value, bool):
        return value
    if isinstance(value, str):
        return clean(value)
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, Iterable) else int(value)
