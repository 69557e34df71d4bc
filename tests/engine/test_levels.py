import operator
import pickle

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from numpy.testing import assert_array_equal

from qoverfit.engine.levels import Level, as_level
from tests.engine.samples import bars_for, gappy_prices

BARS = 17_000
COMPARISONS = (operator.gt, operator.ge, operator.lt, operator.le)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6),
    st.sampled_from([1e-9, 1, 1e9]),
    st.sampled_from([1e-15, 1e-7, 1e-3, 1, 1e12]),
    st.sampled_from([0, 1e-16, 1e-3, 1]),
    st.sampled_from([np.nan, np.inf, -np.inf, 0.0]),
)
def test_comparisons_are_exactly_numpys(seed, price, distance, apart, oddity):
    rng = np.random.default_rng(seed)
    close = price * rng.uniform(1, 2, BARS)
    one = close * (1 + distance * rng.normal(size=BARS))
    other = one + apart * distance * price * rng.normal(size=BARS)
    one[: rng.integers(600)] = np.nan
    other[rng.integers(BARS, size=3)] = oddity
    for left, right in ((one, other), (other, close)):
        for compare in COMPARISONS:
            quick = compare(as_level(left, close), as_level(right, close))
            assert_array_equal(quick, compare(left, right))


def test_a_long_indicator_acts_as_any_array():
    bars = bars_for(gappy_prices(0, BARS))
    mean = bars.sma(20)
    plain = np.array(mean)
    assert isinstance(mean, Level)
    assert type(mean - 1) is type(mean > bars.close) is np.ndarray
    assert type(bars.close.max()) is type(mean[-1]) is np.float64

    changed = mean.copy()
    changed[100:] = 0
    for own, expected in (
        (changed > bars.close, np.asarray(changed) > bars.frame["close"]),
        (mean[1:] > mean[:-1], plain[1:] > plain[:-1]),
        (mean > bars.frame["close"], plain > bars.frame["close"]),
        (pd.Series(mean).diff(), pd.Series(plain).diff()),
        (pickle.loads(pickle.dumps(mean)) > mean, np.zeros(BARS, bool)),
        (njit(lambda values: values * 2)(mean), plain * 2),
    ):
        assert_array_equal(own, expected)
