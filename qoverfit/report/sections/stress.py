"""The winner under stress: dearer fills, late ones, nearby parameters, and its best trades."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qoverfit.report import charts, spell
from qoverfit.report.checks import need
from qoverfit.report.model import Block, Chart, KeyFigure, KeyFigures, Section

if TYPE_CHECKING:
    from qoverfit.engine.stress import Stress
    from qoverfit.study.study import Study


def stress(study: Study) -> Section:
    result, sharpe = need(study, "stress"), study.verdict.backtest_sharpe
    trading = study.options["trading"]
    cost = trading["cost_bps"] + trading["slippage_bps"]
    even = f"{spell.significant(result.break_even_bps, 2)} bp"
    if spell.defined(result.break_even_bps):
        finding = f"The winner breaks even at {even} a fill"
        figures = [KeyFigure("Break-even cost", even, f"a fill, against {cost:g} bp assumed")]
    else:
        finding = "The winner makes nothing even with free fills"
        figures = [KeyFigure("Break-even cost", spell.UNDEFINED, "no cost is low enough")]
    if result.plateau is not None:
        finding += f", and stands on a {'plateau' if result.plateau else 'spike'} of the grid"
    late = f"against {spell.number(sharpe)} on time"
    figures += [KeyFigure("Sharpe a bar late", spell.number(result.delayed_sharpe), late)]
    figures += [_neighbours(result)]
    blocks: list[Block] = [
        KeyFigures(figures),
        Chart(
            lambda: charts.stress(study),
            "The backtest again with one thing changed; the line is its own Sharpe. A sound rule "
            "loses little to any of them.",
        ),
    ]
    if len(result.neighbours):
        caption = "One step along each parameter. Bars far short of the line mark a lucky spike."
        blocks.append(Chart(lambda: charts.neighbours(study), caption))
    caption = "Every trade, after costs. A thin tail on the right means that a few made the profit."
    blocks.append(Chart(lambda: charts.trades(study), caption))
    return Section("Stress", finding, blocks)


def _neighbours(result: Stress) -> KeyFigure:
    if spell.defined(result.kept):
        note = "of its Sharpe, at their median"
    else:
        note = "it has no profit to keep" if len(result.neighbours) else "it has none in the grid"
    return KeyFigure("Its neighbours keep", spell.percent(result.kept), note)
