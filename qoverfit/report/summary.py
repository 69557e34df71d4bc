"""A study on one screen, for a terminal or a notebook. It draws nothing and asks for little."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qoverfit.report import console, naming, render, spell
from qoverfit.report.layout import lay_out
from qoverfit.report.model import Block, Bullets, Document, KeyFigures, Section, Table, Text
from qoverfit.report.sections import models, opening
from qoverfit.report.sections.procedures import unscored

if TYPE_CHECKING:
    from qoverfit.study.study import Study
    from qoverfit.validation.procedures import Fold, Score

_MOST_NOTES = 4


def terminal(study: Study, width: int | None = None) -> str:
    """The figures, and then what they mean."""
    blocks: list[Block] = []
    if study.winner is not None:
        best = spell.shorten(naming.trial(study, study.winner), 300)
        blocks += [Text(f"Best: {best}\n{opening.record(study)}"), _sharpes(study)]
    if study.model:
        blocks.append(KeyFigures(models.figures(study.model)))
    blocks += [Bullets("Notes", _notes(study)), Bullets("Why", opening.reasons(study))]
    return console.render(_document(study, [*blocks, opening.banner(study)]), width)


def notebook(study: Study) -> str:
    """The report's first page, less its chart, as HTML."""
    return render.html_fragment(lay_out(_document(study, opening.answer(study))))


def _document(study: Study, blocks: list[Block]) -> Document:
    return Document(naming.title(study), naming.subtitle(study), [Section("Verdict", "", blocks)])


def _sharpes(study: Study) -> Table:
    verdict = study.verdict
    rows = [["Backtest", spell.number(verdict.backtest_sharpe), "", "the winner, with hindsight"]]

    def add(name: str, score: Score | None, remark: str) -> None:
        if score is None or not spell.defined(score.sharpe):
            rows.append([name, spell.UNDEFINED, "", unscored(score)])
        else:
            error = spell.number(score.standard_error)
            rows.append([name, spell.number(score.sharpe), f"±{error}", remark])

    if split := study.split:
        when = naming.bar(study, split.first_bar)
        add("In sample", split.in_sample, f"the best trial before {when}")
        add("Out of sample", split.in_sample and split.out_of_sample, "the same trial from then on")
    if folds := study.folds:
        each = [spell.number(fold.out_of_sample.sharpe, 1) for fold in folds.folds]
        listed = ", ".join(text.replace(spell.UNDEFINED, "flat") for text in each)
        add(
            "Cross-validation",
            folds.pooled,
            f"folds {listed}" if len(each) <= 6 else f"{len(each)} folds",
        )
    for name, walk in (
        ("Walk-forward", study.walk_forward),
        ("Rolling walk", study.rolling_walk_forward),
    ):
        if walk:
            efficiency = walk.efficiency_reason or f"efficiency {spell.percent(walk.efficiency)}"
            add(name, walk.pooled, efficiency)
    expected = f"90% range {spell.interval(*verdict.expected_range)}"
    expected += ", market hedged out" * verdict.drift_separated
    known = spell.defined(verdict.expected_sharpe)
    rows.append(
        [
            "To expect",
            spell.number(verdict.expected_sharpe),
            "",
            expected if known else "no forecast",
        ]
    )
    return Table(["", "Sharpe", "Error", ""], rows, caption=_ratios(study, split), figures=[2])


def _ratios(study: Study, split: Fold | None) -> str:
    ratios = []
    if split and split.gap and spell.defined(split.gap.ratio):
        ratios.append(
            f"Sharpe {spell.number(split.gap.ratio)} (z = {spell.number(split.gap.z, 1)})"
        )
    # A model has errors of its own, which are shown instead.
    if split and split.mse and spell.defined(split.mse.normalised) and not study.model:
        raw, normalised = spell.number(split.mse.raw), spell.number(split.mse.normalised, 4)
        ratios.append(f"MSE {raw} (normalised {normalised})")
    return f"Overfitting ratios (over 1 is worse): {', '.join(ratios)}." if ratios else ""


def _notes(study: Study) -> list[str]:
    several = len(study.markets) > 1
    gravest = sorted(study.findings, key=lambda pair: not pair[1].tradable)
    notes = [
        *opening.cautions(study),
        *(f"{name}: " * several + each.message for name, each in gravest),
    ]
    if len(notes) > _MOST_NOTES + 1:
        notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES} more, which the report and JSON list."]
    if study.winner is not None and (dropped := naming.dropped(study)):
        notes.append(f"Of the trials, {dropped}.")
    if opinion := study.second_opinion:
        flipped, shuffled = (
            spell.p_equals(each.p_value) for each in (opinion.sign_flipped, opinion.permuted)
        )
        if spell.defined(opinion.sign_flipped.p_value):
            notes.append(f"Second opinion: {flipped} on flipped prices, {shuffled} on shuffled.")
    history = study.history
    return [*notes, " ".join(history.sentences) if history else "No ledger counted earlier tries."]
