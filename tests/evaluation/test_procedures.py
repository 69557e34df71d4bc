import math

import numpy as np
import pytest

from qoverfit.blocks import chunks as chunks_module
from qoverfit.validation.procedures import (
    Replay,
    combinatorial_paths,
    holdout,
    k_fold,
    walk_forward,
    walk_forward_efficiency,
)
from qoverfit.validation.ratios import mse_ratio, sharpe_gap
from qoverfit.validation.selection import select
from tests.evaluation.searches import MERITS, Search, random_positions, sharpe, sharpe_error
from tests.reference import reference

CASH = 0.0002


@pytest.fixture(scope="module")
def search():
    return Search(*random_positions(30, 1000, seed=1), cash=CASH, purge=12)


@pytest.mark.parametrize("objective", MERITS)
def test_every_pick_is_the_best_on_its_training_bars(objective, monkeypatch):
    monkeypatch.setattr(chunks_module, "_ROWS", 7)
    search = Search(*random_positions(20, 600, seed=2), objective=objective, purge=5)
    for name, splits in search.plan.splits.items():
        for pick, train in zip(search.selection.picks[name], splits.train, strict=True):
            merits = [MERITS[objective](row) for row in search.returns[:, search.bars_of(train)]]
            assert pick.trial == np.argmax(merits)


@pytest.mark.parametrize("name", ["holdout", "k_fold", "anchored", "rolling", "combinatorial"])
def test_no_pick_depends_on_its_test_window(name):
    positions, market = random_positions(12, 400, seed=3)
    search = Search(positions, market)
    for number, test in enumerate(search.plan.splits[name].test):
        pick = search.selection.picks[name][number]
        rival, tested = (pick.trial + 1) % 12, search.bars_of(test)
        altered = Search(positions, np.where(tested, positions[rival] * abs(market) * 5, market))
        assert np.argmax([sharpe(row) for row in altered.returns[:, tested]]) == rival
        assert altered.selection.picks[name][number] == pick


def test_ties_go_to_the_lowest_id_across_chunks(monkeypatch):
    monkeypatch.setattr(chunks_module, "_ROWS", 5)
    positions, market = random_positions(13, 500, seed=4)
    positions[2:, :350] = np.sign(market[:350])
    assert Search(positions, market).selection.picks["holdout"][0].trial == 2


@pytest.mark.parametrize("objective", MERITS)
def test_a_trial_that_never_trades_loses_even_to_losers(objective):
    _, market = random_positions(1, 300, seed=5)
    search = Search(np.array([0 * market, -np.sign(market)]), market, objective=objective)
    assert {pick.trial for picks in search.selection.picks.values() for pick in picks} == {1}


def test_the_trades_guard_scales_with_the_window():
    positions, market = random_positions(2, 1000, seed=6)
    positions[0], market[:700:100] = 0, 0.2
    positions[0, :700:100] = 1  # seven fine trades in 70% of the bars
    picks = [Search(positions, market, min_trades=n).selection.picks["holdout"] for n in (10, 12)]
    assert [pick.trial for (pick,) in picks] == [0, 1]


def test_a_window_with_no_pick_stays_flat_and_says_why():
    positions, market = random_positions(3, 1000, seed=7)
    positions[:, :500] = 0
    search = Search(positions, market, cash=CASH)
    walk = walk_forward(search.selection, search.replay)
    first = walk.folds[0]
    assert first.trial is None
    assert "held a position" in first.reason
    assert math.isnan(first.out_of_sample.sharpe)
    assert (walk.returns[: first.end_bar - first.first_bar] == CASH).all()
    assert walk.table["trial"].isna().tolist() == [True, True, False, False, False]


def test_a_search_with_nothing_to_choose_has_no_figures():
    search = Search(*random_positions(3, 300, seed=8), min_trades=1000)
    assert "700 or more trades" in holdout(search.selection, search.replay).reason
    assert k_fold(search.selection, search.replay).pooled.reason == "nothing was held"
    assert "no window" in walk_forward(search.selection, search.replay).efficiency_reason
    assert math.isnan(combinatorial_paths(search.selection).median_sharpe)
    empty = select(search.chunks.only(np.zeros(3, dtype=bool)), search.plan, "sharpe", 0)
    assert empty.trials.empty
    assert holdout(empty, search.replay).trial is None


def test_the_holdout_scores_each_side_over_cash(search):
    fold = holdout(search.selection, search.replay)
    inside, outside = np.split(search.returns[fold.trial] - CASH, [search.split])
    assert (fold.first_bar, fold.end_bar) == (700, 1000)
    for score, returns in ((fold.in_sample, inside), (fold.out_of_sample, outside)):
        assert score.sharpe == pytest.approx(sharpe(returns))
        assert score.standard_error == pytest.approx(sharpe_error(returns))
        assert score.total_return == pytest.approx(np.prod(1 + returns + CASH) - 1)
    expected = sharpe_gap(inside, outside)
    assert (fold.gap.ratio, fold.gap.z) == pytest.approx((expected.ratio, expected.z))
    row = search.selection.trials.loc[fold.trial]
    assert row["out_of_sample_sharpe"] == pytest.approx(sharpe(outside))


def test_folds_pool_their_picks_own_test_returns(search):
    result, tested = k_fold(search.selection, search.replay), []
    for fold, train in zip(result.folds, search.plan.splits["k_fold"].train, strict=True):
        seen, unseen = search.bars_of(train), slice(fold.first_bar, fold.end_bar)
        held, market = search.positions[fold.trial], search.market
        assert fold.mse == mse_ratio(held[seen], market[seen], held[unseen], market[unseen])
        tested.append(search.returns[fold.trial, unseen] - CASH)
    assert result.table["out_of_sample_sharpe"].tolist() == pytest.approx(list(map(sharpe, tested)))
    assert result.pooled.sharpe == pytest.approx(sharpe(np.concatenate(tested)))
    assert result.pooled.bars == 1000


def test_results_without_positions_have_only_the_sharpe_form(search):
    fold = holdout(search.selection, Replay(search.replay.returns, search.joined))
    assert fold.mse is None
    assert fold.gap.ratio > 0


@pytest.mark.parametrize("name", ["anchored", "rolling"])
def test_the_walk_is_the_joined_account(search, name):
    walk = walk_forward(search.selection, search.replay, anchored=name == "anchored")
    account = search.joined([(fold.first_bar, fold.end_bar, fold.trial) for fold in walk.folds])
    trained = [
        search.returns[fold.trial, search.bars_of(train)] - CASH
        for fold, train in zip(walk.folds, search.plan.splits[name].train, strict=True)
    ]
    assert walk.switches > 0
    assert walk.first_bar + len(account) == 1000
    assert walk.pooled.sharpe == pytest.approx(sharpe(account - CASH))
    assert walk.efficiency == pytest.approx((account - CASH).mean() / np.hstack(trained).mean())


def test_efficiency_pools_the_windows():
    inputs, expected, close = reference("walk_forward_efficiency")
    totals = (sum(inputs[name]) for name in ("is_profit", "is_bars", "oos_profit", "oos_bars"))
    assert walk_forward_efficiency(*totals) == (close(expected["efficiency"]), None)
    efficiency, reason = walk_forward_efficiency(-1.0, 10, -1.0, 10)
    assert math.isnan(efficiency)
    assert "no profit" in reason


def test_each_path_joins_one_unseen_result_for_every_group(search):
    paths, splits = combinatorial_paths(search.selection, CASH), search.plan.splits["combinatorial"]
    picks, groups = search.selection.picks["combinatorial"], search.plan.group_edges[:-1]
    assert len(paths.sharpes) == 5
    for path in range(5):
        trials = [picks[np.flatnonzero(splits.test[:, block])[path]].trial for block in groups]
        returns = search.returns[np.repeat(trials, np.diff(paths.group_bars)), np.arange(1000)]
        assert paths.sharpes[path] == pytest.approx(sharpe(returns - CASH))
        assert paths.total_returns[path] == pytest.approx(np.prod(1 + returns) - 1)
