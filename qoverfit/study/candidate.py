"""A recorded run's winner, brought back and traded over later bars."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from qoverfit.blocks import even_edges
from qoverfit.engine.account import Account
from qoverfit.engine.grid import single_trial
from qoverfit.engine.rules import Strategy
from qoverfit.engine.search import Sweep
from qoverfit.engine.simulation import Simulation
from qoverfit.errors import InputError
from qoverfit.ledger.datasets import Dataset
from qoverfit.ledger.entries import Run, digest
from qoverfit.ledger.parameters import restored
from qoverfit.ledger.seals import bars_before, spell_time
from qoverfit.market.market import Market
from qoverfit.study import runs

_FEWEST_BARS = 10


def revive(run: Run, given: runs.StrategyLike | None, folder: Path) -> tuple[Strategy, list[str]]:
    """The rule of a run whose ledger is in `folder`, with notes on where it came from.

    A file named by the ledger is executed only if it is, byte for byte, the one that was run.
    """
    if run.rule is None or run.result.best is None:
        lack = "was an audit of another tool's results" if run.rule is None else "had no winner"
        raise InputError(f"Run {run.number} {lack}, so there is nothing to trade. Name another.")
    file, intact, notes = run.rule.file(folder), run.rule.is_intact(folder), []
    way_out = "Give the rule as it was then, with strategy= (--strategy FILE.py)."
    if given is not None:
        if not intact:
            notes.append(f"{file} has changed since: only the rule's own function was checked.")
    elif run.rule.origin is None:
        raise InputError(f"Run {run.number}'s rule was defined in a script. {way_out}")
    elif not intact:
        raise InputError(f"{file} has changed or gone since run {run.number}. {way_out}")
    elif file:
        notes.append(f"The rule was loaded from {file}, which is as run {run.number} found it.")
        given = str(folder / run.rule.origin)
    strategy = runs.resolve_strategy(given or run.rule.origin)
    if digest(strategy.source) != run.rule.hash:
        raise InputError(
            f"The rule {strategy.name} is not the one of run {run.number}, whose text "
            f"`qoverfit ledger show {run.number}` prints. Restore that, or analyze this one first."
        )
    return strategy, notes


def markets_of(run: Run, markets: Sequence[Market]) -> list[Market]:
    """Those of `markets` that the run used, in its order."""
    known = [(Dataset.of(market), market) for market in markets]
    found = []
    for used in run.datasets:
        matches = [pair for pair in known if pair[0].is_same_market(used)]
        if not matches:
            raise InputError(
                f"Run {run.number} used {used.name} ({spell_time(used.first)} to "
                f"{spell_time(used.last)}), which is not among these prices. Give its whole "
                "history, the later bars included."
            )
        dataset, market = max(matches, key=lambda pair: pair[0].name == used.name)
        if not 0.8 < dataset.bar_size / used.bar_size < 1.25:
            raise InputError(
                f"Run {run.number} used bars of {used.bar_size}, and {market.name} has bars of "
                f"{dataset.bar_size}. Read it as that run did (--resample)."
            )
        found.append(market)
    return found


def trade_from(
    start: pd.Timestamp, run: Run, strategy: Strategy, markets: Sequence[Market]
) -> Sweep:
    """The run's winner, at its costs, scored from `start` with the earlier bars as warm-up."""
    firsts = [bars_before(market.frame.index, start) for market in markets]
    for market, first in zip(markets, firsts, strict=True):
        if (count := len(market.frame) - first) < _FEWEST_BARS:
            raise InputError(
                f"{market.name} has {count} bars from {spell_time(start.floor('s'))} on, and a "
                f"score needs {_FEWEST_BARS}. Give prices that go on for longer."
            )
    defaults = {name: each for name, each in strategy.grid.items() if isinstance(each, Sequence)}
    best = (run.result.best or {}).items()
    parameters = {name: restored(value, defaults.get(name, ())) for name, value in best}
    grid = single_trial(strategy, markets[0].clock, parameters)
    account = Account.of(run.settings.get("trading", {}))
    simulation = Simulation(markets, strategy.for_search(grid.values), grid, account, timing=True)
    simulation.layout = lambda index: even_edges(len(index), 128)
    simulation.warm_up()
    simulation.warm_up(list(map(max, simulation.starts, firsts)))
    runs.guard(simulation, thorough=False)
    return Sweep(simulation)
