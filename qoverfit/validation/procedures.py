"""How choosing on one part of the history fares on another: holdout, folds and walk-forward.

Each judges the procedure. No pick has seen the bars that it is scored on. Bars are numbered from
the first scored one, and a window ends just before its `end_bar`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats
from qoverfit.blocks import scores
from qoverfit.validation.ratios import MseRatio, SharpeGap, gap_between, mse_ratio
from qoverfit.validation.selection import Selection
from qoverfit.validation.sharpe import estimate_sharpe

#: A stretch of one account: its first bar, its end, and the trial traded (None for flat).
Leg = tuple[int, int, int | None]


@dataclass(frozen=True)
class Replay:
    """The per-bar record of any trial, asked for only of the few that are picked.

    Attributes
    ----------
    returns : a trial's net return on each scored bar.
    joined : the net returns, over the legs' bars, of one account that pays to switch trials.
    positions, market : a trial's position on each bar, and the move that it is held over.
    cash : the interest per bar.
    """

    returns: Callable[[int], Floats]
    joined: Callable[[list[Leg]], Floats]
    positions: Callable[[int], Floats | None] | None = None
    market: Floats | None = None
    cash: float = 0.0


@dataclass(frozen=True)
class Score:
    """Annual Sharpe ratio with its standard error (NaN, with the `reason`, if undefined)."""

    sharpe: float
    standard_error: float
    total_return: float
    trades: float
    bars: int
    reason: str | None = None

    @staticmethod
    def of(returns: Floats, trades: float, cash: float, bars_per_year: float) -> Score:
        estimate = estimate_sharpe(returns - cash) if len(returns) > 1 else None
        sharpe, error = (estimate.sharpe, estimate.standard_error) if estimate else (math.nan,) * 2
        with np.errstate(divide="ignore", over="ignore"):
            total = float(np.expm1(np.log1p(np.maximum(returns, -1.0)).sum()))
        reason = None
        if math.isnan(sharpe):
            reason = "the returns do not vary" if trades else "nothing was held"
        annual = math.sqrt(bars_per_year)
        return Score(sharpe * annual, error * annual, total, trades, len(returns), reason)


@dataclass(frozen=True)
class Fold:
    """One test window, and the trial chosen without it.

    With no `trial` the account stays flat there, and `reason` says why. `mse` also needs the
    positions and the market, which another backtester's results may lack.
    """

    first_bar: int
    end_bar: int
    trial: int | None
    reason: str | None
    out_of_sample: Score
    in_sample: Score | None = None
    gap: SharpeGap | None = None
    mse: MseRatio | None = None


@dataclass(frozen=True)
class CrossValidation:
    """Each fold, and all their test windows scored as one."""

    folds: tuple[Fold, ...]
    pooled: Score

    @property
    def table(self) -> pd.DataFrame:
        """A row for each fold."""
        numbers = pd.RangeIndex(1, len(self.folds) + 1, name="fold")
        return pd.DataFrame(map(_row, self.folds), numbers).astype({"trial": "Int64"})


@dataclass(frozen=True)
class Walk(CrossValidation):
    """A walk forward, whose test windows are one account from `first_bar` on.

    `efficiency` is profit per bar out of sample over that in sample, with the windows pooled.
    `switches` counts the changes of trial from one window to the next.
    """

    anchored: bool
    efficiency: float
    efficiency_reason: str | None
    switches: int
    first_bar: int
    returns: Floats = field(repr=False)


@dataclass(frozen=True)
class Paths:
    """Whole histories joined from combinatorial test groups, each a row of `trials`.

    They share one history, so their spread shows how unsteady the choice is: it is no error bar.
    A path that never trades has a NaN Sharpe ratio.
    """

    sharpes: tuple[float, ...]
    total_returns: tuple[float, ...]
    median_sharpe: float
    trials: tuple[tuple[int | None, ...], ...]
    group_bars: tuple[int, ...]


def holdout(selection: Selection, replay: Replay) -> Fold:
    """Choose before the split, and score after it."""
    return _folds(selection, replay, "holdout")[0][0]


def k_fold(selection: Selection, replay: Replay) -> CrossValidation:
    """Score each fold with the trial chosen on the others, purged and embargoed."""
    folds, returns = _folds(selection, replay, "k_fold")
    return CrossValidation(folds, _pooled(selection, replay, folds, returns))


def walk_forward(selection: Selection, replay: Replay, *, anchored: bool = True) -> Walk:
    """Trade each window with the trial chosen on all the past, or on a rolling stretch of it."""
    name = "anchored" if anchored else "rolling"
    folds, returns = _folds(selection, replay, name, replay.joined(_legs(selection, name)))
    chosen = [
        (float(scores.total(selection.sums(fold.trial).returns, train)[0]), fold)
        for fold, train in zip(folds, selection.plan.splits[name].train, strict=True)
        if fold.trial is not None
    ]
    efficiency, reason = walk_forward_efficiency(
        sum(profit for profit, _ in chosen),
        sum(fold.in_sample.bars for _, fold in chosen if fold.in_sample),
        float((returns - replay.cash).sum()),
        sum(fold.out_of_sample.bars for _, fold in chosen),
    )
    return Walk(
        folds=folds,
        pooled=_pooled(selection, replay, folds, returns),
        anchored=anchored,
        efficiency=efficiency,
        efficiency_reason=reason,
        switches=sum(one.trial != other.trial for one, other in pairwise(folds)),
        first_bar=folds[0].first_bar,
        returns=returns,
    )


def walk_forward_efficiency(
    profit_in: float, bars_in: int, profit_out: float, bars_out: int
) -> tuple[float, str | None]:
    """The ratio of profits per bar, from totals over all windows; or NaN with the reason."""
    if not bars_in:
        return math.nan, "no window had a trial to trade"
    if profit_in <= 0:
        return math.nan, "the chosen trials made no profit in sample"
    return (profit_out / bars_out) / (profit_in / bars_in), None


def combinatorial_paths(selection: Selection, cash: float = 0.0) -> Paths:
    """Score the paths of combinatorial purged cross-validation; flat groups earn `cash` a bar."""
    plan, picks = selection.plan, selection.picks["combinatorial"]
    trials = tuple(tuple(picks[split].trial for split in path) for path in plan.paths)
    group_bars = plan.edges[plan.group_edges]
    gain, squares = np.zeros((2, *plan.paths.shape))
    growth = gain + np.diff(group_bars) * math.log1p(cash)
    for trial in {trial for path in trials for trial in path if trial is not None}:
        sums, traded = selection.sums(trial), np.array(trials, dtype=object) == trial
        for ours, theirs in ((gain, sums.returns), (squares, sums.squares), (growth, sums.growth)):
            np.copyto(ours, np.add.reduceat(theirs[0], plan.group_edges[:-1]), where=traded)
    sharpes = scores.sharpe_from_sums(gain.sum(axis=1), squares.sum(axis=1), plan.edges[-1])
    sharpes *= math.sqrt(selection.bars_per_year)
    known = sharpes[~np.isnan(sharpes)]
    with np.errstate(over="ignore"):
        totals = np.expm1(growth.sum(axis=1))
    return Paths(
        sharpes=tuple(sharpes.tolist()),
        total_returns=tuple(totals.tolist()),
        median_sharpe=float(np.median(known)) if len(known) else math.nan,
        trials=trials,
        group_bars=tuple(group_bars.tolist()),
    )


def _legs(selection: Selection, name: str) -> list[Leg]:
    edges = selection.plan.edges
    return [
        (int(edges[:-1][test][0]), int(edges[1:][test][-1]), pick.trial)
        for test, pick in zip(selection.plan.splits[name].test, selection.picks[name], strict=True)
    ]


def _folds(
    selection: Selection, replay: Replay, name: str, account: Floats | None = None
) -> tuple[tuple[Fold, ...], Floats]:
    """A procedure's folds, and their test returns: the `account`'s, or else each pick's own."""
    splits, legs = selection.plan.splits[name], _legs(selection, name)
    sizes, start = np.diff(selection.plan.edges), legs[0][0]
    # Neighbouring folds often share a pick; a longer memory would hold many bars.
    returns_of = lru_cache(1)(replay.returns)
    positions_of = lru_cache(1)(replay.positions or (lambda trial: None))
    tested = np.full(legs[-1][1] - start, replay.cash) if account is None else account
    score = partial(Score.of, cash=replay.cash, bars_per_year=selection.bars_per_year)
    folds = []
    for (first, end, trial), pick, train, test in zip(
        legs, selection.picks[name], splits.train, splits.test, strict=True
    ):
        window = tested[first - start : end - start]
        if trial is None:
            folds.append(Fold(first, end, None, pick.reason, score(window, 0.0)))
            continue
        returns, trades = returns_of(trial), selection.sums(trial).trades[0]
        if account is None:
            window[:] = returns[first:end]
        seen = np.repeat(train, sizes)
        inside = score(returns[seen], float(trades[train].sum()))
        outside = score(window, float(trades[test].sum()))
        error = math.hypot(inside.standard_error, outside.standard_error)
        gap = gap_between(inside.sharpe, outside.sharpe, error)
        market, mse = replay.market, None
        if market is not None and (held := positions_of(trial)) is not None:
            mse = mse_ratio(held[seen], market[seen], held[first:end], market[first:end])
        folds.append(Fold(first, end, trial, None, outside, inside, gap, mse))
    return tuple(folds), tested


def _pooled(
    selection: Selection, replay: Replay, folds: tuple[Fold, ...], returns: Floats
) -> Score:
    trades = sum(fold.out_of_sample.trades for fold in folds)
    return Score.of(returns, trades, replay.cash, selection.bars_per_year)


def _row(fold: Fold) -> dict[str, object]:
    inside, outside = fold.in_sample, fold.out_of_sample
    return {
        "first_bar": fold.first_bar,
        "end_bar": fold.end_bar,
        "trial": fold.trial,
        "train_bars": inside.bars if inside else math.nan,
        "in_sample_sharpe": inside.sharpe if inside else math.nan,
        "in_sample_error": inside.standard_error if inside else math.nan,
        "out_of_sample_sharpe": outside.sharpe,
        "out_of_sample_error": outside.standard_error,
        "out_of_sample_return": outside.total_return,
        "out_of_sample_trades": outside.trades,
        "sharpe_ratio": fold.gap.ratio if fold.gap else math.nan,
        "gap_z": fold.gap.z if fold.gap else math.nan,
        "mse_ratio": fold.mse.raw if fold.mse else math.nan,
        "normalised_mse_ratio": fold.mse.normalised if fold.mse else math.nan,
        "reason": fold.reason or outside.reason,
    }
