"""The tries on one market up to some run, counted and put into words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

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
    p_values: tuple[float, float, float],
    holdout: HoldoutState | None,
) -> History:
    """The history of the last of `runs`, whose three `p_values` are in the order of `History`."""
    run = runs[-1]
    tries, trials, ideas = count_tries(runs)
    alone, after_selection, p_value = p_values
    own, counted = run.result.alone, run.result.p_value

    sentences = []
    if run.repeats:
        sentences.append(f"Run {run.number} in {ledger} repeats run {run.repeats}, at no cost.")
    elif tries == 1:
        sentences.append(f"Run {run.number} in {ledger} is the first try on this data.")
    if tries > 1:
        opening = "The" if run.repeats else f"With run {run.number} in {ledger}, the"
        text = f"{opening} {tries} tries on this data ({trials:,} trials) {spell_ideas(ideas)}"
        if own is not None and counted is not None and spell_p(own) != spell_p(counted):
            text += f", which takes p from {spell_p(own)} for this run alone to {spell_p(counted)}"
        sentences.append(f"{text}.")
    if after_selection > 1.25 * alone:
        sentences.append(
            "Its best trial is much like one that stood out in an earlier search, so it answers "
            "for that search too."
        )
    if tries > 1 and not all(each.priced for each in runs):
        sentences.append("Results without prices count with any data of the same dates.")
    if holdout and (holdout.looks or holdout.seen_by):
        sentences.append(str(holdout))
    counts = (tries, trials, ideas, holdout, tuple(sentences), tuple(runs))
    return History(ledger, run.number, run.repeats, alone, after_selection, p_value, *counts)


def count_tries(runs: Sequence[Run]) -> tuple[int, int, float]:
    """The different runs among `runs`, their trials, and the unrelated ideas they amount to."""
    results = [run.result for run in runs if not run.repeats]
    ideas = max(1.0, sum(result.novelty for result in results))
    return len(results), sum(result.trials for result in results), ideas


def spell_ideas(ideas: float) -> str:
    return "count as one idea" if ideas < 1.05 else f"count as {ideas:.1f} unrelated ideas"


def spell_p(p_value: float) -> str:
    return "under 0.001" if p_value < 0.001 else f"{p_value:.{3 if p_value < 0.1 else 2}f}"
