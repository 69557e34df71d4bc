import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from qoverfit.blocks import Timing, even_edges
from qoverfit.validation.verdict import decide, luck
from tests.verdict.searches import (
    BARS,
    coins,
    cousins,
    evidence_of,
    exactly,
    noise,
    planted,
    table_of,
)


def slow_p_value(table):
    """The documented test, a trial at a time, drawn from the full correlation matrix."""
    timing, trades = table.timing, table.trades.sum(axis=1)
    z = []
    for score, squares, floor in zip(
        timing.score, timing.score_squares, timing.score_floor, strict=True
    ):
        z.append(sum(score) / math.sqrt(max(sum(squares), sum(floor), 128 * score.var() / 1.3)))
    weights = trades / (trades + 50)
    normal = np.random.default_rng(7).multivariate_normal
    draws = normal(np.zeros(len(z)), np.corrcoef(timing.score), 40_000)
    pooled = np.mean(np.exp(1.5 * draws) @ weights >= np.exp(1.5 * np.array(z)) @ weights)
    statistic = np.log(np.average(np.exp(1.5 * np.array(z)), weights=weights)) / 1.5
    return statistic, min(1 - (1 - pooled) ** (1 / 0.9), len(z) * norm.sf(max(z)) / 0.1)


@pytest.mark.parametrize("sharpe", [0.0, 0.4, 0.65])
def test_the_p_value_matches_a_literal_version(sharpe):
    positions = np.vstack([cousins(12), coins(4, seed=5, hold=32)])
    table = table_of(positions, exactly(positions[0], sharpe))
    statistic, p_value = slow_p_value(table)
    evidence = evidence_of(table)
    assert evidence.statistic == pytest.approx(statistic)
    assert evidence.p_value == pytest.approx(p_value, abs=3 * math.sqrt(p_value / luck.DRAWS))


@pytest.mark.parametrize("sharpe", [0.2, 0.5, 1.0, 1.4])
def test_one_trial_gets_the_normal_tail_even_beyond_the_draws(sharpe):
    evidence = evidence_of(table_of(coins(), exactly(coins()[0], sharpe)))
    assert norm.isf(evidence.p_value) == pytest.approx(evidence.winner.z, abs=0.15)


def test_the_same_winner_means_less_in_a_wider_search():
    positions = coins(200)
    moves = exactly(positions[0], 0.8)
    few, some, many = (evidence_of(table_of(positions[:n], moves), 0) for n in (1, 10, 200))
    assert few.p_value < 0.01 < some.p_value < many.p_value
    assert many.p_value > 0.1


def test_a_lone_edge_is_not_drowned_by_a_crowd_of_like_trials():
    positions = np.vstack([coins(seed=9), cousins(400, own=0.02)])
    evidence = evidence_of(table_of(positions, exactly(positions[0], 1.45)))
    assert luck.tail_probability(evidence.statistic, evidence.null) > 0.05
    assert evidence.p_value < 0.02


def test_returns_that_echo_each_other_are_not_counted_as_separate_evidence():
    table, passed = table_of(coins(), noise()), 0
    for seed in range(150):
        echoed = np.convolve(noise(BARS + 4, seed), np.ones(5), "valid")[None]
        timing = Timing.from_bars(echoed, echoed, echoed, even_edges(BARS, 128), 0 * echoed)
        passed += luck.standardise(replace(table, timing=timing)).z[0] > 1.645
    assert passed < 0.13 * 150  # bar by bar it would be 23%


def test_many_small_wins_that_a_few_losses_pay_for_are_no_edge():
    passed = 0
    for seed in range(60):
        position = coins(seed=seed)
        crash = np.random.default_rng(seed).random(BARS) < 0.03
        moves = noise(seed=seed) + position[0] * 0.07 * (0.03 - crash)
        passed += evidence_of(table_of(position, moves)).p_value <= 0.05
    assert passed <= 9


def test_earlier_and_unseen_tries_raise_the_p_value_and_lower_the_forecast():
    positions = cousins(10)
    evidence = evidence_of(table_of(positions, exactly(positions[0], 1.0)))
    alone, unseen = decide(evidence), decide(evidence, trials=1000)
    assert unseen.p_value == pytest.approx(1 - (1 - alone.p_value) ** 100)
    assert (alone.label, unseen.label) == ("edge", "overfit")
    assert unseen.expected_sharpe < alone.expected_sharpe
    assert unseen.detectable_sharpe > alone.detectable_sharpe
    assert "all 1,000 tries" in unseen.reasons[0]
    earlier = decide(evidence, p_value=unseen.p_value)
    assert earlier.expected_sharpe == pytest.approx(unseen.expected_sharpe)
    assert decide(evidence, p_value=1e-9).p_value == alone.p_value


@pytest.mark.parametrize(
    "positions", [coins(1), coins(30), cousins(30)], ids=["one", "unlike", "alike"]
)
def test_the_stated_edge_is_detected_about_four_times_in_five(positions):
    stated = decide(evidence_of(table_of(positions, noise()), 0))
    found = [
        evidence_of(table_of(positions, planted(positions[0], stated.detectable_sharpe, seed)), 0)
        for seed in range(100)
    ]
    assert 0.68 <= np.mean([each.p_value <= 0.05 for each in found]) <= 0.92
    assert stated.smaller_sharpe < stated.detectable_sharpe
    longer = (stated.detectable_sharpe / stated.smaller_sharpe) ** 2
    assert stated.years_needed == pytest.approx(10 * longer)


def test_one_trial_needs_the_textbook_sharpe_ratio():
    verdict = decide(evidence_of(table_of(coins(), noise())))
    textbook = (norm.isf(0.05) + norm.ppf(0.8)) / math.sqrt(10)
    assert verdict.detectable_sharpe == pytest.approx(textbook, abs=0.04)
