from functools import partial

import numpy as np
import pandas as pd
import pytest

from qoverfit import InputError, stats

GOOD = pd.DataFrame(np.random.default_rng(0).normal(0, 0.01, (64, 3)), columns=list("abc"))
STATISTICS = [
    stats.block_length,
    stats.bootstrap_ranges,
    partial(stats.deflated_sharpe, trials=5),
    partial(stats.haircuts, trials=5, bars_per_year=252),
    stats.minimum_track_record,
    stats.model_confidence_set,
    stats.pbo,
    stats.probabilistic_sharpe,
    stats.reality_check,
    stats.reordered_drawdown,
    stats.romano_wolf,
    stats.sharpe_standard_error,
    stats.spa,
]


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize(
    ("returns", "words"),
    [
        (GOOD.a.mask(GOOD.index == 7), "nan at row 7"),
        (GOOD.a.astype("Float64").mask(GOOD.index == 7), "nan at row 7"),
        (GOOD.replace(GOOD.b[9], -np.inf), "-inf at row 9 of column b"),
        (np.zeros((20, 2, 2)), "shape"),
        (np.zeros((20, 0)), "shape"),
        (None, "shape"),
        ([0.01], "1 rows"),
        (["up"] * 20, "not all numbers"),
        (pd.Series(pd.date_range("2020", periods=20)), "not all numbers"),
        (GOOD.assign(day=pd.Timestamp("2020")), "not all numbers"),
    ],
)
def test_unusable_returns_are_refused(statistic, returns, words):
    with pytest.raises(InputError, match=words):
        statistic(returns)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (partial(stats.pbo, GOOD, 7), "even"),
        (partial(stats.pbo, GOOD, 30), "155,117,520 splits"),
        (partial(stats.pbo, GOOD, 10**9), "splits"),
        (partial(stats.pbo, GOOD.T), "time running down"),
        (partial(stats.spa, GOOD, reps=0), "reps=0"),
        (partial(stats.spa, GOOD, reps=10**9), "too many"),
        (partial(stats.spa, GOOD, block=0.5), "block=0.5"),
        (partial(stats.spa, GOOD, seed=-1), "seed=-1"),
        (partial(stats.spa, GOOD, np.zeros(10)), "10 rows"),
        (partial(stats.spa, GOOD, GOOD.a[::-1]), "index differs"),
        (partial(stats.probabilistic_sharpe, GOOD), "3 columns"),
        (partial(stats.deflated_sharpe, GOOD.a), "trials=N"),
        (partial(stats.deflated_sharpe, GOOD, 2), "3 or more"),
        (partial(stats.bootstrap_ranges, GOOD.a, 90), "below 1"),
        (partial(stats.reordered_drawdown, [120.0, -45.0]), "fractions"),
        (partial(stats.adjusted_p, [0.1, 5]), "0 to 1"),
        (partial(stats.adjusted_p, [0.1], "holme"), "Did you mean 'holm'"),
    ],
)
def test_unusable_options_are_refused(call, words):
    with pytest.raises(InputError, match=words):
        call()
