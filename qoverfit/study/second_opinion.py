"""The whole search and verdict, run again on copies of the prices that hold nothing to find."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from qoverfit._arrays import Ints
from qoverfit.engine.pool import Pool
from qoverfit.engine.simulation import Simulation
from qoverfit.market.market import Market
from qoverfit.market.resampled import permuted, sign_flipped
from qoverfit.study.analysis import rerun
from qoverfit.study.checks import needed
from qoverfit.study.study import Study
from qoverfit.validation.inputs import whole
from qoverfit.validation.verdict.decision import LEVEL


@dataclass(frozen=True)
class Reruns:
    """What the search found on one kind of copy.

    Attributes
    ----------
    p_value : the share of searches, the real one counted, whose evidence of timing was at least
        as strong as the real one's. It is NaN, with the `reason`, if the real one had none.
    significant, called_edge : the shares of copies on which the verdict was fooled into a p-value
        of 0.05 or less, and into the label "edge".
    median_sharpe : the typical backtest Sharpe ratio of a copy's winner: luck and drift alone.
    table : a row for each copy, with its `label`, `p_value`, `statistic` and winner's `sharpe`.
    """

    p_value: float
    significant: float
    called_edge: float
    median_sharpe: float
    reason: str | None
    table: pd.DataFrame = field(repr=False)


@dataclass(frozen=True)
class SecondOpinion:
    """Re-runs on so many `copies` of each kind. They allow for this search, not for earlier ones.

    Trust `sign_flipped` first. `permuted` copies also lose the market's calm and wild spells, so a
    small p-value there need not mean skill in calling direction.
    """

    copies: int
    sign_flipped: Reruns
    permuted: Reruns


def second_opinion(study: Study, copies: int = 199) -> SecondOpinion:
    """Repeat a study's search `copies` times on each kind of copy, drawn from the study's seed."""
    copies = whole(copies, "copies")
    search = needed(study.search, "A second opinion needs the rule and its prices, to run again.")
    simulation, judging = search.simulation, study.judging
    # Copies run in turn, each on every worker, so that memory stays that of one search.
    in_turn = Pool(replace(simulation, workers=1))

    def reruns(resample: Callable[..., list[Market]], label: str) -> Reruns:
        def outcome(_: Simulation, number: Ints) -> tuple[str, float, float, float]:
            random = np.random.default_rng([judging.seed, 1 + number[0]])
            markets = resample(simulation.markets, random, min(simulation.starts))
            copy = rerun(simulation, judging, markets)
            verdict = copy.verdict
            return verdict.label, verdict.p_value, copy.evidence.statistic, verdict.backtest_sharpe

        rows = in_turn.map(outcome, list(np.arange(copies)[:, None]), label)
        table = pd.DataFrame(rows, columns=["label", "p_value", "statistic", "sharpe"])
        return _summarise(table, study.evidence.statistic)

    return SecondOpinion(copies, reruns(sign_flipped, "Flipping"), reruns(permuted, "Shuffling"))


def _summarise(table: pd.DataFrame, statistic: float) -> Reruns:
    untested = math.isnan(statistic)
    reached = int((table["statistic"] >= statistic).sum())
    return Reruns(
        p_value=math.nan if untested else (1 + reached) / (1 + len(table)),
        significant=float((table["p_value"] <= LEVEL).mean()),
        called_edge=float((table["label"] == "edge").mean()),
        median_sharpe=float(table["sharpe"].dropna().median()),
        reason="no trial traded enough on the real prices to be tested" if untested else None,
        table=table,
    )
