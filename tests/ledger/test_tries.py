"""The correction itself, on made-up searches whose correlations are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from qoverfit.ledger.race import luck_ceiling
from qoverfit.validation import tries
from qoverfit.validation.cells import Cells, aligned
from qoverfit.validation.sketch import Sketch

DAY = 86_400_000_000
STAMPS = (12_000 + np.arange(2500)) * DAY


def sketch(rows, stamps=STAMPS):
    cells = Cells.of(stamps, np.atleast_2d(rows))
    return Sketch(cells, cells, replace(cells, values=-cells.values))


def noise(seed, *shape):
    return np.random.default_rng(seed).standard_normal((*shape, len(STAMPS)))


def novelty(new, *earlier):
    return tries.place(new, 1.0, 0.16, [tries.Try(old, 1.0, 0.0) for old in earlier])[0]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(0, 1000), st.integers(-(10**15), 10**15), st.integers(1, 10**11))
def test_cells_of_any_two_spans_line_up_as_a_group_by_does(seed, origin, step):
    rng = np.random.default_rng(seed)
    stamps, values = origin + rng.integers(1, 4, 900).cumsum() * step, rng.normal(size=900)
    whole, part = Cells.of(stamps, values[None]), Cells.of(stamps[600:], values[None, 600:])
    assert 128 <= whole.values.shape[1] <= 257
    late = pd.Series(np.where(np.arange(900) < 600, 0, values)).groupby(stamps // whole.width).sum()
    expected = late.reindex(range(whole.first, whole.end), fill_value=0)
    np.testing.assert_allclose(aligned([whole, part])[1][0], expected, atol=1e-12)


@pytest.mark.parametrize("correlation", [0.7, 0.9, 0.99])
def test_a_trials_novelty_is_its_chance_of_passing_where_the_other_does_not(correlation):
    one, other = noise(0, 2)
    old, new = sketch(one), sketch(correlation * one + np.sqrt(1 - correlation**2) * other)
    first, second = (each.sample.values[0] for each in (old, new))
    measured = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    both = stats.multivariate_normal(cov=[[1, measured], [measured, 1]]).cdf([-1.96, -1.96])
    assert novelty(new, old) == pytest.approx(1 - both / 0.025, abs=0.08)


def test_an_unrelated_or_reversed_search_is_a_whole_idea_and_a_copy_is_the_least():
    grid = noise(1, 40)
    assert novelty(sketch(noise(2, 40)), sketch(grid)) == 1
    assert novelty(sketch(-grid[0]), sketch(grid[0])) == 1
    assert novelty(sketch(grid), sketch(noise(2, 40)), sketch(grid)) == tries.LEAST_NOVELTY


def test_another_warm_up_leaves_a_copy_a_copy():
    grid = noise(3, 10)
    assert novelty(sketch(grid[:, 37:], STAMPS[37:]), sketch(grid)) < 0.25


def test_the_same_shape_at_another_time_is_unrelated():
    grid = noise(3, 10)
    assert novelty(sketch(grid, STAMPS + 2500 * DAY), sketch(grid)) == 1


def test_a_trial_taken_from_a_search_gets_that_searchs_p_value():
    grid = noise(4, 5)
    _, allowance = tries.place(sketch(grid), 2.8, 0.3, [])
    assert tries.after_selection(2.8, 0.3, allowance) == 0.3

    def taken(trial, z):
        earlier = [tries.Try(sketch(grid), 2.8, allowance)]
        cost, inherited = tries.place(sketch(trial), z, stats.norm.sf(z), earlier)
        return cost, tries.after_selection(z, stats.norm.sf(z), inherited)

    assert taken(grid[0], 2.8) == pytest.approx((tries.LEAST_NOVELTY, 0.3))
    assert taken(grid[1], 2.5) == pytest.approx((tries.LEAST_NOVELTY, 0.3))
    assert taken(-grid[4], 2.8) == pytest.approx((1, 0.3))
    assert taken(noise(5), 2.8) == pytest.approx((1, stats.norm.sf(2.8)))


@pytest.mark.parametrize(("ideas", "promised"), [(1, 0.05), (20, 0.11), (100_000, 0.13)])
def test_stopping_at_the_first_pass_keeps_to_the_promised_rate(ideas, promised):
    levels = 1 - 0.95 ** (1 / np.arange(1, ideas + 1) ** tries.SPENDING)
    assert tries.spend(levels[-1], ideas) == pytest.approx(0.05)
    assert 1 - np.prod(1 - levels) == pytest.approx(promised - 0.003, abs=0.004)


def test_lucks_ceiling_is_the_quantile_of_a_simulated_best():
    allowances, years = np.array([0.0, 1.5, 0.7]), np.array([4.0, 9.0, 1.0])
    draws = np.random.default_rng(0).standard_normal((100_000, 3))
    best = np.maximum.accumulate((draws + allowances) / np.sqrt(years), axis=1)
    found = luck_ceiling(
        *(allowances + np.array([[0], [1.645]])) / np.sqrt(years), np.ones(3), 0.95
    )
    np.testing.assert_allclose(found, np.quantile(best, 0.95, axis=0), atol=0.02)
