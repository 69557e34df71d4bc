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
        figures = [KeyFigure("Break-even cost", even, f"against {cost:g} bp assumed")]
    else:
        finding = "The winner makes nothing even with free fills"
        figures = [KeyFigure("Break-even cost", spell.UNDEFINED, "no cost is low enough")]
    late = f"against {spell.number(sharpe)} on time"
    figures += [KeyFigure("Sharpe a bar late", spell.number(result.delayed_sharpe), late)]
    fragile = ["a bar's delay"] * (sharpe > 0 >= result.delayed_sharpe)
    if len(result.without_best):
        removed, left = result.without_best[["removed", "sharpe"]].iloc[-1]
        best = "best trade" if removed == 1 else f"best {removed:.0f} trades"
        note = f"Sharpe; it made {spell.count(len(need(study, 'trades')), 'trade')}"
        figures.append(KeyFigure(f"Without its {best}", spell.number(left), note))
        fragile += [f"the loss of its {best}"] * bool(sharpe > 0 >= left)
    figures.append(_neighbours(result))
    if fragile and spell.defined(result.break_even_bps):
        finding = f"The winner survives costs up to {even} a fill, but not {' or '.join(fragile)}"
    elif result.plateau is not None:
        finding += f", and stands on a {'plateau' if result.plateau else 'spike'} of the grid"
    blocks: list[Block] = [
        KeyFigures(figures),
        Chart(
            lambda: charts.stress(study),
            "The backtest again with one thing changed; the line is its own Sharpe. A sound rule "
            "loses little to any of them, but so can a lucky one.",
        ),
    ]
    if result.neighbours["sharpe"].notna().any():
        caption = "One step along each parameter. Bars far short of the line mark a lucky spike."
        blocks.append(Chart(lambda: charts.neighbours(study), caption))
    caption = "Every trade, after costs. A thin tail on the right means that a few made the profit."
    blocks.append(Chart(lambda: charts.trades(study), caption))
    return Section("Stress", finding, blocks)


def _neighbours(result: Stress) -> KeyFigure:
    if spell.defined(result.kept):
        note = f"of its Sharpe: a {'plateau' if result.plateau else 'spike'}"
    else:
        note = "it has no profit to keep" if len(result.neighbours) else "it has none in the grid"
    return KeyFigure("Its neighbours keep", spell.percent(result.kept), note)
