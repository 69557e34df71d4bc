"""A search's two dealings with the ledger: `admit` before it, and `record` after it."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from qoverfit import __version__
from qoverfit._arrays import Floats
from qoverfit._plain import plain
from qoverfit.blocks import Chunks, TimingBasis
from qoverfit.ledger.book import Book, now
from qoverfit.ledger.datasets import Dataset, microseconds
from qoverfit.ledger.entries import Result, Rule, Run, digest
from qoverfit.ledger.history import History, recount
from qoverfit.ledger.seals import cut, holdout_state, spell_time
from qoverfit.ledger.store import Ledger, as_ledger
from qoverfit.market.market import Market
from qoverfit.performance import cash_per_bar
from qoverfit.study.source import Source
from qoverfit.validation.cells import Cells
from qoverfit.validation.verdict import Evidence, Verdict

if TYPE_CHECKING:
    from qoverfit.engine.rules import Strategy
    from qoverfit.validation.tries import Sketch, Try

_FROM_VERDICT = ("label", "expected_sharpe", "expected_range")
_LONGEST_LIST = 200


@dataclass(frozen=True)
class Admission:
    """The markets that a search may use. `end` is the first sealed time, if there is one."""

    ledger: Ledger | None
    markets: list[Market]
    notes: tuple[str, ...] = ()
    end: pd.Timestamp | None = None


def admit(ledger: Ledger | str | os.PathLike[str] | None, markets: Sequence[Market]) -> Admission:
    """Refuse a ledger that could not take the run, and stop the markets before any holdout."""
    if ledger is None:
        return Admission(None, list(markets))
    ledger = as_ledger(ledger)
    ledger.check()
    with ledger.reading() as book:
        seals = book.seals([Dataset.of(market) for market in markets] or None)
    if not seals:
        return Admission(ledger, list(markets))
    seal = min(seals, key=lambda each: each.start)
    start = spell_time(seal.start)
    if not markets:
        note = (
            f"The ledger has a holdout on {seal.dataset.name} from {start}. Without prices it "
            "cannot tell whether these results are from that market, so none were left out."
        )
        return Admission(ledger, [], (note,))
    # A basket stops as one, or the other members would show what the sealed one did.
    kept = [cut(market, seal) for market in markets]
    hidden = max(
        len(full.frame) - len(part.frame) for full, part in zip(markets, kept, strict=True)
    )
    notes = (
        (f"The {hidden:,} bars from {start} on are sealed, and were left out.",) if hidden else ()
    )
    return Admission(ledger, kept, notes, seal.start)


def record(
    admission: Admission,
    *,
    kind: str,
    source: Source,
    chunks: Chunks,
    winner: int | None,
    evidence: Evidence,
    settings: Mapping[str, Any],
    strategy: Strategy | None = None,
    unseen: pd.Series | None = None,
    decide: Callable[[float], Verdict] | None = None,
    note: str = "",
    trades_known: bool = True,
) -> History:
    """Add a finished search to the ledger, and set it against the tries before it.

    Parameters
    ----------
    unseen : the walk-forward's out-of-sample returns, by which runs are compared later.
    decide : gives the verdict for the corrected p-value, so that its label can be kept.
    """
    from qoverfit.validation import tries

    ledger = admission.ledger
    if ledger is None:
        raise ValueError("only a search that was admitted to a ledger can be recorded")
    index = _dated(source.index)
    datasets = [Dataset.of(market) for market in admission.markets]
    datasets = datasets or [Dataset.unpriced(source.name, index)]
    timing = _timing_returns(source, chunks.bars_per_year)
    sketch, z = tries.sketch_search(chunks, winner, microseconds(index), timing, trades_known)
    cells = vars(sketch).copy() if sketch else {}
    rule = Rule.of(strategy.source, strategy.origin) if strategy else None
    found = _own_result(source, winner, evidence, z)
    spans = sorted((each.first, each.last, each.bars) for each in datasets)
    shape = cells["sample"].values if sketch else found.sharpe
    key = digest(kind, rule and rule.hash, settings, spans, shape)
    if unseen is None and len(source.table) == 1:  # nothing is chosen, so every bar is unseen
        unseen = pd.Series(source.returns(0), source.index)
    if walked := out_of_sample(unseen, chunks.bars_per_year, settings):
        cells["unseen"] = walked

    with ledger.reading() if ledger.replaying else ledger.writing() as book:
        earlier = book.runs(datasets)
        twin = next((run for run in earlier if run.key == key), None)
        if twin:
            novelty, allowance = 0.0, twin.result.allowance
        else:
            placed = tries.place(sketch, z, evidence.p_value, _tries(book, earlier))
            novelty, allowance = placed.novelty, placed.allowance
        ideas = novelty + sum(run.result.novelty for run in earlier)
        selected = tries.after_selection(z, evidence.p_value, allowance)
        p_value = tries.spend(selected, ideas)
        result = replace(found, p_value=plain(p_value), novelty=novelty, allowance=allowance)
        if decide:
            verdict = decide(p_value)
            forecast = {name: plain(getattr(verdict, name)) for name in _FROM_VERDICT}
            result = replace(result, **forecast)
        run = Run(
            *(book.next_run, now(), __version__, kind, source.name, str(note), key),
            repeats=twin.number if twin else None,
            rule=rule,
            settings=_abridged(plain(settings)),
            result=result,
            datasets=tuple(datasets),
        )
        if not ledger.replaying:
            book.add_run(run, {} if twin else cells)
        holdout = holdout_state(book, datasets)
    replayed = ledger.replaying and ledger.run(ledger.replaying)
    return recount(ledger.path.name, [*earlier, run], selected, holdout, replayed or None)


def out_of_sample(
    unseen: pd.Series | None, bars_per_year: float, settings: Mapping[str, Any]
) -> Cells | None:
    """What a comparison needs of a walk-forward's returns."""
    from qoverfit.validation.paired import moments

    if unseen is None:
        return None
    cash = cash_per_bar(settings.get("trading", {}).get("cash_rate", 0.0), bars_per_year)
    return moments(microseconds(_dated(unseen.index)), unseen.to_numpy() - cash, bars_per_year)


def _own_result(source: Source, winner: int | None, evidence: Evidence, z: float) -> Result:
    return Result(
        trials=len(source.table),
        years=evidence.years,
        best=None if winner is None else plain(source.settings(winner)),
        sharpe=plain(evidence.winner.sharpe if evidence.winner else math.nan),
        alone=plain(evidence.p_value),
        z=plain(z),
    )


def _abridged(value: Any) -> Any:
    """Settings in which a very long axis of a grid is described, not listed."""
    if isinstance(value, dict):
        return {name: _abridged(each) for name, each in value.items()}
    if isinstance(value, list) and len(value) > _LONGEST_LIST:
        return {"first": value[0], "last": value[-1], "count": len(value), "hash": digest(value)}
    return value


def _tries(book: Book, runs: Sequence[Run]) -> list[Try]:
    from qoverfit.validation.tries import Sketch, Try

    def sketch(run: Run) -> Sketch | None:
        sample, extremes = book.sketch(run, "sample"), book.sketch(run, "extremes")
        return Sketch(sample, extremes) if sample and extremes else None

    distinct = [run for run in runs if not run.repeats]
    return [Try(sketch(run), run.result.novelty, run.result.allowance) for run in distinct]


def _timing_returns(source: Source, bars_per_year: float) -> Callable[[int], Floats]:
    """A trial's returns less the market's part, weighted as in the verdict's test."""
    if source.benchmark is None:
        return source.returns
    basis = TimingBasis(source.benchmark, bars_per_year)
    scatter = float(basis.shock @ basis.shock) or 1.0

    def timing(trial: int) -> Floats:
        weighted = basis.weight * source.returns(trial)
        return weighted - weighted @ basis.shock / scatter * basis.shock

    return timing


def _dated(index: pd.Index) -> pd.DatetimeIndex:
    """Rows without dates are taken for hours, which is enough to line them up with each other."""
    if isinstance(index, pd.DatetimeIndex):
        return index
    return pd.to_datetime(index.to_numpy(np.int64), unit="h")
