"""A study's procedures, against a slow recomputation from standalone backtests."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import qoverfit as qo
from qoverfit.market.simulated import MARKETS

SEARCHES = {
    "dip": {"drop": [0.005, 0.01, 0.02], "lookback": [1, 5], "hold": [2, 9]},
    "sma_cross": {"fast": [2, 5, 10], "slow": [20, 30, 60]},
}
COST = 0.001
ACCOUNT = {"cost_bps": COST * 10_000, "cash_rate": 0.03}


class Literal:
    """Every trial's standalone backtest, cut to the study's scored bars."""

    def __init__(self, prices, rule):
        grid = SEARCHES[rule]
        self.study = qo.analyze(prices, rule, grid, **ACCOUNT)
        self.prices = prices.loc[self.study.source.start :]
        index = self.prices.index
        self.per_year = self.study.metrics.bars_per_year
        self.cash = 1.03 ** (1 / self.per_year) - 1
        self.settings = [dict(zip(grid, row, strict=True)) for row in product(*grid.values())]
        runs = [qo.backtest(prices, rule, each, **ACCOUNT) for each in self.settings]
        self.excess = np.array([run.returns[index] for run in runs]) - self.cash
        self.held = np.zeros(self.excess.shape)
        for held, run in zip(self.held, runs, strict=True):
            for trade in run.trades.itertuples():
                before_exit = (index < trade.exit_time) | (trade.exit_reason == "open")
                held[(index >= trade.entry_time) & before_exit] = 1

    def sharpe(self, excess):
        return excess.mean(axis=-1) / excess.std(axis=-1, ddof=1) * self.per_year**0.5

    def windows(self, name):
        """Each split's training bars, test bars, and the best trial on the former."""
        plan = self.study.plan
        for blocks in zip(plan.splits[name].train, plan.splits[name].test, strict=True):
            train, test = (np.repeat(mask, np.diff(plan.edges)) for mask in blocks)
            entries = np.diff(self.held, prepend=0)[:, train].clip(0).sum(axis=1)
            enough = entries >= 10 * train.sum() // len(train)
            yield train, test, np.argmax(np.where(enough, self.sharpe(self.excess[:, train]), -99))


@pytest.fixture(scope="module", params=SEARCHES)
def literal(request):
    # Evenly spaced, so that a bar's interest is the same over the scored bars as over them all.
    prices = MARKETS["null_gappy"](11, 1500).set_axis(pd.date_range("2000", periods=1500, tz="UTC"))
    return Literal(prices, request.param)


def test_the_split_scores_the_winner_of_the_first_70_percent(literal):
    ((train, test, best),) = literal.windows("holdout")
    split = literal.study.split
    assert split.first_bar == train.sum() == round(0.7 * len(train))
    assert literal.study.source.settings(split.trial) == literal.settings[best]
    assert split.in_sample.sharpe == pytest.approx(literal.sharpe(literal.excess[best, train]))
    assert split.out_of_sample.sharpe == pytest.approx(literal.sharpe(literal.excess[best, test]))
    years = test.sum() / literal.per_year
    assert split.out_of_sample.standard_error == pytest.approx(years**-0.5, rel=0.15)


def test_folds_and_their_ratios(literal):
    folds, tested = literal.study.folds, []
    opens = literal.prices["open"].to_numpy()
    moves = np.append(opens[1:], literal.prices["close"].iloc[-1]) / opens - 1
    for fold, (train, test, best) in zip(folds.folds, literal.windows("k_fold"), strict=True):
        assert fold.trial == best
        tested.append(literal.excess[best, test])
        inside, outside = literal.sharpe(literal.excess[best, train]), literal.sharpe(tested[-1])
        error = np.hypot(fold.in_sample.standard_error, fold.out_of_sample.standard_error)
        assert fold.gap.z == pytest.approx((inside - outside) / error)
        assert fold.gap.ratio == pytest.approx(
            (inside + np.hypot(inside, error)) / (outside + np.hypot(outside, error))
        )
        scale = max(0, moves[train & (literal.held[best] == 1)].mean())
        missed = (moves - scale * literal.held[best]) ** 2
        raw = missed[test].mean() / missed[train].mean()
        assert fold.mse.raw == pytest.approx(raw)
        assert fold.mse.normalised == pytest.approx(
            raw * np.mean(moves[train] ** 2) / np.mean(moves[test] ** 2)
        )
    assert folds.pooled.sharpe == pytest.approx(literal.sharpe(np.concatenate(tested)))


@pytest.mark.parametrize("name", ["anchored", "rolling"])
def test_the_walk_forward_is_one_account_that_pays_to_switch(literal, name):
    study = literal.study
    walk = study.walk_forward if name == "anchored" else study.rolling_walk_forward
    windows = list(literal.windows(name))
    assert [fold.trial for fold in walk.folds] == [best for *_, best in windows]
    wanted = np.concatenate([literal.held[best, test] for _, test, best in windows])
    cash, quantity, equity = 1.0, 0.0, [1.0]
    for bar, long in zip(literal.prices[walk.first_bar :].itertuples(), wanted, strict=True):
        cash *= 1 + literal.cash
        if long and not quantity:
            cash, quantity = 0.0, cash / (bar.open * (1 + COST))
        elif quantity and not long:
            cash, quantity = quantity * bar.open * (1 - COST), 0.0
        equity.append(cash + quantity * bar.close)
    returns = np.diff(equity) / equity[:-1]
    assert walk.returns == pytest.approx(returns, abs=1e-12)
    assert walk.pooled.sharpe == pytest.approx(literal.sharpe(returns - literal.cash))
    profit = np.concatenate([literal.excess[best, train] for train, _, best in windows]).mean()
    efficiency = (returns - literal.cash).mean() / profit if profit > 0 else np.nan
    assert walk.efficiency == pytest.approx(efficiency, nan_ok=True)


def test_combinatorial_paths(literal):
    results = [[] for _ in literal.prices.index]
    for _, test, best in literal.windows("combinatorial"):
        for bar in np.flatnonzero(test):
            results[bar].append(literal.excess[best, bar])
    assert literal.study.paths.sharpes == pytest.approx(literal.sharpe(np.array(results).T))


def test_the_search_curve_ends_at_the_split(literal):
    split, curve = literal.study.split, literal.study.search_curve
    for table in (curve.by_trials, curve.by_parameters):
        assert table["out_of_sample_sharpe"].iloc[-1] == pytest.approx(split.out_of_sample.sharpe)


def test_no_training_bar_is_within_a_hold_of_a_test_bar():
    plan = qo.analyze(
        MARKETS["null_garch"](5, 1500), "dip", SEARCHES["dip"] | {"hold": [2, 40]}
    ).plan
    for blocks in zip(plan.splits["k_fold"].train, plan.splits["k_fold"].test, strict=True):
        train, test = (np.flatnonzero(np.repeat(mask, np.diff(plan.edges))) for mask in blocks)
        assert abs(train[:, None] - test[[0, -1]]).min() > 40


@pytest.mark.parametrize("rule", SEARCHES)
def test_later_prices_change_no_earlier_choice(rule):
    prices, other = MARKETS["null_gappy"](6, 1500), MARKETS["trend_strong"](7, 1500)
    date = prices.index[1100]
    altered = pd.concat([prices[:1100], other[1100:] * (prices.iat[1099, 3] / other.iat[1099, 3])])
    one, two = (qo.analyze(each, rule, SEARCHES[rule], split=date) for each in (prices, altered))
    assert one.source.index[one.split.first_bar] == date
    assert (one.split.trial, one.split.in_sample) == (two.split.trial, two.split.in_sample)
    assert one.split.out_of_sample != two.split.out_of_sample
    assert one.unseen[: prices.index[1099]].equals(two.unseen[: prices.index[1099]])


def test_a_200_bar_mean_trades_in_every_100_bar_fold():
    close = 100 + 5 * np.sin(np.arange(700) / 6)
    prices = pd.Series(close, pd.date_range("2020-01-01", periods=700), name="close")
    table = qo.analyze(prices, "sma_cross", {"fast": [1, 2], "slow": [200]}).folds.table
    assert (table["end_bar"] - table["first_bar"]).between(90, 110).all()
    assert (table["out_of_sample_trades"] >= 2).all()


def test_trials_that_never_fire_are_never_picked_over_losers():
    grid = {"drop": [0.9, 0.005], "lookback": [1], "hold": [1, 2]}
    study = qo.analyze(MARKETS["null_garch"](8, 1000), "dip", grid, cost_bps=200)
    folds = (study.split, *study.folds.folds, *study.walk_forward.folds)
    assert {study.source.settings(fold.trial)["drop"] for fold in folds} == {0.005}
    assert all(fold.in_sample.sharpe < 0 for fold in folds)


def test_the_cash_rate_is_taken_off_once(literal):
    study = literal.study
    excess = pd.Series(literal.excess[study.winner], literal.prices.index)
    assert study.metrics.sharpe == pytest.approx(literal.sharpe(excess.to_numpy()))
    by_year = excess.groupby(excess.index.year).agg(lambda year: literal.sharpe(year.to_numpy()))
    assert study.yearly["sharpe"].tolist() == pytest.approx(by_year.tolist())


def test_too_few_bars_to_split_are_refused():
    with pytest.raises(qo.InputError, match="too few bars to split"):
        qo.analyze(MARKETS["null_garch"](9, 75), "sma_cross", SEARCHES["sma_cross"])
