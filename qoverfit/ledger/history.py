"""The tries on one market up to some run, counted and put into words."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from qoverfit.ledger.entries import Run
from qoverfit.ledger.seals import HoldoutState


@dataclass(frozen=True)
class History:
    """A run, set against the tries on the same data that the ledger held when it was made.

    Attributes
    ----------
    run, repeats : its number, and that of an identical run before it, if there was one.
    alone : its own p-value.
    after_selection : that, with the allowance of any earlier winner that it builds on.
    p_value : that, counting every try.
    tries, trials : the different runs so far, this one included, and the trials in them.
    ideas : how many unrelated ideas those tries amount to.
    """

    ledger: str
    run: int
    repeats: int | None
    alone: float
    after_selection: float
    p_value: float
    tries: int
    trials: int
    ideas: float
    holdout: HoldoutState | None
    sentences: tuple[str, ...]
    runs: tuple[Run, ...] = field(repr=False)


def recount(
    ledger: str,
    runs: Sequence[Run],
    after_selection: float,
    holdout: HoldoutState | None,
    replayed: Run | None,
) -> History:
    """The history of the last of `runs`, which may set out to redo the run `replayed`."""
    run = runs[-1]
    tries, trials, ideas = count_tries(runs)
    alone, p_value = (math.nan if p is None else p for p in (run.result.alone, run.result.p_value))

    opening = f"Run {run.number} in {ledger}"
    if run.repeats:
        opening += f" repeats run {run.repeats}, which costs nothing."
    else:
        opening += f" is {'the first try' if tries == 1 else f'try {tries}'} on this data."
    sentences = [opening]
    if tries > 1:
        text = f"The {tries} tries ({trials:,} trials) count as {ideas:.1f} unrelated ideas"
        if p_value > alone:
            text += (
                f", which takes p from {spell_p(alone)} for this run alone to {spell_p(p_value)}"
            )
        sentences.append(f"{text}.")
    if after_selection > 1.25 * alone:
        sentences.append(
            "It builds on an earlier search's winner, so it answers for that search too."
        )
    if not run.datasets[0].priced:
        sentences.append("Results without prices are counted together when their dates overlap.")
    if holdout:
        sentences.append(str(holdout))
    if replayed and replayed.key != run.key:
        sentences.append(
            f"This is not what run {replayed.number} was: its data, rule or options differ. "
            "It was not recorded."
        )
    counts = (tries, trials, ideas, holdout, tuple(sentences), tuple(runs))
    return History(ledger, run.number, run.repeats, alone, after_selection, p_value, *counts)


def count_tries(runs: Sequence[Run]) -> tuple[int, int, float]:
    """The different runs among `runs`, their trials, and the unrelated ideas they amount to."""
    results = [run.result for run in runs if not run.repeats]
    ideas = max(1.0, sum(result.novelty for result in results))
    return len(results), sum(result.trials for result in results), ideas


def race(runs: Sequence[Run]) -> pd.DataFrame:
    """Each testable try's best score, the best so far, and what luck alone would make of that.

    The score is an annual Sharpe ratio from timing, before costs. Luck's best is below `luck` half
    of the time, and below `luck_high` 19 times in 20.
    """
    from qoverfit.validation.tries import luck_ceiling

    tested = [run for run in runs if not run.repeats and run.result.z is not None]
    table = pd.DataFrame(
        {"run": [run.number for run in tested], "name": [run.name for run in tested]},
        index=pd.RangeIndex(1, len(tested) + 1, name="try"),
    )
    if not tested:
        return table.assign(score=np.nan, best=np.nan, luck=np.nan, luck_high=np.nan)
    z, allowance, novelty, years = (
        np.array([getattr(run.result, name) for run in tested])
        for name in ("z", "allowance", "novelty", "years")
    )
    novelty[0] = 1.0
    return table.assign(
        score=z / np.sqrt(years),
        best=np.maximum.accumulate(z / np.sqrt(years)),
        luck=luck_ceiling(allowance, novelty, years, 0.5),
        luck_high=luck_ceiling(allowance, novelty, years, 0.95),
    )


def spell_p(p_value: float) -> str:
    return "under 0.001" if p_value < 0.001 else f"{p_value:.{3 if p_value < 0.1 else 2}f}"
