"""Two or more versions, set side by side on the bars that none of their choices had seen."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any

import pandas as pd

from qoverfit._plain import plain
from qoverfit.errors import InputError
from qoverfit.ledger.store import Ledger, as_ledger
from qoverfit.market.prices import read_markets
from qoverfit.study.analysis import analyze
from qoverfit.study.recording import out_of_sample
from qoverfit.study.runs import resolve_strategy
from qoverfit.study.study import Study
from qoverfit.validation.cells import Cells
from qoverfit.validation.paired import compare_sharpes

if TYPE_CHECKING:
    from qoverfit.report.model import Document

_MOST_VERSIONS = 200


@dataclass(frozen=True, eq=False)
class Comparison:
    """Versions by their walk-forward Sharpe ratios, over the `years` that they share.

    Attributes
    ----------
    best, tied : the highest scorer, and all that cannot be told from it, itself included.
    table : a row per version, best first. `difference` is from the best, and `low` to `high` its
        95% interval; `p_value` is the Model Confidence Set's; `more_years` is the further data
        that would show a true difference of that size four times in five; `label` is its verdict.
    gains : each version's summed out-of-sample returns through time.
    """

    best: str
    tied: tuple[str, ...]
    years: float
    table: pd.DataFrame
    notes: tuple[str, ...]
    gains: pd.DataFrame = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The comparison as strict JSON."""
        return dict(plain(self))

    def report(self, *paths: str | os.PathLike[str]) -> None:
        """Write it to each .pdf or .html file."""
        from qoverfit.report import write

        write(self._document(), *paths)

    def __str__(self) -> str:
        from qoverfit.report.console import render

        return render(self._document())

    def _document(self) -> Document:
        from qoverfit.report.sections.comparison import document

        return document(self)


@dataclass(frozen=True)
class _Version:
    name: str
    unseen: Cells | None
    trials: int
    label: str | None
    run: int | None
    markets: Sequence[str]
    trading: Mapping[str, Any] | None
    notes: Sequence[str] = ()


def compare(
    prices: Any,
    versions: Sequence[Any] | Mapping[str, Any] | None = None,
    *,
    ledger: Ledger | None = None,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """Find out whether one version is really better than the others.

    Parameters
    ----------
    prices : as for `analyze`. Studies and recorded runs need none: `compare([one, other])`.
    versions : a list, or a dict by name, of strategies, `(strategy, grid)` pairs, Studies, or the
        numbers of runs in `ledger`.
    ledger : also counts each strategy analysed here as a try.
    **options : passed to `analyze` for each strategy.
    """
    if versions is None:
        prices, versions = None, prices
    if not isinstance(versions, list | tuple | Mapping) or not 2 <= len(versions) <= _MOST_VERSIONS:
        raise InputError(
            f"Give a list of 2 to {_MOST_VERSIONS} strategies, Studies or run numbers, as in "
            "qo.compare(prices, ['dip', 'sma_cross'])."
        )
    ledger = None if ledger is None else as_ledger(ledger)
    given = versions.values() if isinstance(versions, Mapping) else versions
    # Everything that can be refused cheaply is, before the first search.
    ready = [_prepare(version, ledger) for version in given]
    searches = any(isinstance(version, tuple) for version in ready)
    if searches and prices is None:
        raise InputError("Comparing strategies needs prices: qo.compare(prices, [one, other]).")
    if not searches and (unused := [name for name, value in options.items() if value != ""]):
        raise InputError(f"{unused[0]} applies to strategies, but these versions were already run.")
    markets = read_markets(prices) if searches else []
    found = [
        _studied(analyze(markets, *version, ledger=ledger, seed=seed, **options))
        if isinstance(version, tuple)
        else version
        for version in ready
    ]
    names = versions if isinstance(versions, Mapping) else [version.name for version in found]
    return _compare(dict(zip(_distinct(list(map(str, names))), found, strict=True)), seed)


def _prepare(version: Any, ledger: Ledger | None) -> _Version | tuple[Any, ...]:
    """A version that has been run, or else the strategy and grid to analyse."""
    if isinstance(version, Study):
        return _studied(version)
    if not isinstance(version, Integral):
        strategy, *grid = version if isinstance(version, tuple) else (version,)
        return (resolve_strategy(strategy), *grid)
    if ledger is None:
        raise InputError(f"Run {version} needs its ledger: pass ledger=qo.Ledger(path).")
    run = ledger.run(int(version))
    with ledger.reading() as book:
        unseen = book.sketches(run).get("unseen")
    name = f"{run.name} (run {run.number})"
    terms = [each.name for each in run.datasets if each.priced], run.settings.get("trading")
    return _Version(name, unseen, run.result.trials, run.result.label, run.number, *terms)


def _studied(study: Study) -> _Version:
    history, unseen = study.history, out_of_sample(study.source, study.unseen, study.options)
    notes = [str(history.holdout)] if history and history.holdout else []
    run = history.run if history else None
    terms = [market.name for market in study.markets], study.options.get("trading")
    return _Version(study.name, unseen, len(study.table), study.verdict.label, run, *terms, notes)


def _distinct(names: list[str]) -> list[str]:
    counts = Counter(names)
    return [f"{name} #{at}" if counts[name] > 1 else name for at, name in enumerate(names, 1)]


def _compare(versions: dict[str, _Version], seed: int) -> Comparison:
    records = {}
    for name, version in versions.items():
        if version.unseen is None:
            raise InputError(f"{name} has no walk-forward to compare. Analyze it, or leave it out.")
        records[name] = version.unseen
    paired = compare_sharpes(records, seed)
    ranked = [versions[name] for name in paired.table.index]
    table = paired.table.assign(
        trials=[version.trials for version in ranked],
        label=[version.label for version in ranked],
        run=pd.array([version.run for version in ranked], dtype="Int64"),
    )
    tied = tuple(table.index[table["tied"]])
    return Comparison(table.index[0], tied, paired.years, table, _caveats(versions), paired.gains)


def _caveats(versions: dict[str, _Version]) -> tuple[str, ...]:
    found = versions.values()
    notes = list(dict.fromkeys(note for version in found for note in version.notes))
    if len(data := sorted({" + ".join(sorted(each.markets)) for each in found} - {""})) > 1:
        notes.append(f"The versions were not run on the same prices: {', '.join(data)}.")
    terms = [version.trading for version in found if version.trading]
    if unequal := [
        name for each in terms for name in each if each[name] != terms[0].get(name, each[name])
    ]:
        notes.append(f"The versions differ in {unequal[0]}, which is part of any gap between them.")
    if fixed := [name for name, version in versions.items() if version.trials == 1]:
        notes.append(
            f"Only one trial was run for {', '.join(fixed)}. If its parameters came from a search "
            "of these bars, they are not out of sample, and its score is flattered."
        )
    if any(version.run is None for version in found):
        notes.append("No ledger was counted, so the verdicts do not allow for other tries.")
    return tuple(notes)
