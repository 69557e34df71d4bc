import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from qoverfit import InputError, ml

FRAME = pd.DataFrame(
    np.random.default_rng(4).normal(size=(120, 2)).cumsum(axis=0),
    pd.date_range("2024-01-01", periods=120, freq="6h"),
    ["a", "b"],
)
EVERY = [
    ml.Difference(3),
    ml.Detrend(10),
    ml.Deseason("hour"),
    ml.Deseason("weekday"),
    ml.ScaleByVolatility(8),
]


def test_every_public_transformer_is_tested():
    public = {each for each in vars(ml).values() if hasattr(each, "fit_transform")}
    assert public == set(map(type, EVERY))


@pytest.mark.parametrize("transformer", EVERY, ids=str)
@settings(derandomize=True, deadline=None, max_examples=5)
@given(cut=st.integers(1, len(FRAME) - 1))
def test_later_rows_change_nothing_and_earlier_ones_are_remembered(transformer, cut):
    whole, early = clone(transformer), clone(transformer)
    expected = whole.fit_transform(FRAME)
    np.testing.assert_allclose(early.fit_transform(FRAME[:cut]), expected[:cut], atol=1e-10)
    np.testing.assert_allclose(early.transform(FRAME[cut:]), expected[cut:], atol=1e-10)
    np.testing.assert_allclose(whole.transform(FRAME[:cut]), expected[:cut], atol=1e-10)


def test_each_equals_its_definition():
    a, hours, row = FRAME["a"].to_numpy(), FRAME.index.hour, 50
    found = [clone(each).fit_transform(FRAME)["a"].iloc[row] for each in EVERY]
    same_day = FRAME.index.day_of_week[:row] == FRAME.index.day_of_week[row]
    weights = (1 - 2 / 9) ** np.arange(row, -1, -1)
    assert found == pytest.approx(
        [
            a[row] - a[row - 3],
            a[row] - np.polyval(np.polyfit(range(10), a[row - 9 : row + 1], 1), 9),
            a[row] - a[:row][hours[:row] == hours[row]].mean(),
            a[row] - a[:row][same_day].mean(),
            a[row] / np.sqrt(np.average(a[: row + 1] ** 2, weights=weights)),
        ]
    )


@pytest.mark.parametrize(
    ("transformer", "rows", "message"),
    [
        (ml.Difference(-1), FRAME, "lag=-1"),
        (ml.Detrend(), FRAME[::-1], "oldest first"),
        (ml.Deseason(), FRAME.to_numpy(), "indexed by time"),
        (ml.Deseason("month"), FRAME, "Unknown season"),
    ],
)
def test_bad_input_is_named(transformer, rows, message):
    with pytest.raises(InputError, match=message):
        transformer.fit_transform(rows)
