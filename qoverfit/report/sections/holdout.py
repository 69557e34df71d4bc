"""One look at a holdout or at fresh bars, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qoverfit.ledger.seals import LOOKS
from qoverfit.report import spell
from qoverfit.report.model import Banner, Block, Facts, Text
from qoverfit.validation.verdict.luck import MIN_TRADES

if TYPE_CHECKING:
    from qoverfit.study.holdout import Outcome


def outcome_blocks(outcome: Outcome) -> list[Block]:
    candidate = f"{outcome.name}({spell.settings(outcome.parameters)}), from run {outcome.run}"
    period = f"{spell.period(outcome.first, outcome.last)} ({spell.years(outcome.years)})"
    result = (
        f"Sharpe {spell.number(outcome.sharpe)}, return {spell.percent(outcome.total_return)}, "
        f"{spell.count(outcome.trades, 'trade')}"
    )
    facts = [
        ("Candidate", candidate),
        ("Holdout" if outcome.kind == "holdout" else "Fresh bars", period),
        ("Result", result),
        ("Without drift", f"Sharpe {spell.number(outcome.timing_sharpe)}"),
        ("Forecast", _forecast(outcome)),
        ("Timing test", _test(outcome)),
    ]
    return [_banner(outcome), Facts(facts), *(Text(note, "note") for note in outcome.notes)]


def _banner(outcome: Outcome) -> Banner:
    forecast = {
        "below": "did worse than was forecast",
        "within": "stayed within what the forecast allows for",
        "above": "did better than was forecast",
        None: "cannot be set against a forecast" if outcome.trades else "made no trade",
    }[outcome.standing]
    opening = f"The candidate {'lost money, and ' * (outcome.total_return < 0)}{forecast}"
    if outcome.seen_by:
        return Banner("not a test", f"{opening}, but these bars had been seen before.", "warning")
    if outcome.kind == "holdout" and outcome.looks > LOOKS:
        return Banner("not a test", f"{opening}, but the holdout was used up.", "warning")
    if outcome.confirmed:
        return Banner("confirmed", f"{opening}. These bars alone show timing skill.", "good")
    if outcome.standing == "below":
        return Banner("failed", f"{opening}, by more than noise usually explains.", "bad")
    return Banner("unconfirmed", f"{opening}. These bars alone do not show an edge.")


def _forecast(outcome: Outcome) -> str:
    if not spell.defined(outcome.expected_sharpe):
        return f"none: the winner of run {outcome.run} traded too rarely for one"
    return (
        f"{spell.number(outcome.expected_sharpe)} (90% range "
        f"{spell.interval(*outcome.expected_range)}); a sample this short could show "
        f"{spell.interval(*outcome.plausible_range)}"
    )


def _test(outcome: Outcome) -> str:
    if not spell.defined(outcome.p_value):
        return f"not run: it needs {MIN_TRADES} trades"
    if outcome.looks == 1:
        return f"{spell.p_equals(outcome.p_value)}, on the first look"
    return (
        f"{spell.p_equals(outcome.p_value)}, counting {outcome.looks} looks "
        f"({spell.p_equals(outcome.alone)} for this one alone)"
    )
