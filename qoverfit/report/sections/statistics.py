"""The established statistics, in one table."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from qoverfit.report import naming, spell
from qoverfit.report.checks import need, reason
from qoverfit.report.model import Section, Table, Text
from qoverfit.validation.verdict.decision import LEVEL

if TYPE_CHECKING:
    from qoverfit.study.study import Study


def _probability(value: float) -> str:
    return "> 99.9%" if value > 0.999 else spell.percent(value, 1)


def _drawdowns(drawdown: Any) -> str:
    return f"{spell.percent(drawdown.low)} to {spell.percent(drawdown.high)}"


def _dominance(pbo: Any) -> str:
    result = pbo.dominance
    if result is None:
        return spell.UNDEFINED
    return (
        "first order" if result.first_order else "second order" if result.second_order else "none"
    )


def _haircut(method: str) -> Callable[[Any], str]:
    return lambda table: spell.number(table.loc[method, "sharpe"])


#: Each row's name, the study's check, its spelling, and what it means.
_ROWS: list[tuple[str, str, Callable[[Any], str], str]] = [
    (
        "Probabilistic Sharpe ratio",
        "probabilistic_sharpe",
        _probability,
        "Confidence that the Sharpe is above 0, ignoring the search.",
    ),
    (
        "Deflated Sharpe ratio",
        "deflated_sharpe",
        lambda each: _probability(each.probability),
        "The same, against the best of as many worthless trials.",
    ),
    (
        "Reality Check",
        "snooping",
        lambda each: spell.p_value(each.reality_check.p_value),
        "White's p-value for “no trial beats cash”.",
    ),
    (
        "SPA",
        "snooping",
        lambda each: spell.p_value(each.spa.p_value),
        "Hansen's p-value, which poor trials dilute less.",
    ),
    (
        "Romano-Wolf",
        "snooping",
        lambda each: spell.p_value(each.romano_wolf.p_value),
        "The least p-value of any trial, adjusted for all of them.",
    ),
    (
        "Sharpe after Holm's haircut",
        "haircuts",
        _haircut("holm"),
        "Harvey and Liu's cut for the number of trials.",
    ),
    (
        "Sharpe after the BHY haircut",
        "haircuts",
        _haircut("bhy"),
        "The same, limiting the share of false finds.",
    ),
    (
        "PBO",
        "pbo",
        lambda each: spell.percent(each.probability),
        "How often one half's winner is below the median on the other.",
    ),
    (
        "Probability of loss",
        "pbo",
        lambda each: spell.percent(each.probability_of_loss),
        "How often it loses there.",
    ),
    (
        "Stochastic dominance",
        "pbo",
        _dominance,
        "Whether choosing the winner beats choosing at random.",
    ),
    (
        "Minimum track record",
        "minimum_track_record",
        spell.years,
        "To show that this Sharpe is above 0, had it been the only trial.",
    ),
    (
        "Minimum backtest length",
        "minimum_backtest_length",
        lambda years: spell.years(years) if years else "none",
        "In less, this many unrelated trials reach this Sharpe by luck.",
    ),
    (
        "Sharpe, 90% range",
        "ranges",
        lambda each: spell.interval(each.sharpe.low, each.sharpe.high),
        "By bootstrap of the winner's returns, ignoring the search.",
    ),
    (
        "Drawdown, 90% range",
        "ranges",
        lambda each: _drawdowns(each.max_drawdown),
        "The deepest fall in the same resampled histories.",
    ),
    (
        "Drawdown, trades reordered",
        "reordered_drawdown",
        _drawdowns,
        "Closed trades alone, in other orders, 9 times in 10.",
    ),
]


def established(study: Study) -> Section:
    need(study, "returns")
    rows = []
    for name, check, form, meaning in _ROWS:
        result = getattr(study, check)
        value = spell.UNDEFINED if result is None else form(result)
        rows.append([name, value, reason(study, check) if value == spell.UNDEFINED else meaning])
    chances = [1 - study.deflated_sharpe.probability if study.deflated_sharpe else math.nan]
    if tests := study.snooping:
        chances += [each.p_value for each in (tests.reality_check, tests.spa, tests.romano_wolf)]
    known = [chance for chance in chances if spell.defined(chance)]
    passes = sum(chance <= LEVEL for chance in known)
    finding = (
        f"The search passes {spell.share(passes, len(known))} classic tests of selection at 5%"
    )
    text = "These are supporting evidence: the verdict rests on none of them."
    if study.verdict.p_value <= LEVEL and passes < len(known):
        text += (
            " They test profit against cash, so the market's own swings can hide real timing from "
            "them, and the deflated ratio and haircuts count similar trials as unrelated."
        )
    elif passes:
        text += " They test profit against cash, so they count a rising market as skill."
    if naming.preselected(study):
        text += " Only the deflated ratio and the haircuts count the trials that were not given."
    if study.history and study.history.tries > 1:
        text += " None counts the earlier tries in the ledger."
    return Section(
        "Other statistics",
        finding if len(known) > 1 else "The classic tests of selection have little to go on",
        [Text(text), Table(["Statistic", "Value", "What it says"], rows, figures=[1])],
    )
