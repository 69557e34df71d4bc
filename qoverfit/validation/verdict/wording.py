"""The verdict in words. A lack of evidence is never put as proof that there is no edge."""

from __future__ import annotations

import math

from qoverfit.validation.verdict.evidence import Evidence
from qoverfit.validation.verdict.luck import MIN_TRADES
from qoverfit.validation.verdict.result import Case, Verdict
from qoverfit.validation.verdict.winner import Winner

#: A difference in Sharpe ratio that is worth a mention.
_NOTABLE = 0.15

_SENTENCES = {
    Case.EDGE: "The edge looks real ({p}): expect a Sharpe of about {expected}",
    Case.DECAYED: "The timing looks real ({p}), but it has faded and may have stopped working",
    Case.SMALL: "The timing looks real ({p}), but small: expect a Sharpe of about {expected}",
    Case.COSTLY: "The timing looks real ({p}), but costs leave a Sharpe of about {expected}",
    Case.NARROW: "The timing passes the test ({p}), but too narrowly to count on",
    Case.LOSING: "The timing looks real ({p}), but it was not turned into a profit",
    Case.THIN_WINNER: "Some trials seem to time the market ({p}), but the winner trades too "
    "rarely to show that it does",
    Case.MAYBE_DRIFT: "The profit looks like more than luck ({p}), but holding a rising market "
    "could have earned as much",
    Case.BAD_DATA: "The apparent edge vanishes once likely bad ticks and splits are taken out",
    Case.NO_TRADES: "No trial traded, so there is nothing to judge",
    Case.FEW_TRADES: "The winner traded too rarely to tell skill from luck",
    Case.SHORT_HISTORY: "No edge shows ({p}), but this history is too short to rule out even a "
    "large one",
    Case.DRIFT: "The market's own move explains most of the profit, and luck can explain the "
    "rest ({p})",
    Case.LUCK: "Luck can explain this result ({p}), so it is no evidence of an edge",
}

NEXT_STEPS = {
    Case.EDGE: "Confirm it on data that the search has not seen, and size it small: the range "
    "is wide.",
    Case.DECAYED: "Find out what changed, and do not trade it until recent data shows it again.",
    Case.SMALL: "Try the same rule on related markets: a small edge is worth more across several.",
    Case.COSTLY: "Look for cheaper execution, or a version of the rule that trades less.",
    Case.NARROW: "Keep these settings fixed, and test them on more history or other markets.",
    Case.LOSING: "Try it with the market hedged, or trading both sides.",
    Case.THIN_WINNER: "Prefer a trial that trades more often, and test that one on new data.",
    Case.MAYBE_DRIFT: "Give the market's prices or a benchmark, so that drift can be taken out.",
    Case.BAD_DATA: "Correct the prices, or use adjusted ones, and run it again.",
    Case.NO_TRADES: "Loosen the rule's thresholds, or check that they suit this bar size.",
    Case.FEW_TRADES: "Use a longer history, more markets, or settings that trade more often.",
    Case.SHORT_HISTORY: "Use a longer history or more markets; finer bars will not help.",
    Case.DRIFT: "Compare it with simply holding the market, which costs less to trade.",
    Case.LUCK: "Do not trade it on this evidence. Tuning further on the same data adds only luck.",
}


def sentence(case: Case, verdict: Verdict, evidence: Evidence) -> str:
    expected, as_traded = _n(verdict.expected_sharpe), verdict.expected_with_drift
    if verdict.drift_separated and abs(verdict.expected_sharpe - as_traded) > _NOTABLE:
        expected += f" with the market hedged out, or {_n(as_traded)} as traded"
    text = _SENTENCES[case].format(p=_p(verdict.p_value), expected=expected)
    winner = evidence.winner
    if winner is not None and winner.ruined:
        return f"{text}; the winner lost the whole account."
    if winner is not None and winner.total_return < 0:
        return f"{text}; the winner lost money ({winner.total_return:.1%})."
    return f"{text}."


def reasons(
    case: Case, verdict: Verdict, evidence: Evidence, trials: int | None
) -> tuple[str, ...]:
    """At most five, since the one-screen summary prints them all."""
    winner = evidence.winner
    if winner is None:
        return ("With no trades there is no p-value and no forecast.",)
    lines = (
        _test(verdict, evidence, trials) + _trades(winner),
        _way_down(case, verdict, winner),
        _outlook(verdict, winner),
        _decay(case, verdict),
        _power(verdict),
    )
    return tuple(line for line in lines if line)


def _test(verdict: Verdict, evidence: Evidence, trials: int | None) -> str:
    if not evidence.eligible:
        return (
            f"No trial made {MIN_TRADES} round trips with returns that vary, so there is no "
            "p-value and no forecast."
        )
    search = "one trial" if evidence.trials == 1 else f"a search of {evidence.trials:,} trials"
    text = f"With no skill, {search} would look this good {_often(verdict.p_value_alone)}"
    if verdict.p_value > verdict.p_value_alone:
        tries = f"all {trials:,} tries" if trials and trials > evidence.trials else "earlier tries"
        text += f"; counting {tries}, {_often(verdict.p_value)}"
    if untested := evidence.trials - evidence.eligible:
        text += f" ({untested:,} traded too rarely to be tested)"
    return f"{text}."


def _trades(winner: Winner) -> str:
    if math.isnan(winner.z):
        return " The winner's position or return never varies, so it has no timing to forecast."
    if winner.trades < MIN_TRADES:
        return f" The winner made {winner.trades:.0f} of the {MIN_TRADES} round trips a test needs."
    return ""


def _way_down(case: Case, verdict: Verdict, winner: Winner) -> str:
    if math.isnan(verdict.backtest_sharpe):
        return "The winner's returns do not vary, so it has no Sharpe ratio."
    steps = [f"The backtest's Sharpe is {_n(verdict.backtest_sharpe)}"]
    if abs(winner.held_sharpe - winner.sharpe) > _NOTABLE:
        steps.append(f"held from open to open at a steady size it is {_n(winner.held_sharpe)}")
    if verdict.drift_separated and abs(verdict.drift) < 0.01 and len(steps) == 1:
        steps.append("the market's own move explains none of it")
    elif verdict.drift_separated:
        timing = verdict.backtest_sharpe - verdict.drift
        steps.append(f"with the market hedged out it is {_n(timing)}")
    if math.isfinite(verdict.expected_sharpe):
        causes = "selection and decay" if case is Case.DECAYED else "selection"
        steps.append(f"allowing for {causes} leaves {_n(verdict.expected_sharpe)}")
    text = "; ".join(steps) + "."
    if not verdict.drift_separated:
        text += (
            " The market's drift could not be separated from skill, for want of its prices, and "
            "is counted in every figure."
        )
    return text


def _outlook(verdict: Verdict, winner: Winner) -> str:
    if math.isnan(verdict.expected_sharpe):
        return ""
    low, high = verdict.expected_range
    text = f"Its true Sharpe from here on is between {_n(low)} and {_n(high)}, 9 times in 10"
    if winner.cost_drag >= 0.005:
        text += f", after costs of {_n(winner.cost_drag)}"
    if verdict.drift_separated and math.isfinite(verdict.expected_with_drift):
        as_traded = _n(verdict.expected_with_drift)
        text += f". As traded, unhedged, expect {as_traded} if the market keeps its drift"
    return f"{text}."


def _decay(case: Case, verdict: Verdict) -> str:
    decay = verdict.decay
    if case.label not in ("edge", "weak", "decayed"):
        return ""
    text = f"The chance that the edge has ended is {min(max(decay.probability, 0.01), 0.99):.0%}"
    if decay.probability >= 0.2 and math.isfinite(decay.sharpe_before + decay.sharpe_after):
        text += (
            f": the winner's Sharpe was {_n(decay.sharpe_before)} before the likeliest date, and "
            f"{_n(decay.sharpe_after)} after it"
        )
    return f"{text}."


def _power(verdict: Verdict) -> str:
    if math.isnan(verdict.detectable_sharpe):
        return ""
    more = _span(verdict.years_needed - verdict.years)
    return (
        f"This history ({_span(verdict.years)}) would detect a Sharpe of "
        f"{_n(verdict.detectable_sharpe)} before costs 4 times in 5; detecting "
        f"{_n(verdict.smaller_sharpe)} would take about {more} more."
    )


def _n(value: float) -> str:
    return f"{value:z.2f}"


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"


def _often(chance: float) -> str:
    if chance < 0.001:
        return "less than 0.1% of the time"
    if chance >= 0.995:
        return "almost always"
    return f"{chance:.{1 if chance < 0.1 else 0}%} of the time"


def _span(years: float) -> str:
    if years < 2 / 365.25:
        return f"{years * 8766:.2g} hours"
    if years < 0.25:
        return f"{years * 365.25:.0f} days"
    return f"{years * 12:.0f} months" if years < 2 else f"{years:.0f} years"
