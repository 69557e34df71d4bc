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
#: On a short history even an unlikely edge has a high forecast, so it must also be this likely.
_LIKELY = 0.5


def decide(
    evidence: Evidence,
    *,
    p_value: float | None = None,
    trials: int | None = None,
    drift_separated: bool = True,
    beyond_drift: bool = False,
    survives_cleaning: bool = True,
) -> Verdict:
    """Label the evidence and put it into words.

    Parameters
    ----------
    p_value : one that allows for earlier searches too, in place of the evidence's own.
    trials : the number tried in all, when only some were weighed. The unseen ones are taken to be
        further searches like this one, independent of it.
    drift_separated : False when the market's own returns were not known.
    beyond_drift : True when the result is more than a rising market could explain. It is read only
        if the drift was not separated.
    survives_cleaning : False when the edge vanishes once bad ticks and splits are taken out.
    """
    if trials is not None and trials < 1:
        raise InputError(f"trials must be at least 1, got {trials}.")
    unseen = max((trials or 0) / max(evidence.trials, 1), 1.0)
    alone = evidence.p_value
    history = alone if p_value is None else max(alone, p_value)
    searches = unseen * _searches(alone, history)
    verdict = Verdict(years=evidence.years, drift_separated=drift_separated, decay=evidence.decay)
    verdict = _figures(verdict, evidence, luck.in_any(history, unseen), searches)
    case = _case(verdict, evidence, searches, beyond_drift, survives_cleaning)
    return replace(
        verdict,
        label=case.label,
        sentence=wording.sentence(case, verdict, evidence),
        reasons=wording.reasons(case, verdict, evidence, trials),
        next_step=wording.NEXT_STEPS[case],
    )


def _detectable_z(evidence: Evidence, searches: float) -> list[float]:
    """The least expected z that would be found as often as not, and four times in five."""
    level = luck.in_any(LEVEL, 1 / searches)
    pooled, lone = luck.critical_values(level, evidence.null, evidence.eligible)
    return power.detectable_z(pooled, lone, evidence.reach)


def _searches(alone: float, history: float) -> float:
    """How many independent searches turn the p-value `alone` into `history`."""
    if not 0 < alone < history:
        return 1.0
    return max(math.log1p(-min(history, 0.999)) / math.log1p(-alone), 1.0)


def _figures(verdict: Verdict, evidence: Evidence, p_value: float, searches: float) -> Verdict:
    """The verdict's numbers, when `searches` like this one were made in all."""
    winner, stories, years = evidence.winner, evidence.stories, evidence.years
    if winner is None:
        return verdict
    timing = winner.timing_sharpe if math.isfinite(winner.z) else 0.0
    verdict = replace(verdict, backtest_sharpe=winner.sharpe, drift=winner.sharpe - timing)
    if stories is None:
        return verdict
    _, z = _detectable_z(evidence, searches)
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
    if not math.isfinite(winner.z + winner.cost_drag + winner.carry):
        return verdict
    expected, interval = forecast(stories, winner, years, searches)
    with_drift = winner.passive_sharpe + expected * winner.risk_ratio
    return replace(
        verdict,
        expected_sharpe=expected,
        expected_range=interval,
        selection=timing - expected,
        # A winner that happened to miss the market's largest moves will meet them in time.
        expected_with_drift=with_drift / max(winner.risk_ratio, 1.0),
    )


def _case(
    verdict: Verdict, evidence: Evidence, searches: float, beyond_drift: bool, clean: bool
) -> Case:
    winner, stories = evidence.winner, evidence.stories
    if winner is None:
        return Case.NO_TRADES
    if stories is None:
        return Case.FEW_TRADES
    if verdict.p_value > LEVEL:
        if winner.trades < luck.MIN_TRADES:
            return Case.FEW_TRADES
        usually_found, _ = _detectable_z(evidence, searches)
        if usually_found > OBVIOUS * math.sqrt(evidence.years):
            return Case.SHORT_HISTORY
        mostly_passive = winner.total_return > 0 and 0 < winner.sharpe < 2 * winner.passive_sharpe
        return Case.DRIFT if verdict.drift_separated and mostly_passive else Case.LUCK
    if not (verdict.drift_separated or beyond_drift):
        return Case.MAYBE_DRIFT
    if evidence.decay.flagged:
        return Case.DECAYED
    if not clean:
        return Case.BAD_DATA
    if winner.trades < luck.MIN_TRADES or math.isnan(verdict.expected_sharpe):
        return Case.THIN_WINNER
    if verdict.expected_sharpe <= WORTHWHILE:
        before_costs = verdict.expected_sharpe + winner.cost_drag
        return Case.COSTLY if before_costs > WORTHWHILE else Case.SMALL
    if stories.chance_live(searches) <= _LIKELY:
        return Case.NARROW
    if winner.total_return <= 0:
        return Case.LOSING
    return Case.EDGE
