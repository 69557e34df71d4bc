"""`backtest` and `sweep`, and the set-up that they share with `analyze`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from qoverfit.blocks.scores import PATH_SCORES, SCORES
from qoverfit.engine.account import Account
from qoverfit.engine.catalogue import bundled_names, bundled_rule, load_rule
from qoverfit.engine.grid import build_grid, single_trial
from qoverfit.engine.guard import check_leg
from qoverfit.engine.pool import thread_count
from qoverfit.engine.replay import replay
from qoverfit.engine.rules import Constraint, Strategy
from qoverfit.engine.rules import strategy as make_strategy
from qoverfit.engine.search import Sweep
from qoverfit.engine.simulation import Simulation
from qoverfit.engine.single import Backtest
from qoverfit.errors import InputError, unknown
from qoverfit.market.market import Market
from qoverfit.market.prices import read_markets

if TYPE_CHECKING:
    from qoverfit.ledger import Ledger
    from qoverfit.study.recording import Admission

StrategyLike = Strategy | str | PathLike[str]


def backtest(
    prices: Any,
    strategy: StrategyLike,
    parameters: Mapping[str, Any] | None = None,
    *,
    ledger: Ledger | None = None,
    note: str = "",
    **account: Any,
) -> Backtest:
    """Trade one set of parameters over the whole history.

    Parameters
    ----------
    prices : a path, a DataFrame, or a list or dict of them for a basket.
    strategy : a decorated function, a bundled name, or "FILE.py[:NAME]".
    parameters : the rule's own, and any of `hold`, `stop`, `target`, `trail` and `side`.
    ledger, note : where to count this try, and a remark to keep with it.
    **account : `cost_bps` and the other fields of `Account`.
    """
    if not isinstance(parameters, Mapping | None):
        raise InputError(f"The parameters are {parameters!r}. Give a dict such as {{'hold': 24}}.")
    rule, terms, admitted = resolve_strategy(strategy), Account.of(account), admit(prices, ledger)
    markets = admitted.markets
    grid = single_trial(rule, markets[0].clock, parameters or {})
    rule = rule.for_search(grid.values)
    simulation = Simulation(markets, rule, grid, terms, workers=thread_count(None))
    guard(simulation, thorough=False)
    simulation.starts = [0] * len(markets)
    runs = [replay(leg, leg.fills(0)) for leg in simulation.legs]
    tries = _record(admitted.admission, "backtest", simulation, note) if admitted.admission else ()
    return Backtest(simulation, 0, runs, (*admitted.notes, *tries))


def sweep(
    prices: Any,
    strategy: StrategyLike,
    grid: Mapping[str, Any] | None = None,
    *,
    where: Constraint | None = None,
    sample: int | None = None,
    sampler: str = "sobol",
    seed: int = 0,
    columns: Sequence[str] = (),
    workers: int | None = None,
    executor: Any = None,
    ledger: Ledger | None = None,
    note: str = "",
    **account: Any,
) -> Sweep:
    """Score every trial of a grid over the same bars; `.table` has a row for each.

    Parameters
    ----------
    grid : values for some or all parameters; the others keep the strategy's default values.
    where : a constraint, such as "fast < slow" or a function of some parameters.
    sample, sampler, seed : try only `sample` points of the grid, by "sobol" or "random" draws.
    columns : add "max_drawdown" and "calmar", which take longer.
    workers : threads; by default one per core.
    executor : a Dask client, or any `concurrent.futures.Executor`, to run the trials on.

    The rest are as for `backtest`.
    """
    for name in set(columns) - SCORES.keys():
        raise unknown("column", name, SCORES)
    rule, terms, admitted = resolve_strategy(strategy), Account.of(account), admit(prices, ledger)
    clock = admitted.markets[0].clock
    trials = build_grid(rule, clock, grid, where=where, sample=sample, sampler=sampler, seed=seed)
    simulation = Simulation(
        admitted.markets,
        rule.for_search(trials.values),
        trials,
        terms,
        path=not PATH_SCORES.isdisjoint(columns),
        workers=thread_count(workers),
    )
    simulation.warm_up()
    guard(simulation, thorough=False)
    search = Sweep(simulation, executor)
    if admitted.admission:
        _record(admitted.admission, "sweep", simulation, note)
    return search


def resolve_strategy(strategy: Any) -> Strategy:
    """The strategy that a user means by a name, a file or a function."""
    if isinstance(strategy, Strategy):
        return strategy
    if not isinstance(strategy, str | PathLike):
        if hasattr(strategy, "fit"):
            raise InputError("An estimator is not yet a strategy. Wrap it: qo.model(estimator).")
        return make_strategy(strategy)
    name = fspath(strategy)
    if name in bundled_names():
        return bundled_rule(name)
    if name.endswith(".py") or ".py:" in name:
        return load_rule(name)
    from qoverfit.learning.catalogue import NAMES, bundled_model

    if name not in NAMES:
        raise unknown("strategy", name, [*bundled_names(), *NAMES, "or a FILE.py"])
    return bundled_model(name)


@dataclass(frozen=True)
class Admitted:
    """The markets that a run may see, what a user should know of them, and any ledger's part."""

    markets: Sequence[Market]
    notes: tuple[str, ...] = ()
    admission: Admission | None = None


def admit(prices: Any, ledger: Ledger | None, **reading: Any) -> Admitted:
    """Read the prices, and stop them before any holdout that the ledger has sealed."""
    markets = read_markets(prices, **reading)
    if ledger is None:
        return Admitted(markets)
    from qoverfit.study import recording

    admission = recording.admit(ledger, markets)
    return Admitted(admission.markets, admission.notes, admission)


def guard(simulation: Simulation, thorough: bool) -> None:
    """Check for look-ahead. A leak belongs to the rule, so the longest market is enough."""
    check_leg(max(simulation.legs, key=len), thorough)


def _record(admission: Admission, kind: str, simulation: Simulation, note: str) -> Sequence[str]:
    """Count a run in the ledger, which weighs it as `analyze` would; returns what it has to say."""
    from qoverfit.study.judging import Judging
    from qoverfit.study.study import Study

    weighed = replace(simulation, layout=Judging().edges, timing=True)
    weighed.legs = simulation.legs
    try:
        weighed.warm_up()
        study = Study(Sweep(weighed), Judging())
    except InputError as reason:
        return (f"The ledger did not count this run. {reason}",)
    study.record(admission, kind, note)
    return study.history.sentences if study.history else ()
