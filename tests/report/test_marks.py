import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from qoverfit.report.charts import marks


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(2, 200_000), st.integers(0, 99))
def test_a_thinned_series_is_short_and_keeps_its_ends_and_extremes(length, seed):
    values = np.random.default_rng(seed).standard_t(3, length)
    values[: length // 3] = np.nan
    kept = marks.thin(values)
    assert len(kept) <= 802
    assert {0, length - 1, np.nanargmin(values), np.nanargmax(values)} <= set(kept)
    assert (np.diff(kept) > 0).all()
    assert kept[-1] == length - 1


def test_a_thinned_cloud_keeps_its_extremes_and_its_strays():
    x, y = np.random.default_rng(0).normal(size=(2, 100_000))
    x[5], y[5], y[6] = 4.0, -4.0, np.nan
    kept = set(marks.thin_points(x, y))
    assert len(kept) < 2100
    assert {5, x.argmin(), x.argmax(), np.nanargmin(y), np.nanargmax(y)} <= kept
    assert 6 not in kept
