"""What stands behind the verdict: luck, the forecast, and how firm the label is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qoverfit.errors import InputError
from qoverfit.report import charts, naming, spell
from qoverfit.report.checks import TOO_FEW, need
from qoverfit.report.model import Block, Chart, Columns, KeyFigure, KeyFigures, Section, Table
from qoverfit.report.sections.procedures import figure
from qoverfit.validation.verdict.decision import LEVEL

if TYPE_CHECKING:
    from qoverfit.study.study import Study

_MOST_WEIGHTS = 6


def luck(study: Study) -> Section:
    verdict = study.verdict
    _require_a_test(study)
    alone = verdict.p_value_alone
    only = "only " * (0.001 <= alone <= LEVEL)
    finding = f"Luck alone would do this well {only}{spell.chance(alone)} of the time"
    if (counted := spell.chance(verdict.p_value)) != spell.chance(alone):
        finding += f"; counting every try, {counted}"
    caption = (
        "Grey is how well the same search times the market when no trial has any skill. The "
        "further right the blue line, the harder it is to put down to luck."
    )
    caption += " The best trial must pass a test of its own too." * (study.search is None)
    blocks: list[Block] = [Chart(lambda: charts.luck(study), caption)]
    if spell.defined(verdict.expected_sharpe):
        caption = (
            "From the backtest to the forecast. Drift is what hedging the average position "
            "takes off, or adds by removing risk; selection is what came from "
            "keeping the best of the trials."
        )
        caption += " Here the drift is not known, so it stays in." * (not verdict.drift_separated)
        blocks.append(Chart(lambda: charts.forecast(study), caption))
    detectable, smaller = map(spell.number, (verdict.detectable_sharpe, verdict.smaller_sharpe))
    figures = [
        KeyFigure("Least Sharpe detectable", detectable, "before costs, 4 times in 5"),
        KeyFigure(
            f"History to detect {smaller}",
            spell.years(verdict.years_needed),
            f"against the {spell.years(verdict.years)} here",
        ),
        KeyFigure(
            "Sharpe to expect, unhedged",
            spell.number(verdict.expected_with_drift),
            "if the market keeps its drift",
        ),
    ]
    if not verdict.drift_separated:
        figures.pop()
    blocks.append(KeyFigures([each for each in figures if each.value != spell.UNDEFINED]))
    return Section("Luck and the forecast", finding, blocks)


def stability(study: Study) -> Section:
    _require_a_test(study)
    result = need(study, "stability")
    table, label = result.table, result.label
    changes = len(table) - 1
    kept = round(result.agreement * changes)
    share = spell.share(kept, changes)
    columns: Columns = {
        "change": ("Change", spell.capital),
        "label": ("Label", str),
        "p_value": ("p-value", spell.p_value),
        "expected_sharpe": ("Sharpe to expect", spell.number),
    }
    caption = "The same winner, judged again. A label that flips was close to a threshold."
    return Section(
        "Stability",
        f"The label “{label}” survives {share} changes that should not matter",
        [Table.of(table, columns, caption=caption, marked=[0])],
    )


def second_opinion(study: Study) -> Section | None:
    opinion = study.second_opinion
    if opinion is None:
        return None
    kinds = {"Signs flipped": opinion.sign_flipped, "Bars shuffled": opinion.permuted}
    rows = [
        [
            name,
            spell.number(each.median_sharpe),
            spell.percent(each.significant),
            spell.percent(each.called_edge),
            spell.p_value(each.p_value),
        ]
        for name, each in kinds.items()
    ]
    headings = ["Copies", "Winner's median Sharpe", "Had p ≤ 0.05", "Called an edge", "p-value"]
    caption = (
        f"The whole search, run again on {spell.count(opinion.copies, 'copy', 'copies')} of each "
        "kind, none of which holds an edge. The p-value ranks the real prices among them, and "
        f"cannot be below {1 / (opinion.copies + 1):.2g}. Trust the flipped copies first: "
        "shuffling also removes the market's calm and wild spells."
    )
    if reason := opinion.sign_flipped.reason:
        caption += f" There is no p-value: {reason}."
    fooled = spell.share(round(opinion.sign_flipped.called_edge * opinion.copies), opinion.copies)
    finding = f"The verdict saw an edge in {fooled} flipped copies of these prices, which hold none"
    return Section("A second opinion", finding, [Table(headings, rows, caption=caption)])


def mix(study: Study) -> Section | None:
    if study.verdict.label != "edge" or len(study.chunks) < 2:
        return None
    result = need(study, "mix")
    weights = result.weights
    figures = [
        figure("Mix, Sharpe out of sample", result.mix),
        figure("Single pick", result.single),
        KeyFigure("Trials in the mix", spell.count(len(weights)), "weighted on all the data"),
    ]
    rows = [
        [spell.shorten(naming.trial(study, trial), 160), spell.percent(share)]
        for trial, share in list(weights.items())[:_MOST_WEIGHTS]
    ]
    caption = (
        "Each trial is weighted by how often it wins on resampled history, which leans less on one "
        "lucky setting. The scores are of a mix weighted before the split."
    )
    if rest := len(weights) - len(rows):
        caption += f" The JSON output holds the other {rest:,}."
    finding = (
        f"Out of sample, a mix of trials had a Sharpe of {spell.number(result.mix.sharpe)}, "
        f"and the single pick {spell.number(result.single.sharpe)}"
    )
    table = Table(["Trial", "Weight"], rows, caption=caption)
    return Section("A mix of trials", finding, [KeyFigures(figures), table])


def _require_a_test(study: Study) -> None:
    if not spell.defined(study.verdict.p_value):
        raise InputError(TOO_FEW)
