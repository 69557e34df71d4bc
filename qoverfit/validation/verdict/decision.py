"""From evidence to the verdict: the thresholds, and the allowance for tries outside this search."""

from __future__ import annotations

import math
from dataclasses import replace

from qoverfit.errors import InputError
from qoverfit.validation.verdict import luck, power, wording
from qoverfit.validation.verdict.evidence import Evidence
from qoverfit.validation.verdict.forecast import forecast
from qoverfit.validation.verdict.result import Case, Verdict

LEVEL = 0.05
#: The least expected Sharpe ratio that is called an edge.
WORTHWHILE = 0.3
#: Data that would usually miss this Sharpe ratio cannot speak against an edge.
OBVIOUS = 2.0
#: What holding a rising market can give, and so what an edge must clear if drift is left in.
MARKET_SHARPE = 0.5


def decide(
    evidence: Evidence,
    *,
    p_value: float | None = None,
    trials: int | None = None,
    drift_separated: bool = True,
    survives_cleaning: bool = True,
) -> Verdict:
    """Label the evidence and put it into words.

    Parameters
    ----------
    p_value : one that allows for earlier searches too, in place of the evidence's own.
    trials : the number tried in all, when only some were weighed. The unseen ones are taken to be
        further searches like this one, independent of it.
    drift_separated : False when the market's own returns were not known.
    survives_cleaning : False when the edge vanishes once bad ticks and splits are taken out.
    """
    if trials is not None and trials < 1:
        raise InputError(f"trials must be at least 1, got {trials}.")
    unseen = max((trials or 0) / max(evidence.trials, 1), 1.0)
    alone = evidence.p_value
    history = alone if p_value is None else max(alone, p_value)
    verdict = _figures(evidence, _in_any(history, unseen), unseen * _searches(alone, history))
    case = _case(verdict, evidence, drift_separated, survives_cleaning)
    return replace(
        verdict,
        label=case.label,
        sentence=wording.sentence(case, verdict, evidence),
        reasons=wording.reasons(case, verdict, evidence, trials, drift_separated),
        next_step=wording.NEXT_STEPS[case],
    )


def _in_any(chance: float, searches: float) -> float:
    """The chance of at least one success in independent `searches` (Šidák)."""
    if searches == 1 or chance == 1:
        return chance
    return -math.expm1(searches * math.log1p(-chance))


def _searches(alone: float, history: float) -> float:
    """How many independent searches turn the p-value `alone` into `history`."""
    if not 0 < alone < history:
        return 1.0
    return max(math.log1p(-min(history, 0.999)) / math.log1p(-alone), 1.0)


def _figures(evidence: Evidence, p_value: float, searches: float) -> Verdict:
    """The verdict's numbers, when `searches` like this one were made in all."""
    winner, stories, years = evidence.winner, evidence.stories, evidence.years
    verdict = Verdict(years=years, decay=evidence.decay)
    if winner is None:
        return verdict
    timing = winner.timing_sharpe if math.isfinite(winner.z) else 0.0
    verdict = replace(verdict, backtest_sharpe=winner.sharpe, drift=winner.sharpe - timing)
    if stories is None:
        return verdict
    critical = luck.critical_value(_in_any(LEVEL, 1 / searches), evidence.null)
    z = power.detectable_z(critical, evidence.reach, evidence.eligible)
    detectable = z / math.sqrt(years)
    smaller = next(
        (sharpe for sharpe in (1.0, 0.5, 0.3) if sharpe < 0.9 * detectable), detectable / 2
    )
    verdict = replace(
        verdict,
        p_value=p_value,
        p_value_alone=evidence.p_value,
        detectable_sharpe=detectable,
        smaller_sharpe=smaller,
        years_needed=(z / smaller) ** 2,
    )
    if not math.isfinite(winner.z + winner.cost_drag):
        return verdict
    _, live, _ = stories.chances(evidence.eligible * searches)
    expected, interval = forecast(stories, float(live), years, winner.cost_drag)
    return replace(
        verdict,
        expected_sharpe=expected,
        expected_range=interval,
        selection=timing - expected,
        expected_with_drift=winner.passive_sharpe + expected * winner.risk_ratio,
    )


def _case(
    verdict: Verdict, evidence: Evidence, drift_separated: bool, survives_cleaning: bool
) -> Case:
    winner = evidence.winner
    if winner is None:
        return Case.NO_TRADES
    if not evidence.eligible:
        return Case.FEW_TRADES
    if verdict.p_value > LEVEL:
        if winner.trades < luck.MIN_TRADES:
            return Case.FEW_TRADES
        if verdict.detectable_sharpe > OBVIOUS:
            return Case.SHORT_HISTORY
        mostly_passive = winner.total_return > 0 and 0 < winner.sharpe < 2 * winner.passive_sharpe
        return Case.DRIFT if drift_separated and mostly_passive else Case.LUCK
    if evidence.decay.flagged:
        return Case.DECAYED
    if not survives_cleaning:
        return Case.BAD_DATA
    if winner.trades < luck.MIN_TRADES or math.isnan(verdict.expected_sharpe):
        return Case.THIN_WINNER
    if verdict.expected_sharpe <= WORTHWHILE:
        before_costs = verdict.expected_sharpe + winner.cost_drag
        return Case.COSTLY if before_costs > WORTHWHILE else Case.SMALL
    if winner.total_return <= 0:
        return Case.LOSING
    if not drift_separated and verdict.expected_range[0] <= MARKET_SHARPE:
        return Case.MAYBE_DRIFT
    return Case.EDGE
