"""The tries on record: a study's section on them, and the ledger's own report."""

from __future__ import annotations

import json
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from qoverfit.ledger.history import count_tries, spell_ideas
from qoverfit.ledger.race import race
from qoverfit.ledger.store import tabulate
from qoverfit.report import spell
from qoverfit.report.model import (
    Block,
    Chart,
    Document,
    Facts,
    KeyFigure,
    KeyFigures,
    Section,
    Table,
    Text,
)

if TYPE_CHECKING:
    from qoverfit.ledger import Ledger
    from qoverfit.ledger.entries import Look, Run
    from qoverfit.ledger.store import Record
    from qoverfit.study.study import Study

_TOPIC = "Ledger"
_RECENT = 10


def sections(study: Study) -> list[Section]:
    """What earlier tries do to the verdict, or that none were counted."""
    history = study.history
    if history is None:
        text = (
            "The p-value allows for this search only. If other rules or settings were tried on "
            "this data first, it is too small; a ledger counts them."
        )
        return [Section(_TOPIC, "No ledger was counted", [Text(text)])]
    blocks: list[Block] = [Text(" ".join(history.sentences))]
    if history.tries == 1:
        return [Section(_TOPIC, "This is the first try on this data", blocks)]
    result = history.runs[-1].result
    figures = [
        KeyFigure("Tries", spell.count(history.tries), spell.count(history.trials, "trial")),
        KeyFigure("Unrelated ideas", spell.number(history.ideas, 1), "that they amount to"),
        KeyFigure("p, this run alone", spell.p_value(result.alone)),
        KeyFigure("p, with every try", spell.p_value(result.p_value), "the verdict's"),
    ]
    finding = f"The verdict allows for all {history.tries} tries on this data"
    blocks = [KeyFigures(figures), *blocks, *_race(history.runs), _runs(history.runs, _RECENT)]
    return [Section(_TOPIC, finding, blocks)]


def document(ledger: Ledger, most: int | None = None) -> Document:
    """A section for each market, listing its latest `most` runs."""
    markets = [_market(record, most) for record in ledger.markets()]
    empty = Section("", "", [Text("It holds no run yet. `qoverfit analyze` records one.")])
    subtitle = f"{ledger.path.name}: {spell.count(len(ledger.runs()), 'run')}"
    return Document("Research ledger", subtitle, markets or [empty])


def run_blocks(run: Run, looks: Sequence[Look]) -> list[Block]:
    """Everything on record about one run."""
    result = run.result
    forecast = spell.number(result.expected_sharpe)
    if result.expected_range and result.expected_sharpe is not None:
        low, high = result.expected_range
        forecast += f" ({spell.interval(low, high)})"
    cost = f"{spell.number(result.novelty)} of a new idea"
    facts = [
        ("Recorded", f"{run.at}, by qoverfit {run.version}"),
        *[("Note", run.note)] * bool(run.note),
        *(
            (
                "Data",
                f"{each.name}, {spell.period(each.first, each.last)}, "
                f"{spell.count(each.bars, 'bar')}, fingerprint {each.fingerprint}",
            )
            for each in run.datasets
        ),
        *([("Rule", f"{run.rule.origin or run.name}, hash {run.rule.hash}")] if run.rule else []),
        *((name.capitalize(), _setting(value)) for name, value in run.settings.items() if value),
        ("Trials", spell.count(result.trials)),
        ("Best", "none traded" if result.best is None else spell.settings(result.best)),
        ("Sharpe", spell.number(result.sharpe)),
        ("Forecast", forecast),
        ("p", f"{spell.p_value(result.p_value)}; this run alone, {spell.p_value(result.alone)}"),
        ("Verdict", spell.setting(result.label)),
        ("Counted as", f"nothing: it repeats run {run.repeats}" if run.repeats else cost),
    ]
    blocks: list[Block] = [Facts(facts, f"Run {run.number}: {run.kind} of {run.name}")]
    if looks:
        blocks.append(looks_table(looks))
    return [*blocks, Text(run.rule.source, "code")] if run.rule else blocks


def looks_table(looks: Sequence[Look]) -> Table:
    rows = [
        (
            look.at[:10],
            str(look.run),
            look.kind,
            spell.period(look.first, look.last),
            spell.number(look.result["timing_sharpe"]),
            look.result["standing"] or spell.UNDEFINED,
            spell.p_value(look.result["p_value"]),
            spell.shorten(look.note, 30),
        )
        for look in looks
    ]
    columns = ("Date", "Run", "Bars", "Period", "Timing Sharpe", "Forecast", "p", "Note")
    return Table(columns, rows, "Looks")


def charts() -> Any:
    """Imported only when a chart is drawn, which a terminal never does."""
    return import_module("qoverfit.report.charts.ledger")


def _market(record: Record, most: int | None) -> Section:
    tries, trials, ideas = count_tries(record.runs)
    name = spell.shorten(record.name, 40)
    finding = f"{name}: {spell.count(tries, 'try', 'tries')}"
    finding += f" and {spell.count(trials, 'trial')}"
    if tries > 1:
        finding += f", which {spell_ideas(ideas)}"
    blocks = [_runs(record.runs, most), *_race(record.runs)]
    if record.holdout:
        blocks.append(Text(str(record.holdout)))
    if record.looks:
        blocks.append(looks_table(record.looks[-(most or 0) :]))
    return Section(name, finding, blocks)


def _race(runs: Sequence[Run]) -> list[Block]:
    table = race(runs)
    if table.empty:
        return []
    leader, last = table.loc[table["score"].idxmax()], table.iloc[-1]
    text = (
        f"The best Sharpe from timing, before costs, is {spell.number(leader['score'])}, in run "
        f"{leader['run']}. After as many tries, luck alone usually gives "
        f"{spell.number(last['luck'])}, and 1 time in 20 over {spell.number(last['luck_high'])}."
    )
    caption = (
        "Each dot is one try's best trial. With no edge, the dark line would follow the amber one, "
        "and be above the shading 1 time in 20. The verdict's test also counts a winner's "
        "neighbours, so a broad edge can pass inside the shading."
    )
    chart = Chart(lambda: charts().best_against_luck(table), caption)
    return [Text(text), chart] if len(table) > 1 else [Text(text)]


def _runs(runs: Sequence[Run], most: int | None) -> Table:
    shown = tabulate(runs[-(most or 0) :]).reset_index()
    shown["kind"] = shown["kind"].where(shown["repeats"].isna(), "repeat")
    columns: dict[str, Any] = {
        "run": ("Run", str),
        "name": ("Rule", lambda name: spell.shorten(name, 18)),
        "kind": ("Kind", str),
        "trials": ("Trials", spell.count),
        "sharpe": ("Sharpe", spell.number),
        "alone": ("p alone", spell.p_value),
        "p_value": ("p then", spell.p_value),
        "label": ("Verdict", spell.setting),
        "novelty": ("New", spell.number),
    }
    if shown["note"].any():
        columns["note"] = ("Note", lambda note: spell.shorten(note, 18))
    caption = '"p then" counts the tries up to that run. "New" is the share of a new idea in it.'
    if len(shown) < len(runs):
        caption = f"The latest {len(shown)} of {len(runs):,} runs. {caption}"
    return Table.of(shown, columns, caption=caption)


def _setting(value: object) -> str:
    if not isinstance(value, dict):
        return str(value)
    given = {name: each for name, each in value.items() if each is not None}
    pairs = (f"{name}={json.dumps(each, ensure_ascii=False)}" for name, each in given.items())
    return ", ".join(spell.shorten(pair, 120) for pair in pairs)
