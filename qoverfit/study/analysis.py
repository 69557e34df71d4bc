"""`analyze`: search a rule's parameters on prices, and judge the winner."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from qoverfit.engine.account import Account
from qoverfit.engine.grid import build_grid
from qoverfit.engine.pool import thread_count
from qoverfit.engine.rules import Constraint
from qoverfit.engine.search import Sweep
from qoverfit.engine.simulation import Simulation
from qoverfit.market.market import Market
from qoverfit.market.quality import inspect_market, without_faults
from qoverfit.study.command import command_line
from qoverfit.study.judging import Judging, Split
from qoverfit.study.runs import StrategyLike, admit, guard, resolve_strategy
from qoverfit.study.study import Study
from qoverfit.validation.inputs import whole
from qoverfit.validation.verdict import decide

if TYPE_CHECKING:
    from qoverfit.ledger import Ledger


def analyze(
    prices: Any,
    strategy: StrategyLike = "dip",
    grid: Mapping[str, Any] | None = None,
    *,
    objective: str = "sharpe",
    min_trades: int = 10,
    split: Split = 0.7,
    folds: int = 5,
    seed: int = 0,
    where: Constraint | None = None,
    sample: int | None = None,
    sampler: str = "sobol",
    second_opinion: int = 0,
    workers: int | None = None,
    executor: Any = None,
    ledger: Ledger | None = None,
    note: str = "",
    reading: Mapping[str, Any] | None = None,
    **account: Any,
) -> Study:
    """Run the search, then say whether its winner is real and what to expect from it.

    Parameters
    ----------
    objective, min_trades, split, folds, seed : how the winner is chosen and tested; see `Judging`.
    second_opinion : run the whole search again on this many sign-flipped copies of the prices, and
        as many permuted ones, to see how often the verdict is fooled there. True means 199.
    reading : keywords of `load_prices`, for prices that are given as files.

    The rest are as for `sweep`.
    """
    judging, terms = Judging(objective, min_trades, split, folds, seed), Account.of(account)
    copies = 199 if second_opinion is True else whole(second_opinion or 0, "second_opinion", 0)
    rule, admitted = resolve_strategy(strategy), admit(prices, ledger, **(reading or {}))
    markets = admitted.markets
    search: dict[str, Any] = {"where": where, "sample": sample, "sampler": sampler}
    trials = build_grid(rule, markets[0].clock, grid, **search, seed=seed)
    simulation = Simulation(
        markets,
        rule.for_search(trials.values),
        trials,
        terms,
        layout=judging.edges,
        timing=True,
        path=judging.needs_path,
        workers=thread_count(workers),
    )
    simulation.warm_up()
    guard(simulation, thorough=True)
    study = Study(Sweep(simulation, executor), judging, notes=admitted.notes)
    named = where if where is None or isinstance(where, str) else getattr(where, "__name__", "")
    study.options |= {"search": search | {"where": named}, "reading": dict(reading or {})}
    _allow_for_faults(study, simulation, executor)
    if copies:
        from qoverfit.study.second_opinion import second_opinion as ask

        study.second_opinion = ask(study, copies)
    if admitted.admission:
        study.record(admitted.admission, "analyze", note)

    given = {name: trials.values[name] for name in grid or ()}
    options = {"strategy": rule.origin or f"RULE.py:{rule.name}", "grid": given, **search}
    options |= {**asdict(judging), **asdict(terms), **(reading or {}), "second_opinion": copies}
    admission, history = admitted.admission, study.history
    study.command = command_line(
        "analyze", prices, options, admission and admission.ledger, history and history.run
    )
    return study


def rerun(
    simulation: Simulation, judging: Judging, markets: Sequence[Market], executor: Any = None
) -> Study:
    """The same search and verdict on other prices with the same timestamps."""
    return Study(Sweep(replace(simulation, markets=markets), executor), judging)


def _allow_for_faults(study: Study, simulation: Simulation, executor: Any) -> None:
    """Note what looks wrong in the prices, and withhold an edge that needs a split or bad tick."""
    found = [(market, inspect_market(market)) for market in study.markets]
    study.findings = [(market.name, each) for market, findings in found for each in findings]
    if study.verdict.label == "edge" and any(each.tradable for _, each in study.findings):
        mended = [without_faults(market, findings) for market, findings in found]
        if rerun(simulation, study.judging, mended, executor).verdict.label != "edge":
            study.judge = partial(decide, survives_cleaning=False)
            study.verdict = study.judge(study.evidence)
