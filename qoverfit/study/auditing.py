"""`audit`: judge a search that another backtester ran."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats
from qoverfit.errors import InputError
from qoverfit.market.clock import Clock
from qoverfit.market.market import Market
from qoverfit.market.prices import read_markets
from qoverfit.market.quality import inspect_market
from qoverfit.market.results import alignment
from qoverfit.market.results.interest import earned_rate
from qoverfit.market.results.reading import name_of, read_results
from qoverfit.market.results.records import Reading, Results
from qoverfit.market.results.spans import scored_bars
from qoverfit.performance import cash_per_bar
from qoverfit.study.command import command_line
from qoverfit.study.imported import Imported
from qoverfit.study.judging import Judging, Split
from qoverfit.study.scrutiny import Scrutiny
from qoverfit.study.study import Study
from qoverfit.validation.inputs import between

if TYPE_CHECKING:
    from qoverfit.ledger import Ledger


def audit(
    results: Any,
    *,
    prices: Any = None,
    benchmark: Any = None,
    trials: int | None = None,
    cash_rate: float | None = None,
    objective: str = "sharpe",
    min_trades: int | None = None,
    split: Split = 0.7,
    folds: int = 5,
    seed: int = 0,
    ledger: Ledger | None = None,
    note: str = "",
    kind: str | None = None,
    capital: float | None = None,
    bars_per_year: float | None = None,
    columns: Mapping[str, str] | None = None,
    date_format: str | None = None,
    timezone: str | None = None,
) -> Study:
    """Say whether the best of another backtester's trials is real, and what to expect from it.

    Parameters
    ----------
    results : a DataFrame or file with a column of returns or equity per trial, a long table or a
        list of trades; or a folder, list or dict with one trial in each. All are net of costs.
    prices : the market that was traded, as `load_prices` takes it, or a list for a basket.
    benchmark : its returns, equity or prices instead: a Series, a file, or a column of `results`.
    trials : how many were tried in all, if `results` holds only some.
    cash_rate : the annual interest; by default, what the trials earn while flat.
    objective, min_trades, split, folds, seed : see `Judging`. `min_trades` is 10 for a list of
        trades, and otherwise 0, since returns do not show trades.
    ledger, note : where to count this try, and a remark to keep with it.
    kind : "returns", "percent", "log", "equity", "profit", "cumulative_return" or
        "cumulative_profit", where the numbers could be more than one.
    capital : the starting equity, for profits in money.
    bars_per_year : for rows without dates.
    columns : a column's name for any of "time", "trial", "value", "entry_time" and "exit_time".
    date_format, timezone : as for `load_prices`, but for `results`.
    """
    if prices is not None and benchmark is not None:
        raise InputError("Give either prices or a benchmark, not both.")
    given: dict[str, Any] = {"trials": trials, "cash_rate": cash_rate, "kind": kind}
    given |= {"capital": capital, "bars_per_year": bars_per_year, "columns": columns}
    given |= {"date_format": date_format, "timezone": timezone}
    column = benchmark if isinstance(benchmark, str) and not Path(benchmark).exists() else None
    capital = None if capital is None else between(capital, "capital", 0)
    reading = Reading(kind, capital, columns or {}, date_format, timezone, column)

    markets: Sequence[Market] = [] if prices is None else read_markets(prices)
    levels = alignment.basket_prices(markets) if markets else None
    if benchmark is not None and column is None:
        levels = _benchmark_prices(benchmark, reading)
    found = read_results(results, reading, levels)
    if column is not None and found.benchmark is None:
        raise InputError(f"The benchmark {column!r} is neither a file nor a column of the results.")
    if levels is None and found.benchmark is not None:
        levels = alignment.prices_of(found.benchmark.dropna())
    admission = None
    if ledger is not None:
        from qoverfit.study.recording import admit

        admission = admit(ledger, markets)
        markets, found = admission.markets, replace(found, notes=found.notes + admission.notes)
    found, moves = _scored(found, levels, admission.end if admission else None)

    returns, notes, known = found.returns, list(found.notes), found.trades is not None
    judging = Judging(
        objective, 10 * known if min_trades is None else min_trades, split, folds, seed
    )
    edges, per_year = judging.edges(returns.index), _bars_per_year(returns.index, bars_per_year)
    rate = earned_rate(returns, per_year) if cash_rate is None else between(cash_rate, "cash_rate")
    if rate and cash_rate is None:
        notes.append(f"Flat bars earn about {rate:.1%} a year, taken as the cash rate.")
    source = Imported(
        name_of(results),
        returns,
        moves,
        found.trades,
        edges=edges,
        bars_per_year=per_year,
        cash=cash_per_bar(rate, per_year),
        path=judging.needs_path,
    )
    judge = Scrutiny.of(source, judging, trials)
    study = Study(
        source,
        judging,
        judge=judge,
        trades_known=known,
        cash_rate=rate,
        markets=markets,
        notes=[*judge.notes, *notes],
    )
    study.evidence = judge.tighten(study.evidence)
    study.findings = [(each.name, finding) for each in markets for finding in inspect_market(each)]
    study.options |= {"trials": trials, "cash_rate": rate, "reading": asdict(reading)}
    if admission:
        study.record(admission, "audit", note)

    given |= asdict(judging) | {"min_trades": min_trades}
    given["benchmark"] = _file(benchmark, "BENCHMARK.csv")
    inputs = results if isinstance(results, list | tuple) and _file(results[0], "") else [results]
    run = study.history and study.history.run
    study.command = command_line("audit", inputs, given, admission and admission.ledger, run)
    for each in prices if isinstance(prices, list | tuple) else [prices] * bool(markets):
        study.command += f" --prices {shlex.quote(_file(each, 'PRICES.csv') or '')}"
    return study


def _benchmark_prices(benchmark: Any, reading: Reading) -> pd.DataFrame:
    try:
        returns = read_results(benchmark, Reading(date_format=reading.date_format)).returns
    except InputError as error:
        with suppress(InputError):
            return alignment.basket_prices(read_markets(benchmark))
        raise InputError(f"In the benchmark: {error}") from error
    if returns.shape[1] != 1:
        raise InputError(f"The benchmark has {returns.shape[1]} columns of numbers. Give one.")
    return alignment.prices_of(returns.iloc[:, 0].dropna())


def _scored(
    found: Results, prices: pd.DataFrame | None, sealed: pd.Timestamp | None
) -> tuple[Results, Floats | None]:
    """The results on the bars that can be scored, and the market's returns on those."""
    returns, moves = found.returns, None
    keep, notes = scored_bars(returns)
    if sealed is not None and isinstance(returns.index, pd.DatetimeIndex):
        zone = pd.DatetimeIndex([sealed])
        keep = keep & (alignment.like(returns.index, zone) < sealed)
    if prices is not None and len(returns) > 1:
        moves, lined_up = alignment.market_returns(returns, prices)
        notes += lined_up
        if (unpriced := int((keep & np.isnan(moves)).sum())) > 1:
            notes.append(f"Left out {unpriced:,} bars that the market's prices do not cover.")
        keep = keep & ~np.isnan(moves)
        moves = moves[keep]
    trades = found.trades
    if trades is not None:
        trades = trades.assign(bar=(keep.cumsum() - 1)[trades["bar"]])[keep[trades["bar"]]]
    returns = returns if keep.all() else returns[keep]
    return Results(returns, (*found.notes, *notes), trades), moves


def _bars_per_year(index: pd.Index, given: float | None) -> float:
    if given is not None:
        return between(given, "bars_per_year", 0)
    if not isinstance(index, pd.DatetimeIndex):
        raise InputError(
            "The results have no dates, so the length of a bar is unknown. Add dates, or give "
            "bars_per_year (--bars-per-year), such as 252 for trading days."
        )
    return Clock(index).bars_per_year


def _file(source: Any, stand_in: str) -> str | None:
    if source is None:
        return None
    return fspath(source) if isinstance(source, str | PathLike) else stand_in
