"""A study's report: its sections in order, laid out once for every format."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from qoverfit.errors import InputError
from qoverfit.report import naming, spell
from qoverfit.report.checks import NO_TRADES
from qoverfit.report.layout import Layout, lay_out
from qoverfit.report.model import Document, Section, Table
from qoverfit.report.sections import (
    history,
    ledger,
    method,
    models,
    opening,
    procedures,
    search,
    statistics,
    stress,
    verdict,
    winner,
)

if TYPE_CHECKING:
    from qoverfit.study.study import Study

#: Each gives what it has to say, or raises `InputError` if the check that it names could not run.
_EVIDENCE: dict[str, Callable[[Study], Section | list[Section] | None]] = {
    "the test against luck": verdict.luck,
    "the winner's record": winner.performance,
    "the model's errors": lambda study: models.sections(study) if study.model else None,
    "the basket's symbols": winner.basket,
    "the search": search.grid,
    "the search curve": search.curve,
    "the split and folds": procedures.split_and_folds,
    "the walk-forward": procedures.walk_forward,
    "combinatorial paths and PBO": procedures.combinations,
    "performance through time": history.through_time,
    "the test of decay": history.decay,
    "stationarity and seasonality": history.seasons,
    "the stress tests": stress.stress,
    "the verdict's stability": verdict.stability,
    "the second opinion": verdict.second_opinion,
    "the mix of trials": verdict.mix,
    "the ledger": ledger.sections,
    "the other statistics": statistics.established,
    "the data": method.findings,
}

_LAID_OUT: WeakKeyDictionary[Study, Layout] = WeakKeyDictionary()


def layout_of(study: Study) -> Layout:
    if study not in _LAID_OUT:
        _LAID_OUT[study] = lay_out(document(study))
    return _LAID_OUT[study]


def document(study: Study) -> Document:
    sections = [opening.opening(study)]
    not_run: dict[str, list[str]] = {}
    for name, build in _EVIDENCE.items():
        try:
            built = build(study) or []
        except InputError as reason:
            why = str(reason) if study.winner is not None else NO_TRADES
            not_run.setdefault(why, []).append(name)
        else:
            sections += built if isinstance(built, list) else [built]
    if not_run:
        sections.append(_not_run(not_run))
    return Document(naming.title(study), naming.subtitle(study), [*sections, method.method(study)])


def _not_run(checks: dict[str, list[str]]) -> Section:
    rows = [[spell.capital(spell.listing(names)), why] for why, names in checks.items()]
    count = spell.count(sum(map(len, checks.values())), "check")
    return Section("What was skipped", f"{count} could not run", [Table(["Check", "Why"], rows)])
