"""Page one: the answer, for someone who reads nothing else."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qoverfit.report import charts, naming, spell
from qoverfit.report.checks import need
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
    if study.winner is None:
        return Section("Verdict", "", answer(study))
    chart = Chart(lambda: charts.equity(study), _how_to_read_equity(study))
    return Section("Verdict", "", [*answer(study), chart])


def answer(study: Study) -> list[Block]:
    """The verdict, its figures, what they are about, and the reasons."""
    figures = [] if study.winner is None else [_figures(study)]
    return [banner(study), *figures, Facts(_particulars(study)), Bullets("Why", reasons(study))]


def banner(study: Study) -> Banner:
    verdict = study.verdict
    tone = _TONES.get(verdict.label, "neutral")
    return Banner(verdict.label, spell.minuses(verdict.sentence), tone, verdict.next_step)


def reasons(study: Study) -> list[str]:
    return [spell.minuses(reason) for reason in study.verdict.reasons]


def record(study: Study) -> str:
    """The backtest in a sentence."""
    own, held = need(study, "metrics"), study.buy_and_hold
    text = naming.outcome(own)
    if study.trades_known:
        text += f" on {spell.count(study.table['trades'].iloc[study.winner], 'trade')}"
    text += f", with a deepest fall of {spell.percent(own.max_drawdown)}."
    return f"It {text}" + (f" Buy and hold {naming.outcome(held)}." if held else "")


def cautions(study: Study) -> list[str]:
    """The notes that bear on the verdict. Those on the layout of folds wait for the method."""
    chosen = (
        "The trials given were chosen from more. If that was done on this same history, the "
        "figures called out of sample flatter them too; the p-value and forecast allow for it."
    )
    notes = [note for note in study.notes if note not in study.plan.notes]
    return [chosen] * naming.preselected(study) + notes


def _figures(study: Study) -> KeyFigures:
    verdict, walk, few = study.verdict, study.walk_forward, "too few trades"
    trials = naming.tried(study)
    among = f"best of {spell.count(trials, 'trial')}" if trials > 1 else "the one trial"
    drift = "market hedged out" if verdict.drift_separated else "market drift counted in"
    expected = f"90% range {spell.interval(*verdict.expected_range)}\n{drift}"
    counted = "every try" if study.history and study.history.tries > 1 else "the search"
    fair = "all out of sample" if len(study.table) == trials > 1 else "not a test of the choice"
    walked, error = (walk.pooled.sharpe, walk.pooled.standard_error) if walk else (None, None)
    figures = [
        ("Backtest Sharpe", spell.number(verdict.backtest_sharpe), f"{among}\nafter costs"),
        ("Sharpe to expect", spell.number(verdict.expected_sharpe), expected),
        (
            "Walk-forward Sharpe",
            spell.number(walked),
            f"standard error {spell.number(error)}\n{fair}",
        ),
        ("p-value", spell.p_value(verdict.p_value), f"allowing for {counted}\n0.05 or less passes"),
    ]
    missing = few if spell.defined(verdict.backtest_sharpe) else "returns do not vary"
    return KeyFigures(
        [
            KeyFigure(label, value, missing if value == spell.UNDEFINED else note)
            for label, value, note in figures
        ]
    )


def _particulars(study: Study) -> list[tuple[str, str]]:
    facts = []
    if study.winner is not None:
        label = "Chosen parameters" if study.search else "Best trial"
        facts.append((label, spell.shorten(naming.trial(study, study.winner), 220)))
        facts.append(("In the backtest", record(study)))
    uncounted = "Not counted: this study kept no ledger."
    facts.append(
        ("Earlier tries", " ".join(study.history.sentences) if study.history else uncounted)
    )
    notes = cautions(study)
    if faults := sum(finding.tradable for _, finding in study.findings):
        notes.insert(0, f"The prices hold {naming.faults(faults)}.")
    if notes:
        shown = " ".join(spell.shorten(note, 240) for note in notes[:_MOST_NOTES])
        facts.append(("Keep in mind", shown + " More under Method." * (len(notes) > _MOST_NOTES)))
    return facts


def _how_to_read_equity(study: Study) -> str:
    split = study.split
    hindsight = "The winner was chosen on the whole history, so its curve flatters it."
    if split is None or split.trial is None:
        return f"{hindsight} No trial traded enough before the split to be tested after it."
    if len(study.table) == 1 or naming.preselected(study):
        return "The shaded part is a fair test only if what is shown was chosen before it began."
    when = naming.bar(study, split.first_bar)
    if split.trial == study.winner:
        return f"The data before {when} picks the same winner, so the shaded part is a fair test."
    return (
        f"{hindsight} The blue line is the fair test: the trial that the data before {when} "
        "would have picked, traded from there on."
    )
