"""A search's two dealings with the ledger: `admit` before it, and `record` after it."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from qoverfit import __version__
from qoverfit._plain import plain
from qoverfit.blocks import Chunks
from qoverfit.errors import InputError
from qoverfit.ledger.book import Book, now
from qoverfit.ledger.datasets import MICROSECOND, Dataset, microseconds
from qoverfit.ledger.entries import Result, Rule, Run, digest
from qoverfit.ledger.history import History, recount
from qoverfit.ledger.parameters import stored
from qoverfit.ledger.seals import before, cut, holdout_state, spell_time
from qoverfit.ledger.store import Ledger, as_ledger
from qoverfit.market.market import Market
from qoverfit.performance import cash_per_bar
from qoverfit.study.source import Source
from qoverfit.validation import tries
from qoverfit.validation.cells import Cells, moments
from qoverfit.validation.sketch import Sketch, sketch_search
from qoverfit.validation.verdict import Evidence, Verdict

if TYPE_CHECKING:
    from qoverfit.engine.rules import Strategy

_FROM_VERDICT = ("p_value", "label", "expected_sharpe", "expected_range")
_JUDGING = ("objective", "min_trades", "split", "folds", "seed")
_LONGEST_LIST = 200


@dataclass(frozen=True)
class Admission:
    """The markets that a search may use. `end` is the first time that it may not, if any."""

    ledger: Ledger
    markets: list[Market]
    notes: tuple[str, ...] = ()
    end: pd.Timestamp | None = None


def admit(ledger: Ledger | str | os.PathLike[str], markets: Sequence[Market]) -> Admission:
    """Refuse a ledger that could not take the run, and stop the markets before any holdout."""
    ledger, end = as_ledger(ledger), None
    ledger.check()
    with ledger.reading() as book:
        seals = book.seals([Dataset.of(market) for market in markets] or None)
    kept, notes = list(markets), []
    if seals:
        seal = min(seals, key=lambda each: each.start)
        # A basket stops as one, or the other members would show what the sealed one did.
        kept, end = [cut(market, seal) for market in markets], seal.start
        if not markets:
            notes.append(
                f"Any results from {spell_time(end)} on were left out, in case they are from the "
                f"holdout on {seal.dataset.name}. If they are from another market, give its prices."
            )
        elif _bars(kept) < _bars(markets):
            notes.append(f"The bars from {spell_time(end)} on are sealed, and were left out.")
    if ledger.replaying:  # the files may have grown since
        after = ledger.replaying.last + MICROSECOND
        kept, end = [before(market, after) or market for market in kept], min(end or after, after)
    return Admission(ledger, kept, tuple(notes), end)


def record(
    admission: Admission,
    *,
    kind: str,
    source: Source,
    chunks: Chunks,
    winner: int | None,
    evidence: Evidence,
    settings: Mapping[str, Any],
    strategy: Strategy | None,
    unseen: pd.Series | None,
    decide: Callable[[float], Verdict],
    note: str,
    trades_known: bool,
) -> History:
    """Add a finished search to the ledger, and set it against the tries before it.

    Parameters
    ----------
    unseen : the walk-forward's out-of-sample returns, by which runs are compared later.
    decide : gives the verdict for a p-value, so that its label can be kept.
    """
    ledger, index, alone = admission.ledger, _dated(source.index), evidence.p_value
    datasets = [Dataset.of(market) for market in admission.markets]
    datasets = datasets or [Dataset.unpriced(source.name, index)]
    rule = Rule.of(strategy.source, strategy.origin, ledger.path.parent) if strategy else None
    settings = _abridged(plain(settings))
    key = _identity(kind, rule, settings["judging"], datasets, source)
    if ledger.replaying and ledger.replaying.key != key:
        raise _not_a_replay(ledger.replaying)
    sketch, z, luck = sketch_search(
        chunks, winner, microseconds(index), source.timing, trades_known
    )
    cells = vars(sketch).copy() if sketch else {}
    if walked := out_of_sample(source, unseen, settings):
        cells["unseen"] = walked

    best = None
    if winner is not None:
        best = {str(name): stored(value) for name, value in source.settings(winner).items()}

    with ledger.reading() if ledger.replaying else ledger.writing() as book:
        earlier = book.runs(datasets)
        twin = next((run for run in earlier if run.key == key), None)
        if twin:
            novelty, allowance = 0.0, twin.result.allowance
        else:
            novelty, allowance = tries.place(sketch, z, alone, _tries(book, earlier))
        selected = tries.after_selection(z, alone, allowance)
        p_value = tries.spend(selected, novelty + sum(run.result.novelty for run in earlier))
        verdict = decide(p_value)
        result = Result(
            trials=settings.get("trials") or len(source.table),
            years=evidence.years,
            best=best,
            sharpe=plain(evidence.winner.sharpe if evidence.winner else math.nan),
            alone=plain(decide(alone).p_value),
            z=plain(z),
            luck=luck,
            novelty=novelty,
            allowance=allowance,
            **{name: plain(getattr(verdict, name)) for name in _FROM_VERDICT},
        )
        header = (book.next_run, now(), __version__, kind, source.name, str(note), key)
        run = Run(*header, twin.number if twin else None, rule, settings, result, tuple(datasets))
        if not ledger.replaying:
            book.add_run(run, {} if twin else cells)
        holdout = holdout_state(book, datasets)
    return recount(ledger.path.name, [*earlier, run], (alone, selected, p_value), holdout)


def out_of_sample(
    source: Source, unseen: pd.Series | None, settings: Mapping[str, Any]
) -> Cells | None:
    """What a comparison needs of a walk-forward's returns."""
    if unseen is None:
        if len(source.table) > 1:
            return None
        unseen = pd.Series(source.returns(0), source.index)  # nothing is chosen, so all is unseen
    per_year = source.chunks.bars_per_year
    cash = cash_per_bar(settings.get("trading", settings).get("cash_rate", 0.0), per_year)
    return moments(microseconds(_dated(unseen.index)), unseen.to_numpy() - cash, per_year)


def _identity(
    kind: str,
    rule: Rule | None,
    judging: Mapping[str, Any],
    datasets: Sequence[Dataset],
    source: Source,
) -> str:
    """What identical runs share, whatever file the prices came from.

    The outcome stands for the grid and the costs, and for what a rule's text does not show: its
    helpers and globals. An option that a later release adds therefore leaves the key as it was.
    """
    spans = sorted((each.first, each.last, each.bars) for each in datasets)
    sharpes, market = source.table["sharpe"], 0.0 if source.moves is None else source.moves.sum()
    sums = f"{sharpes.sum():.6g} {(sharpes**2).sum():.6g} {market:.6g}"
    outcome = (len(sharpes), source.table["trades"].sum(), sums)
    return digest(kind, rule and rule.hash, [judging[name] for name in _JUDGING], spans, outcome)


def _not_a_replay(run: Run) -> InputError:
    """A changed run that was shown but not recorded would be a try that nothing counts."""
    version = f" (it was made by qoverfit {run.version})" * (run.version != __version__)
    return InputError(
        f"This does not reproduce run {run.number}: its data, rule or options differ{version}. "
        f"`qoverfit ledger show {run.number}` lists them. To run this as a new try, leave out "
        "--as-of."
    )


def _abridged(value: Any) -> Any:
    """Settings in which a very long axis of a grid is described, not listed."""
    if isinstance(value, dict):
        return {name: _abridged(each) for name, each in value.items()}
    if isinstance(value, list) and len(value) > _LONGEST_LIST:
        return {"first": value[0], "last": value[-1], "count": len(value), "hash": digest(value)}
    return value


def _tries(book: Book, runs: Sequence[Run]) -> list[tries.Try]:
    found = []
    for run in runs:
        if not run.repeats and run.result.z is not None:
            kept = book.sketches(run)
            with book.decoding():
                sketch = Sketch(*(kept[part.name] for part in fields(Sketch)))
            found.append(tries.Try(sketch, run.result.z, run.result.allowance))
    return found


def _bars(markets: Sequence[Market]) -> int:
    return sum(len(market.frame) for market in markets)


def _dated(index: pd.Index) -> pd.DatetimeIndex:
    """Rows without dates are taken for hours, which is enough to line them up with each other."""
    if isinstance(index, pd.DatetimeIndex):
        return index
    return pd.to_datetime(index.to_numpy(np.int64), unit="h")
