"""Page one: the answer, for someone who reads nothing else."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qoverfit.report import charts, naming, spell
from qoverfit.report.model import (
    Banner,
    Block,
    Bullets,
    Chart,
    Facts,
    KeyFigure,
    KeyFigures,
    Section,
    Tone,
)

if TYPE_CHECKING:
    from qoverfit.study.study import Study

_TONES: dict[str, Tone] = {
    "edge": "good",
    "weak": "warning",
    "decayed": "warning",
    "drift": "bad",
    "overfit": "bad",
}
_MOST_NOTES = 3


def opening(study: Study) -> Section:
    blocks = answer(study)
    if study.winner is not None:
        blocks.insert(-1, Chart(lambda: charts.equity(study), _how_to_read_equity(study)))
    return Section("Verdict", "", blocks)


def answer(study: Study) -> list[Block]:
    """The verdict, its figures, its reasons and its small print."""
    figures = [] if study.winner is None else [_figures(study)]
    return [banner(study), *figures, Bullets("Why", reasons(study)), Facts(_small_print(study))]


def banner(study: Study) -> Banner:
    verdict = study.verdict
    tone = _TONES.get(verdict.label, "neutral")
    return Banner(verdict.label, spell.minuses(verdict.sentence), tone, verdict.next_step)


def reasons(study: Study) -> list[str]:
    return [spell.minuses(reason) for reason in study.verdict.reasons]


def warnings(study: Study) -> list[str]:
    """The study's notes, and the faults in its prices that a rule could have traded on."""
    faults = sum(finding.tradable for _, finding in study.findings)
    found = f"The prices hold {spell.count(faults, 'likely split or bad tick', 'likely splits or bad ticks')}."
    return [*study.notes, *([found] if faults else [])]


def _figures(study: Study) -> KeyFigures:
    verdict, walk = study.verdict, study.walk_forward
    pooled = walk.pooled if walk else None
    few = "too few trades"
    trials = len(study.table)
    figures = [
        (
            "Backtest Sharpe",
            spell.number(verdict.backtest_sharpe),
            f"best of {spell.count(trials, 'trial')}" if trials > 1 else "the one trial",
            "returns do not vary",
        ),
        (
            "Sharpe to expect",
            spell.number(verdict.expected_sharpe),
            f"90% range {spell.interval(*verdict.expected_range)}",
            few,
        ),
        (
            "Walk-forward Sharpe",
            spell.number(pooled and pooled.sharpe),
            f"standard error {spell.number(pooled and pooled.standard_error)}",
            few,
        ),
        ("p-value", spell.p_value(verdict.p_value), "allowing for the search", few),
    ]
    return KeyFigures(
        [
            KeyFigure(label, value, why if value == spell.UNDEFINED else note)
            for label, value, note, why in figures
        ]
    )


def _small_print(study: Study) -> list[tuple[str, str]]:
    facts = []
    if study.winner is not None:
        facts.append(("Chosen parameters", spell.shorten(naming.trial(study, study.winner), 220)))
    if study.history is None:
        facts.append(("Earlier tries", "Not counted: this study kept no ledger."))
    else:
        facts.append(("Earlier tries", " ".join(study.history.sentences)))
    if notes := warnings(study):
        more = " More under Method." * (len(notes) > _MOST_NOTES)
        facts.append(("Keep in mind", " ".join(notes[:_MOST_NOTES]) + more))
    return facts


def _how_to_read_equity(study: Study) -> str:
    split = study.split
    hindsight = "The winner was chosen on the whole history, so its curve flatters it."
    if split is None or split.trial is None:
        return f"{hindsight} No trial traded enough before the split to be tested after it."
    when = naming.bar(study, split.first_bar)
    if split.trial == study.winner:
        return (
            f"The data before {when} alone picks the same winner, so the blue part is a fair test."
        )
    return (
        f"{hindsight} The blue line is the fair test: the trial that the data before {when} "
        "would have picked, traded from there on."
    )
