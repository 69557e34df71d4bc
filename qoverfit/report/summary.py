"""A study on one screen, for a terminal or a notebook. It draws nothing and asks for little."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qoverfit.report import console, naming, render, spell
from qoverfit.report.layout import lay_out
from qoverfit.report.model import Block, Bullets, Document, Facts, Section, Table, Text
from qoverfit.report.sections import opening

if TYPE_CHECKING:
    from qoverfit.study.study import Study
    from qoverfit.validation.procedures import Score

_MOST_NOTES = 4


def terminal(study: Study, width: int | None = None) -> str:
    """The figures, and then what they mean."""
    blocks: list[Block] = []
    if study.winner is not None:
        blocks += [Text(f"Best: {naming.trial(study, study.winner)}"), _sharpes(study)]
    findings = sorted(study.findings, key=lambda pair: not pair[1].tradable)
    several = len(study.markets) > 1
    notes = [*study.notes, *(f"{name}: " * several + each.message for name, each in findings)]
    if rest := notes[_MOST_NOTES + 1 :] and notes[_MOST_NOTES:]:
        notes[_MOST_NOTES:] = [f"{len(rest)} more, which the report and the JSON list."]
    census = study.census
    if census.dead or census.duplicates:
        notes.append(
            f"Left out: {spell.count(census.dead, 'trial')} that never traded, and "
            f"{spell.count(census.duplicates)} that repeated another."
        )
    notes += study.history.sentences if study.history else ["No ledger counted earlier tries."]
    blocks += [Bullets("Notes", notes), Bullets("Why", opening.reasons(study))]
    return console.render(_document(study, [*blocks, opening.banner(study)]), width)


def notebook(study: Study) -> str:
    """The report's first page, less its chart, as HTML."""
    return render.html_fragment(lay_out(_document(study, opening.answer(study))))


def _document(study: Study, blocks: list[Block]) -> Document:
    return Document(naming.title(study), naming.subtitle(study), [Section("Verdict", "", blocks)])


def _sharpes(study: Study) -> Table:
    def row(name: str, score: Score | None, remark: str) -> list[str]:
        if score is None or not spell.defined(score.sharpe):
            return [name, spell.UNDEFINED, "", "nothing was traded"]
        return [name, spell.number(score.sharpe), spell.number(score.standard_error), remark]

    verdict = study.verdict
    rows = [["Backtest", spell.number(verdict.backtest_sharpe), "", "the winner, with hindsight"]]
    ratios = []
    if split := study.split:
        when = naming.bar(study, split.first_bar)
        rows.append(row("In sample", split.in_sample, f"the pick before {when}"))
        rows.append(row("Out of sample", split.out_of_sample, "the same pick after it"))
        if split.gap and spell.defined(split.gap.ratio):
            ratios.append(
                f"Sharpe {spell.number(split.gap.ratio)} (z = {spell.number(split.gap.z, 1)})"
            )
        if split.mse and spell.defined(split.mse.normalised):
            ratios.append(f"MSE {spell.number(split.mse.raw)}")
            ratios.append(f"normalised MSE {spell.number(split.mse.normalised, 4)}")
    if folds := study.folds:
        each = [spell.number(fold.out_of_sample.sharpe, 1) for fold in folds.folds]
        listed = f"folds {', '.join(each)}" if len(each) <= 8 else f"{len(each)} folds"
        rows.append(row("Cross-validation", folds.pooled, listed))
    walks = (("Walk-forward", study.walk_forward), ("Rolling walk", study.rolling_walk_forward))
    for name, walk in walks:
        if walk:
            efficiency = walk.efficiency_reason or f"efficiency {spell.percent(walk.efficiency)}"
            rows.append(row(name, walk.pooled, efficiency))
    known = spell.defined(verdict.expected_sharpe)
    expected = f"90% range {spell.interval(*verdict.expected_range)}" if known else "too few trades"
    rows.append(["To expect", spell.number(verdict.expected_sharpe), "", expected])
    caption = f"Overfitting ratios at the split: {', '.join(ratios)}." if ratios else ""
    return Table(["", "Sharpe", "Error", ""], rows, caption=caption)
