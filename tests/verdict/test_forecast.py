import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

import qoverfit as qo
from qoverfit.market.simulated import MARKETS
from qoverfit.validation.verdict import decide, luck
from tests.verdict.searches import (
    BARS,
    coins,
    cousins,
    evidence_of,
    exactly,
    planted,
    table_of,
    verdict_of,
)

CROSSOVER = {"fast": [4], "slow": [50]}


def test_the_stories_match_numerical_integration():
    positions = cousins(5)
    table = table_of(positions, planted(positions[1], 0.8))
    scores, stories = luck.standardise(table), evidence_of(table, winner=0).stories
    sizes, step = np.linspace(-70, 90, 32_001, retstep=True)
    parts = [(0.5, 3.5, 1.5), (0.1, 7, 7), (0.4, math.sqrt(10), math.sqrt(10) / 2)]

    def prior(scale):
        return step * sum(p * norm.pdf(sizes, scale * m, scale * s) for p, m, s in parts)

    live = ended = 0.0
    ends = np.linspace(0.1, 0.9, 17)
    chances = (ends * (1 - ends)) ** 2 / sum((ends * (1 - ends)) ** 2)
    for trial, (z, weight) in enumerate(zip(scores.z, scores.weights, strict=True)):
        live += weight * prior(1) @ np.exp(sizes * z - sizes**2 / 2)
        for block, chance in zip(np.round(128 * ends).astype(int), chances, strict=True):
            early, share = scores.steps[trial, :block].sum(), scores.shares[trial, :block].sum()
            stray = (early - share * z) ** 2 / (share * (1 - share))
            excused = math.exp(-stray * (1 - 1 / scores.burstiness[trial]) / 2)
            likelihood = np.exp(sizes * early - share * sizes**2 / 2)
            ended += weight * chance * excused * prior(1.3) @ likelihood
    odds = np.array([20 * scores.weights.sum(), 7 * live, 3 * ended])
    assert stories.chance_live(1) == pytest.approx(odds[1] / odds.sum())
    assert stories.chance_ended() == pytest.approx(odds[2] / odds[1:].sum())


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 99), st.floats(-3, 6), st.sampled_from([32, 256, BARS]), st.floats(0, 0.01))
def test_the_figures_add_up_whatever_the_search(seed, sharpe, bars, cost):
    positions = cousins(4, bars, seed)
    positions[:, :2] = 0, 1
    verdict = verdict_of(positions, planted(positions[0], sharpe, seed) + 0.0005, cost)
    assert len(verdict.reasons) <= 5
    assert "nan" not in " ".join([verdict.sentence, *verdict.reasons])
    if bars > 32:
        low, high = verdict.expected_range
        assert 0 <= verdict.p_value <= 1
        assert low <= verdict.expected_sharpe <= high
        left = verdict.backtest_sharpe - verdict.drift - verdict.selection
        assert left == pytest.approx(verdict.expected_sharpe)


def test_plain_evidence_of_a_large_edge_is_hardly_shrunk():
    verdict = verdict_of(coins(20), exactly(coins(20)[0], 4.0))
    timing = verdict.backtest_sharpe - verdict.drift
    assert 0.93 * timing < verdict.expected_sharpe <= timing


def test_a_lucky_winner_is_expected_to_pay_its_costs_and_no_more():
    positions, cost = coins(200), 0.001
    verdict = verdict_of(positions, planted(positions[0], 0.0), cost)
    # A quarter of the tosses buy and a quarter sell, 64 times a year, against a risk of 8%.
    assert verdict.expected_sharpe == pytest.approx(-32 * cost / 0.08, abs=0.07)


def test_a_short_history_leaves_room_for_an_edge_that_it_cannot_see():
    short, long = (coins(1, bars) for bars in (256, 16 * BARS))
    assert verdict_of(short, exactly(short[0], 0.0)).expected_range[1] > 0.8
    assert verdict_of(long, exactly(long[0], 0.0)).expected_range[1] < 0.1


def test_drift_counts_only_in_the_figure_that_says_so():
    moves = exactly(coins()[0], 1.0)
    level, rising = (verdict_of(coins(), moves + drift) for drift in (0.0, 0.001))
    assert rising.expected_sharpe == pytest.approx(level.expected_sharpe)
    assert rising.p_value == pytest.approx(level.p_value)
    gained = rising.backtest_sharpe - level.backtest_sharpe
    assert gained > 1
    assert rising.expected_with_drift - level.expected_with_drift == pytest.approx(gained, abs=0.03)


def test_the_size_of_the_account_changes_no_forecast():
    prices = MARKETS["trend_weak"](3, 2760)
    whole, tiny = (
        qo.analyze(prices, "sma_cross", CROSSOVER, workers=1, **terms).evidence.winner
        for terms in ({}, {"shares": 10, "capital": 1e6})
    )
    for figure in ("z", "timing_sharpe", "passive_sharpe", "risk_ratio"):
        assert getattr(tiny, figure) == pytest.approx(getattr(whole, figure))


def test_the_cash_rate_comes_off_the_drift_and_not_the_timing():
    prices = MARKETS["trend_weak"](3, 2760)
    free, dear = (
        qo.analyze(prices, "sma_cross", CROSSOVER, workers=1, cash_rate=rate).verdict
        for rate in (0.0, 0.04)
    )
    assert dear.p_value == pytest.approx(free.p_value)
    lost = free.backtest_sharpe - dear.backtest_sharpe
    assert lost > 0.05
    assert free.expected_with_drift - dear.expected_with_drift == pytest.approx(lost, abs=0.02)


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_an_edge_that_ends_is_dated(share):
    positions = cousins(10)
    moves = exactly(positions[0], np.where(np.arange(BARS) < share * BARS, 3.0, 0.0))
    verdict = verdict_of(positions, moves, winner=0)
    decay = verdict.decay
    assert verdict.label == "decayed"
    assert decay.block == pytest.approx(128 * share, abs=7)
    assert (decay.sharpe_before, decay.sharpe_after) == pytest.approx((3, 0), abs=0.4)
    assert verdict.expected_sharpe < 0.3
    assert f"{decay.sharpe_before:.2f} before" in " ".join(verdict.reasons)


def test_an_edge_that_starts_late_has_not_decayed():
    moves = exactly(coins()[0], np.where(np.arange(BARS) < BARS / 2, 0.0, 3.0))
    verdict = decide(evidence_of(table_of(coins(), moves)))
    assert verdict.label == "edge"
    assert verdict.decay.probability < 0.01
