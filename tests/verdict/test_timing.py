import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qoverfit as qo
from qoverfit.blocks import Timing, TimingBasis, block_sums, even_edges
from qoverfit.market.simulated import MARKETS
from tests.verdict.searches import YEAR, noise, per_bar


def moves_of(prices):
    opens = prices["open"].to_numpy()
    return np.append(opens[1:], prices["close"].iloc[-1]) / opens - 1


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 1000), st.integers(24, 200), st.integers(2, 16))
def test_block_sums_expand_to_what_a_loop_over_bars_gives(seed, bars, blocks):
    moves, edges = noise(bars, seed) + 0.002, even_edges(bars, blocks)
    position = np.random.default_rng(seed).choice([-1, 0, 0.5, 1], bars)
    basis = TimingBasis(moves, YEAR)
    series = np.array(basis.series())
    powers = (block_sums(series * position**power, edges)[:, None] for power in (1, 2))
    expanded = basis.from_sums(block_sums(series, edges), *powers)
    mixed = Timing.of_mix(per_bar(basis, position[None]), edges)

    centre, slow = np.average(position, weights=basis.weight), np.zeros((5, blocks))
    for bar in range(bars):
        score = (position[bar] - centre) * basis.shock[bar]
        floor = (position[bar] - centre) ** 2 * np.mean(basis.shock**2)
        active = (position[bar] - position.mean()) * (moves[bar] - moves.mean())
        slow[:, np.searchsorted(edges, bar, "right") - 1] += (
            score,
            score**2,
            floor,
            active,
            active**2,
        )
    for timing in expanded, mixed:
        *by_block, passive, _ = vars(timing).values()
        assert np.vstack(by_block) == pytest.approx(slow, abs=1e-9)
        assert passive.sum() + timing.active.sum() == pytest.approx(position @ moves)


def test_the_markets_drift_changes_no_timing_return():
    moves, position = noise(500), (noise(500, seed=1) > 0)[None] * 1.0
    level, rising = (per_bar(TimingBasis(moves + drift, YEAR), position)[:3] for drift in (0, 0.01))
    assert np.array(rising) == pytest.approx(np.array(level), abs=1e-9)


def test_the_weights_learn_that_falls_raise_volatility():
    moves = moves_of(MARKETS["null_drift"](0, 20_000))
    basis = TimingBasis(moves, YEAR)
    size = np.abs(basis.shock) / np.abs(basis.shock).mean()
    fell, rose = (sign * moves[:-1] > 2 * moves.std() for sign in (-1, 1))
    assert np.abs(moves[1:][fell]).mean() > 1.15 * np.abs(moves[1:][rose]).mean()
    assert [size[1:][after].mean() for after in (fell, rose)] == pytest.approx([1, 1], abs=0.1)


def test_a_trend_rule_is_not_handicapped_by_the_mean_that_is_taken_out():
    ours, plain = [], []
    for seed in range(300):
        moves = noise(440, seed)
        position = (np.convolve(moves, np.ones(40), "valid")[:-1] > 0) * 1.0
        score = per_bar(TimingBasis(moves[40:], YEAR), position[None])[0]
        active = (position - position.mean()) * (moves[40:] - moves[40:].mean())
        ours.append(score.sum() / np.linalg.norm(score))
        plain.append(active.sum() / np.linalg.norm(active))
    assert np.mean(plain) < -0.2
    assert abs(np.mean(ours)) < 0.12


@pytest.mark.parametrize("moves", [np.zeros(50), np.full(50, 0.01), np.r_[np.zeros(49), 0.5]])
def test_flat_prices_give_finite_weights(moves):
    basis = TimingBasis(moves, YEAR)
    assert np.isfinite(basis.shock).all()
    assert (basis.weight > 0).all()


def test_a_stop_is_credited_with_the_whole_bar_that_hit_it():
    prices = MARKETS["null_gappy"](0, 600)
    grid = {"drop": [0.01], "lookback": [1], "hold": [1], "stop": [0.002]}
    study = qo.analyze(prices, "dip", grid, workers=1)
    assert (study.trades["exit_reason"] == "stop").sum() > 30
    position = prices.index.isin(study.trades["entry_time"])[study.source.warmup :] * 1.0
    moves = moves_of(prices)[study.source.warmup :]
    active = study.chunks.rows(np.array([0])).timing.active.sum()
    assert active == pytest.approx((position - position.mean()) @ moves)
