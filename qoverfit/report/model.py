"""What a report is made of. Every string here is plain text, never markup."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Tone = Literal["good", "warning", "bad", "neutral"]
#: For each column of a frame to show, its heading and how to spell its values.
Columns = dict[str, tuple[str, Callable[[Any], str]]]


@dataclass(frozen=True)
class Banner:
    """A label of a word or two, coloured by `tone`, over the sentence that answers the question."""

    label: str
    sentence: str
    tone: Tone = "neutral"
    next_step: str = ""


@dataclass(frozen=True)
class Text:
    """A paragraph. A "note" is small and grey; "code" keeps its line breaks."""

    text: str
    style: Literal["body", "note", "code"] = "body"


@dataclass(frozen=True)
class Bullets:
    """A titled list. Two in a row stand side by side."""

    title: str
    items: Sequence[str]


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class KeyFigures:
    """A row of up to five large numbers."""

    items: Sequence[KeyFigure]


@dataclass(frozen=True)
class Facts:
    """Labels and their values, a pair to a line."""

    items: Sequence[tuple[str, str]]
    title: str = ""


@dataclass(frozen=True)
class Table:
    """Formatted cells. Columns of numbers are set flush right.

    Attributes
    ----------
    figures : columns to set as numbers although some of their cells are words.
    marked : the rows to emphasise.
    ranks : for each cell, its place when its column is sorted; a web page then sorts the table.
    shades : for each cell, from −100 for the deepest red to 100 for the deepest blue.
    """

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    caption: str = ""
    marked: Sequence[int] = ()
    ranks: Sequence[Sequence[int]] = ()
    shades: Sequence[Sequence[int]] = ()
    figures: Sequence[int] = ()

    @staticmethod
    def of(frame: pd.DataFrame, columns: Columns, **rest: Any) -> Table:
        cells = [[spell(value) for value in frame[name]] for name, (_, spell) in columns.items()]
        headings = [heading for heading, _ in columns.values()]
        return Table(headings, list(zip(*cells, strict=True)), **rest)

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds figures rather than words."""
        return [
            column in self.figures
            or (column > 0 and all(_is_figure(row[column]) for row in self.rows))
            for column in range(len(self.columns))
        ]


@dataclass(frozen=True)
class Chart:
    """A figure, drawn only if the output shows it, with a line on how to read it.

    Two charts of half width in a row stand side by side.
    """

    draw: Callable[[], Figure]
    caption: str


@dataclass(frozen=True)
class Skipped:
    """A check that could not run."""

    what: str
    reason: str


Block = Banner | Text | Bullets | KeyFigures | Facts | Table | Chart | Skipped


@dataclass(frozen=True)
class Section:
    """Evidence on a `topic` ("Walk-forward"), headed by its `finding` in plain words.

    A section with no finding has no heading, and is a document's opening page.
    """

    topic: str
    finding: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]


def _is_figure(cell: str) -> bool:
    if len(cell) > 21 or ", " in cell:
        return False
    return cell in ("", "–", "∞") or cell.lstrip("+-−<>≥≤ ")[:1].isdigit()
