import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qoverfit as qo
from qoverfit import stats
from qoverfit.blocks import BlockTable, KeptChunks, even_edges
from qoverfit.validation.bootstrap import Bootstrap
from tests.reference import noise_and_ar1, reference

RETURNS = 0.01 * (
    np.random.RandomState(7).standard_normal((500, 6)) * [1, 1, 3, 1, 1, 1]
    + [0.12, 0.05, 0, 0, -0.05, -0.4]
)


def near(expected):
    return [pytest.approx(value, abs=0.006 if value < 0.02 else 0.02) for value in expected]


def literal(sums, bars, bootstrap):
    """The three tests from their definitions, on (rows, trials) and the bootstrap's own rows."""
    rows, totals = len(sums), sums.sum(axis=0)
    centred = sums - np.outer(bars / bars.sum(), totals)
    lag, stay = np.abs(np.subtract.outer(np.arange(rows), np.arange(rows))), 1 - 1 / bootstrap.block
    weights = (1 - lag / rows) * stay**lag + lag / rows * stay ** (rows - lag)
    errors = np.sqrt((centred * (weights @ centred)).sum(axis=0))
    draws = np.array([centred[drawn].sum(axis=0) for drawn in np.vstack(list(bootstrap.rows()))])
    t, z = totals / errors, draws / errors

    def p(drawn, observed):
        return (1 + (drawn >= observed).sum()) / (1 + len(drawn))

    shift = np.where(t < -math.sqrt(2 * math.log(math.log(rows))), t, 0)
    hansen = p(np.maximum((z + shift).max(axis=1), 0), max(t.max(), 0))
    order, adjusted = np.argsort(-t), np.empty(len(t))
    later = np.maximum.accumulate(z[:, order[::-1]], axis=1)[:, ::-1]
    adjusted[order] = np.maximum.accumulate([p(later[:, j], t[k]) for j, k in enumerate(order)])
    return [p(draws.max(axis=1), totals.max()), hansen, *adjusted]


def flatten(result):
    return [result.reality_check.p_value, result.spa.p_value, *result.romano_wolf.table.p_value]


def test_t_ratios_use_the_exact_bootstrap_variance():
    _, expected, close = reference("spa_statistics")
    assert list(stats.romano_wolf(RETURNS, block=5).table.t) == close(expected["t"])


def test_reference_p_values():
    _, expected, _ = reference("bootstrap_tests")
    options = {"reps": 10_000, "block": 5}
    hansen = qo.spa(RETURNS, **options)
    found = [hansen.lower, hansen.p_value, hansen.upper]
    assert found == near(expected["spa_p_fixed_scale"].values())
    assert [stats.reality_check(RETURNS, **options).p_value] == near([expected["reality_check_p"]])
    stepped = stats.romano_wolf(pd.DataFrame(RETURNS, columns=list("abcdef")), **options)
    assert list(stepped.table.p_value) == near(expected["stepm_adjusted_p"])
    assert list(stepped.superior()) == ["a"]
    confidence = stats.model_confidence_set(RETURNS, 0.1, **options)
    assert list(confidence.p_values) == near(expected["mcs_max_p"])
    assert list(confidence.members) == [0, 1, 2, 3]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6), st.integers(1, 30), st.floats(1, 20))
def test_agrees_with_the_definitions(seed, trials, block):
    random = np.random.default_rng(seed)
    returns = random.normal(random.normal(0, 0.3, trials), 1, (40, trials))
    result = stats.snooping_tests(returns, reps=200, block=block, seed=seed)
    expected = literal(returns, np.ones(40), Bootstrap(40, block, 200, seed))
    assert flatten(result) == pytest.approx(expected)
    assert result.spa.lower <= result.spa.p_value <= result.spa.upper


def test_chunks_of_unequal_blocks_agree_with_the_definitions():
    random = np.random.default_rng(0)
    returns = random.normal(random.normal(0, 0.002, (5000, 1)), 0.01, (5000, 203))
    table = BlockTable.from_returns(returns, even_edges(203, 30), 252)
    market = random.normal(0, 0.01, 30)
    result = stats.snooping_tests(KeptChunks(table), market, reps=200)
    expected = literal((table.returns - market).T, table.bars, Bootstrap(30, 1, 200, 0))
    assert flatten(result) == pytest.approx(expected)


def test_resamples_have_the_stated_runs_and_variance():
    bootstrap = Bootstrap(100, 5, 20_000, 0)
    rows = np.vstack(list(bootstrap.rows())).astype(int)
    assert (np.diff(rows) % 100 == 1).mean() == pytest.approx(0.8 + 0.2 / 100, abs=0.002)
    assert np.bincount(rows.ravel()) == pytest.approx(20_000, rel=0.04)
    series = noise_and_ar1()[1][:100]
    centred = series - series.mean()
    exact = bootstrap.variances(centred[None])[0]
    assert centred[rows].sum(axis=1).var() == pytest.approx(exact, rel=0.04)


def test_noise_is_rejected_one_time_in_twenty():
    random = np.random.default_rng(0)
    p_values = [qo.spa(random.normal(size=(250, 10)), reps=199).p_value for _ in range(300)]
    assert 0.02 < np.mean(np.array(p_values) <= 0.05) < 0.1


def test_a_benchmark_is_subtracted():
    market = np.random.default_rng(0).normal(0.001, 0.01, 500)
    assert qo.spa(RETURNS + market[:, None], market, block=5).p_value == (
        qo.spa(RETURNS, block=5).p_value
    )


def test_constant_trials_are_left_out():
    padded = qo.spa(np.column_stack([RETURNS, np.zeros(500), np.full(500, 0.1)]))
    assert (padded.p_value, padded.dropped) == (qo.spa(RETURNS).p_value, 2)
    nothing = stats.snooping_tests(np.zeros((50, 2)))
    assert np.isnan(flatten(nothing)).all()
    assert "vary" in nothing.spa.reason


def test_copies_share_their_place_in_the_confidence_set():
    alone = stats.model_confidence_set(RETURNS).p_values
    copied = stats.model_confidence_set(RETURNS[:, [0, 1, 2, 3, 4, 5, 1]]).p_values
    assert list(copied) == [*alone, alone[1]]
    assert list(stats.model_confidence_set(RETURNS[:, 0]).p_values) == [1]


def test_block_length():
    _, expected, close = reference("block_length")
    noise, series = noise_and_ar1()
    assert stats.block_length(series) == close(expected["stationary_x"])
    assert stats.block_length(noise) == close(expected["stationary_e"])
    assert stats.block_length(np.zeros(50)) == 1


@pytest.mark.peers
def test_agrees_with_arch():
    from arch.bootstrap import MCS, SPA, optimal_block_length

    theirs, ours = {"block_size": 5, "reps": 5000, "seed": 0}, {"block": 5, "reps": 5000}
    for studentize, test, kind in (
        (True, qo.spa, "consistent"),
        (False, stats.reality_check, "upper"),
    ):
        peer = SPA(np.zeros(500), -RETURNS, studentize=studentize, **theirs)
        peer.compute()
        assert test(RETURNS, **ours).p_value == pytest.approx(peer.pvalues[kind], abs=0.02)
    peer = MCS(-RETURNS, 0.05, method="max", **theirs)
    peer.compute()
    found = stats.model_confidence_set(RETURNS, **ours).p_values
    assert list(found) == pytest.approx(list(peer.pvalues.sort_index().Pvalue), abs=0.025)
    series = noise_and_ar1()[1]
    assert stats.block_length(series) == pytest.approx(optimal_block_length(series).iloc[0, 0])
