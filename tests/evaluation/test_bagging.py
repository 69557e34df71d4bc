import numpy as np
import pytest

from qoverfit.errors import InputError
from qoverfit.validation.bagging import bagged_mix
from tests.evaluation.searches import MERITS, Search, random_positions, sharpe


def mix_of(search, objective="sharpe", min_trades=0, seed=0):
    return bagged_mix(
        search.chunks, search.selection, search.replay, objective, min_trades, seed=seed
    )


def test_the_mix_is_an_account_shared_out_at_the_split():
    search = Search(*random_positions(200, 600, seed=0), cash=0.0001)
    mix = mix_of(search)
    assert len(mix.weights) == len(mix.tested_weights) == 20
    assert sum(mix.weights.values()) == pytest.approx(1)
    growth = np.cumprod(1 + search.returns[list(mix.tested_weights), search.split :], axis=1)
    equity = np.append(1, list(mix.tested_weights.values()) @ growth)
    assert mix.mix.sharpe == pytest.approx(sharpe(equity[1:] / equity[:-1] - 1.0001))
    assert mix.mix.total_return == pytest.approx(equity[-1] - 1)
    assert mix == mix_of(search)


@pytest.mark.parametrize("objective", MERITS)
def test_only_the_weights_to_trade_see_the_test_window(objective):
    positions, market = random_positions(15, 600, seed=1)
    before = mix_of(Search(positions, market, objective=objective), objective)
    market[420:] = positions[7, 420:] * abs(market[420:]) * 5
    after = mix_of(Search(positions, market, objective=objective), objective)
    assert after.tested_weights == before.tested_weights
    assert after.weights[7] > before.weights.get(7, 0)


def test_the_mix_beats_one_winner_among_many_like_edges():
    leads = []
    for seed in range(10):
        positions, market = random_positions(30, 800, seed)
        informed = np.random.default_rng(seed + 100).random(positions.shape) < 0.08
        mix = mix_of(Search(np.where(informed, np.sign(market), positions), market))
        leads.append(mix.mix.sharpe - mix.single.sharpe)
    assert np.mean(leads) > 0.5


def test_there_is_no_mix_without_a_winner():
    with pytest.raises(InputError, match="nothing to mix: no trial"):
        mix_of(Search(*random_positions(3, 300, seed=2), min_trades=999), min_trades=999)
