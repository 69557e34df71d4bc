"""The report of a comparison."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qoverfit.report import spell
from qoverfit.report.model import Banner, Block, Chart, Document, Section, Table, Text
from qoverfit.report.sections.ledger import charts

if TYPE_CHECKING:
    from qoverfit.study.comparison import Comparison

_HOPELESS_YEARS = 100


def document(comparison: Comparison) -> Document:
    table, gains = comparison.table, comparison.gains
    blocks: list[Block] = [
        _banner(comparison),
        _table(comparison),
        Text(_advice(comparison)),
        Chart(
            lambda: charts().differences(table),
            "Each line is a 95% interval. Blue versions cannot be told from the best; amber ones "
            "are worse.",
        ),
        Chart(
            lambda: charts().summed_returns(gains),
            "The leading versions, each trading what it would have chosen from the past alone. A "
            "steeper line may only mean more risk.",
        ),
        *(Text(note, "note") for note in comparison.notes),
    ]
    subtitle = (
        f"Walk-forward results after costs, over the {spell.years(comparison.years)} that they "
        f"share: {spell.period(gains.index[0], gains.index[-1])}"
    )
    return Document(f"A comparison of {len(table)} versions", subtitle, [Section("", "", blocks)])


def _banner(comparison: Comparison) -> Banner:
    best, table = comparison.best, comparison.table
    rivals, worse = comparison.tied[1:], len(table) - len(comparison.tied)
    if not rivals:
        rest = table.index[1] if worse == 1 else f"the other {worse}"
        return Banner("different", f"{best} beats {rest} by more than luck can explain.", "good")
    others = spell.listing(rivals) if len(rivals) <= 3 else f"{len(rivals)} others"
    sentence = f"{best} scores highest, but this data cannot tell it from {others}"
    if worse:
        sentence += f"; {spell.count(worse, 'other is', 'others are')} worse"
    return Banner("cannot tell", f"{sentence}.", "neutral")


def _table(comparison: Comparison) -> Table:
    rows = [
        (
            spell.shorten(name, 28),
            spell.number(row["sharpe"]),
            spell.number(row["difference"]) if place else "",
            spell.interval(row["low"], row["high"]) if place else "",
            spell.p_value(row["p_value"]) if place else "",
            _standing(row["tied"], row["more_years"]) if place else "best",
            spell.setting(row["label"]),
        )
        for place, (name, row) in enumerate(comparison.table.iterrows())
    ]
    columns = ("Version", "Sharpe", "Difference", "95% interval", "p", "Standing", "Own verdict")
    caption = (
        "p is that of the Model Confidence Set, and allows for the number of versions. Beside a "
        "tie is the further data that might settle it. Being best here does not make a version "
        "an edge: its own verdict says whether it is."
    )
    return Table(columns, rows, caption=caption, marked=[0])


def _standing(tied: bool, more_years: float) -> str:
    if not tied:
        return "worse"
    return f"tied: {_time_to_settle(more_years)}" if spell.defined(more_years) else "the same"


def _advice(comparison: Comparison) -> str:
    if len(comparison.tied) == 1:
        return "The comparison allows for these versions only, not for others that were dropped."
    more = comparison.table["more_years"].dropna()
    if more.empty:
        return "The tied versions earned the same returns, so no amount of data would part them."
    return (
        f"If the gap to {more.index[0]} is as large as it looks, settling it would take "
        f"{_time_to_settle(more.iloc[0])} more out of sample. Until then, prefer whichever is "
        "simpler or cheaper to trade."
    )


def _time_to_settle(years: float) -> str:
    if years > _HOPELESS_YEARS:
        return f"over {_HOPELESS_YEARS} years"
    return spell.years(round(years) if years > 3 else years).replace(".0 ", " ")
