import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qoverfit.errors import InputError
from qoverfit.validation.plan import block_edges, make_plan


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.integers(24, 400) | st.integers(24, 20_000),
    st.floats(0, 1),
    st.integers(2, 8),
    st.integers(0, 30) | st.integers(0, 10**6),
    st.integers(0, 30) | st.integers(0, 10**6),
)
def test_every_split_trains_and_keeps_its_distance(bars, share, folds, purge, lookback):
    split = 4 + int(share * (bars - 8))
    edges = block_edges(bars, split, folds=folds)
    assert (edges[0], edges[-1]) == (0, bars)
    assert split in edges
    assert np.diff(edges).min() >= 1
    plan = make_plan(edges, split, folds=folds, purge=purge, lookback=lookback)
    assert plan.purge == purge or any("purge was cut" in note for note in plan.notes)
    for name, splits in plan.splits.items():
        for blocks in zip(splits.train, splits.test, strict=True):
            train, test = (np.flatnonzero(np.repeat(mask, np.diff(edges))) for mask in blocks)
            assert len(train)
            assert len(test)
            after = np.searchsorted(test, train)
            nearest = np.minimum(
                abs(train - test[after.clip(max=len(test) - 1)]), abs(train - test[after - 1])
            )
            assert nearest.min() > (0 if name == "holdout" else plan.purge)
            if name in ("holdout", "anchored", "rolling"):
                assert train[-1] < test[0]
    assert (plan.splits["k_fold"].test.sum(axis=0) == 1).all()


@pytest.mark.parametrize(("bars", "blocks"), [(30, 16), (160, 64), (2560, 128), (5_000_000, 128)])
def test_blocks_are_near_equal_and_fewer_for_short_histories(bars, blocks):
    sizes = np.diff(block_edges(bars, int(0.7 * bars)))
    assert len(sizes) == blocks
    assert sizes.max() <= 1.02 * sizes.min() + 2


def test_the_embargo_covers_the_rules_longest_window():
    edges = block_edges(2560, 1800)
    plan = make_plan(edges, 1800, purge=10, lookback=100)
    train, test = plan.splits["k_fold"].train[0], plan.splits["k_fold"].test[0]
    assert 110 <= edges[:-1][train][0] - edges[1:][test][-1] < 150
    assert plan.notes == ()


def test_a_rolling_window_keeps_its_length():
    plan = make_plan(block_edges(2560, 1800), 1800, purge=10)
    assert len(set(plan.splits["rolling"].train.sum(axis=1))) == 1
    assert plan.splits["anchored"].train[:, 0].all()


@pytest.mark.parametrize(
    ("bars", "split", "folds", "message"),
    [
        (20, 14, 5, "too few bars to split: 20"),
        (100, 98, 5, "98 in sample and 2 out of sample"),
        (100, -5, 5, "0 in sample"),
        (30, 20, 9, "from 2 to 8"),
        (1000, 700, 1, "folds=1"),
        (1000, 700, 2.5, "folds=2.5"),
    ],
)
def test_what_cannot_be_split_is_refused(bars, split, folds, message):
    with pytest.raises(InputError, match=message):
        block_edges(bars, split, folds=folds)
