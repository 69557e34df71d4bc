"""`complexity`: where more freedom stops paying, for a model or a rule."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from qoverfit._plain import plain
from qoverfit.engine.account import Account
from qoverfit.engine.rules import Strategy
from qoverfit.errors import InputError
from qoverfit.learning.findings import Findings
from qoverfit.study.analysis import analyze
from qoverfit.study.runs import StrategyLike, admit, resolve_strategy

if TYPE_CHECKING:
    from qoverfit.ledger import Ledger
    from qoverfit.report.model import Document
    from qoverfit.study.study import Study
    from qoverfit.validation.search_curve import SearchCurve


@dataclass(frozen=True, eq=False, repr=False)
class Complexity(Findings):
    """A model's `Findings`, or a rule's `search_curve` with the `study` that it is from."""

    search_curve: SearchCurve | None = None
    study: Study | None = None
    notes: Sequence[str] = ()

    def __repr__(self) -> str:
        return f"<{self.title}>"

    def __str__(self) -> str:
        from qoverfit.report.console import render

        return render(self._document())

    def report(self, *paths: str | PathLike[str]) -> None:
        """Write it, with its charts, to each .pdf or .html file."""
        from qoverfit.report import write

        write(self._document(), *paths)

    def to_dict(self) -> dict[str, Any]:
        search = {"search_curve": self.search_curve} if self.search_curve else {}
        return super().to_dict() | plain(search | {"notes": self.notes})

    def _document(self) -> Document:
        from qoverfit.report.sections.complexity import document

        return document(self)


def complexity(
    prices: Any,
    strategy: StrategyLike = "ridge",
    grid: Mapping[str, Any] | None = None,
    *,
    cv: str = "walk-forward",
    folds: int = 5,
    repeats: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    ledger: Ledger | None = None,
    note: str = "",
    reading: Mapping[str, Any] | None = None,
    **account: Any,
) -> Complexity:
    """Trace error against complexity for a model, or the winner against the search for a rule.

    Parameters
    ----------
    grid : a rule's grid; for a model, the values of the one parameter to trace.
    cv, folds : a model's purged split: "walk-forward", "k-fold" or "combinatorial".
    repeats : the refits behind a model's bias and variance; by default 16, or 8 where each value
        needs a fit of its own.
    ledger : a curve shows which values do best on these prices, so they are counted as tries.

    The rest are as for `analyze`.
    """
    rule = resolve_strategy(strategy)
    Account.of(account)  # refuses a misspelt keyword even where nothing is traded

    def search(values: Mapping[str, Any] | None) -> Study:
        recording: dict[str, Any] = {"ledger": ledger, "note": note, "reading": reading}
        return analyze(prices, rule, values, seed=seed, workers=workers, **recording, **account)

    if type(rule) is Strategy:
        if cv != "walk-forward" or folds != 5 or repeats is not None:
            raise InputError(f"cv, folds and repeats are for models, and {rule.name} is a rule.")
        study = search(grid)
        if study.search_curve is None:
            raise InputError(study.skipped["search_curve"])
        title = f"The search of {rule.name} on {', '.join(each.name for each in study.markets)}"
        return Complexity(
            title,
            subtitle=f"Chosen on the first {study.judging.split:.0%} of the bars",
            search_curve=study.search_curve,
            study=study,
            notes=study.notes,
        )

    from qoverfit.learning.survey import survey, traced_grid

    model: Any = rule
    admitted = admit(prices, ledger, **(reading or {}))
    market, *others = admitted.markets
    if others:
        raise InputError(
            f"A model is fitted to each of these {len(others) + 1} markets separately. "
            "Give one at a time, or pick one from a file with --symbol."
        )
    traced = traced_grid(model, market, grid)
    found = survey(
        model, market, traced, cv=cv, folds=folds, repeats=repeats, workers=workers, seed=seed
    )
    counted = None if ledger is None else search(traced)
    return Complexity(**vars(found), study=counted, notes=admitted.notes)


def complexity_example(name: str, workers: int | None = None) -> Complexity:
    """A classic result: "polynomial", "knn", "shrinkage", "ensembles" or "double-descent"."""
    from qoverfit.learning.examples import example

    return Complexity(**vars(example(name, workers)))
