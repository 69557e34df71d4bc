"""What stands behind the verdict: luck, the forecast, and how firm the label is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qoverfit.errors import InputError
from qoverfit.report import charts, naming, spell
from qoverfit.report.checks import need
from qoverfit.report.model import Block, Chart, KeyFigure, KeyFigures, Section, Table, Text

if TYPE_CHECKING:
    from qoverfit.study.study import Study

_SIGNIFICANT = 0.05


def luck(study: Study) -> Section:
    verdict = study.verdict
    if not spell.defined(verdict.p_value):
        raise InputError("No trial traded enough to be set against luck.")
    alone = verdict.p_value_alone
    often = "under 0.1%" if alone < 0.001 else spell.percent(alone)
    finding = f"Luck alone would do this well {'only ' * (0.001 <= alone <= _SIGNIFICANT)}{often} of the time"
    blocks: list[Block] = [
        Chart(
            lambda: charts.luck(study),
            "Grey is how well the same search times the market when no trial has any skill. The "
            "further right the blue line, the harder it is to put down to luck.",
        )
    ]
    if spell.defined(verdict.expected_sharpe):
        caption = (
            "From the backtest to the forecast. Drift is what came from being in the market; "
            "selection is what came from keeping the best of the trials."
        )
        blocks.append(Chart(lambda: charts.forecast(study), caption))
    figures = [
        KeyFigure(
            "Smallest edge it could show",
            spell.number(verdict.detectable_sharpe),
            f"Sharpe before costs, found 4 times in 5 in {spell.years(verdict.years)}",
        ),
        KeyFigure(
            f"History needed for {spell.number(verdict.smaller_sharpe)}",
            spell.years(verdict.years_needed),
            "to find that smaller edge as often",
        ),
        KeyFigure(
            "Sharpe to expect with drift",
            spell.number(verdict.expected_with_drift),
            "if the market moves as it has",
        ),
    ]
    if study.source.benchmark is None:
        figures.pop()
    blocks.append(KeyFigures([each for each in figures if each.value != spell.UNDEFINED]))
    return Section("Luck and the forecast", finding, blocks)


def stability(study: Study) -> Section:
    result = need(study, "stability")
    table, label = result.table, result.label
    changes = len(table) - 1
    kept = round(result.agreement * changes)
    share = f"all {changes}" if kept == changes else f"{kept} of {changes}"
    columns = {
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


def mix(study: Study) -> Section | None:
    if study.verdict.label != "edge" or len(study.chunks) < 2:
        return None
    result = need(study, "mix")
    mixed, single = result.mix, result.single
    if abs(mixed.sharpe - single.sharpe) < 0.05:
        outcome = "about as well as"
    else:
        outcome = "better than" if mixed.sharpe > single.sharpe else "worse than"
    figures = [
        KeyFigure(
            name, spell.number(score.sharpe), f"standard error {spell.number(score.standard_error)}"
        )
        for name, score in (("Mix, Sharpe out of sample", mixed), ("Single pick", single))
    ]
    figures.append(KeyFigure("Trials in the mix", spell.count(len(result.weights)), "to trade now"))
    rows = [
        [naming.trial(study, trial), spell.percent(share)]
        for trial, share in result.weights.items()
    ]
    text = (
        "Each trial is weighted by how often it wins on resampled history, which leans less on one "
        "lucky setting. The scores are of a mix weighted before the split; the weights below use "
        "all the data."
    )
    shown, rest = rows[:6], len(rows) - 6
    caption = f"study.mix.weights holds {rest} more." if rest > 0 else ""
    return Section(
        "A mix of trials",
        f"Out of sample, a mix of trials did {outcome} the single pick",
        [Text(text), KeyFigures(figures), Table(["Trial", "Weight"], shown, caption=caption)],
    )
