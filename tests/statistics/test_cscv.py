import math
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import rankdata

import qoverfit as qo
from qoverfit.blocks import BlockTable, KeptChunks, even_edges
from tests.reference import reference


def literal(returns, edges):
    """Each split's winner and logit, straight from the definition."""
    rows = [np.arange(a, b) for a, b in pairwise(edges)]

    def sharpes(chosen):
        half = returns[np.concatenate([rows[block] for block in chosen])]
        spread = half.std(axis=0, ddof=1)
        return np.round(half.mean(axis=0) / np.where(spread > 1e-12, spread, np.inf), 11)

    for inside in combinations(range(len(rows)), len(rows) // 2):
        winner = sharpes(inside).argmax()
        rank = rankdata(sharpes(set(range(len(rows))) - set(inside)))[winner]
        yield winner, math.log(rank / (returns.shape[1] + 1 - rank))


def test_the_worked_example():
    inputs, expected, close = reference("cscv_small")
    result = qo.pbo(inputs["returns"], blocks=inputs["S"])
    assert list(result.winners) == expected["winner"]
    assert result.logits == close(expected["logit"])
    assert result.in_sample == close(expected["is_sharpe"])
    assert result.out_of_sample == close(expected["oos_sharpe"])
    assert result.probability == close(expected["pbo"])
    assert result.probability_of_loss == close(expected["prob_loss"])


@pytest.mark.parametrize(("case", "edge"), [("noise", 0), ("planted", 0.002)])
def test_reference_matrices(case, edge):
    _, expected, close = reference("cscv_random")
    returns = 0.01 * np.random.RandomState(0).standard_normal((800, 20))
    returns[:, 3] += edge
    result = qo.pbo(pd.DataFrame(returns), blocks=8)
    assert expected[case] == close(
        {
            "pbo": result.probability,
            "mean_logit": result.logits.mean(),
            "slope": result.slope,
            "intercept": result.intercept,
            "prob_loss": result.probability_of_loss,
            "first_order_dominance": result.dominance.first_order,
            "second_order_dominance": result.dominance.second_order,
        }
    )


def test_split_counts():
    inputs, expected, _ = reference("cscv_counts")
    returns = np.random.default_rng(0).normal(size=(80, 3))
    assert [len(qo.pbo(returns, blocks).logits) for blocks in inputs["S"]] == expected["splits"]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([2, 4, 6]), st.integers(2, 300), st.integers(0, 1))
def test_agrees_with_the_definition_on_sparse_trials(seed, blocks, trials, spare):
    random = np.random.default_rng(seed)
    returns = random.normal(size=(blocks * 4 + spare, trials))
    returns[:-2] *= random.random((len(returns) - 2, trials)) < 0.2
    result = qo.pbo(returns, blocks)
    winners, logits = zip(*literal(returns, spare + 4 * np.arange(blocks + 1)), strict=True)
    assert list(result.winners) == list(winners)
    assert result.logits == pytest.approx(logits)


def test_chunks_of_unequal_blocks_agree_with_the_definition():
    returns = np.random.default_rng(1).normal(0, 0.01, (203, 5000))
    edges = even_edges(203, 30)
    keep = np.arange(5000) % 7 > 0
    chunks = KeptChunks(BlockTable.from_returns(returns.T, edges, 252)).only(keep)
    result = qo.pbo(chunks, blocks=4)
    winners, logits = zip(*literal(returns[:, keep], edges[even_edges(30, 4)]), strict=True)
    assert list(result.winners) == list(np.flatnonzero(keep)[list(winners)])
    assert result.logits == pytest.approx(logits)


def test_the_two_ends():
    noise = np.random.default_rng(0).normal(0, 0.01, (160, 4))
    best = qo.pbo(noise + np.array([0.1, 0, 0, 0]), blocks=8)
    assert best.probability == 0
    assert best.dominance.first_order
    mirrored = np.vstack([noise, -noise])
    assert qo.pbo(mirrored, blocks=2).probability == 1


def test_noise_gives_one_half():
    _, expected, close = reference("pbo_behaviour")
    random = np.random.default_rng(0)
    found = [qo.pbo(random.normal(size=(1000, 50)), blocks=10).probability for _ in range(200)]
    assert [np.mean(found), np.std(found)] == close([expected["noise_mean"], expected["noise_sd"]])


def test_flat_and_duplicate_trials_are_dropped_and_counted():
    returns = np.random.default_rng(0).normal(-0.002, 0.01, (400, 9))
    returns[5] = 0.0
    copies = returns[:, :2].copy()
    copies[5] = -0.0
    padded = qo.pbo(np.column_stack([np.zeros((400, 3)), returns, copies]), blocks=8)
    assert (padded.trials, padded.dropped) == (9, 5)
    assert padded.logits == pytest.approx(qo.pbo(returns, blocks=8).logits)


def test_one_trial_is_undefined():
    result = qo.pbo(np.random.default_rng(0).normal(size=100))
    assert math.isnan(result.probability)
    assert "two distinct trials" in result.reason
    assert result.dominance is None


def test_dominance_over_a_sample_of_many_trials():
    returns = np.random.default_rng(0).normal(size=(64, 4000))
    random = qo.pbo(returns).dominance.random
    assert random.std() == pytest.approx(math.sqrt(31 / 29 / 32), rel=0.05)  # Student's t


@pytest.mark.peers
def test_agrees_with_phacker():
    from phacker.cscv import cscv

    returns = np.random.default_rng(0).normal(0, 0.01, (640, 200))
    probability, logits = cscv(returns, 16)
    result = qo.pbo(returns)
    assert result.probability == pytest.approx(probability)
    assert np.sort(result.logits) == pytest.approx(np.sort(logits))
