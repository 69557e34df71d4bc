import numpy as np
import pytest

import qoverfit as qo
from qoverfit.validation.cells import moments
from qoverfit.validation.paired import compare_sharpes

STAMPS = (12_000 + np.arange(2520)) * 86_400_000_000


def compared(rows, firsts=None):
    firsts = firsts or [0] * len(rows)
    cells = (moments(STAMPS[at:], row[at:], 252) for row, at in zip(rows, firsts, strict=True))
    return compare_sharpes(dict(zip("abcde", cells, strict=False)), seed=0)


def returns(seed, sharpes, correlation=0.5):
    shared, *own = np.random.default_rng(seed).standard_normal((len(sharpes) + 1, len(STAMPS)))
    shocks = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * np.array(own)
    return 0.01 * (shocks + np.array(sharpes)[:, None] / np.sqrt(252))


def test_the_interval_is_that_of_jobson_korkie_and_memmel_with_a_margin():
    widths = []
    for seed in range(10):
        rows = returns(seed, [1.0, 1.0])
        table = compared(rows).table
        sharpes = [qo.metrics(row, bars_per_year=252).sharpe for row in rows]
        np.testing.assert_allclose(table.loc[["a", "b"], "sharpe"], sharpes)
        widths.append((table["high"] - table["low"]).iloc[1] / 2)
    variance = (2 * (1 - 0.5) + (1 - 0.5**2) / 252) / 2520
    assert np.mean(widths) == pytest.approx(1.15 * 1.96 * np.sqrt(variance * 252), rel=0.06)


def test_leverage_is_not_merit():
    steady = returns(0, [1.5])[0]
    table = compared([steady, 5 * steady + returns(1, [0.0])[0] / 10]).table
    assert table["tied"].all()


def test_equal_versions_are_seldom_parted_and_a_worse_one_is():
    parted = sum(not compared(returns(s, [0.5, 0.5])).table["tied"].all() for s in range(40))
    assert parted <= 5
    table = compared(returns(0, [2.0, 0.0, 2.0])).table
    assert table["tied"].to_dict() == {"a": True, "b": False, "c": True}


def test_the_data_said_to_be_needed_would_show_the_gap_four_times_in_five():
    paired = compared(returns(3, [0.5, 0.5]))
    row = paired.table.iloc[1]
    error = (row["high"] - row["low"]) / 2 / 1.96
    shrunk = error * np.sqrt(paired.years / (paired.years + row["more_years"]))
    assert -row["difference"] / shrunk == pytest.approx(1.96 + 0.84, rel=0.02)


def test_only_shared_time_counts():
    row = returns(0, [0.0])[0]
    row[:500] += 0.01
    paired = compared([row, row], [0, 501])
    assert paired.years == pytest.approx(8, abs=0.1)
    assert paired.table["difference"].tolist() == pytest.approx([0, 0], abs=1e-12)
    assert paired.table["tied"].all()


def test_what_cannot_be_compared_is_refused():
    rows = returns(0, [1.0, 1.0])
    with pytest.raises(qo.InputError, match="too little"):
        compared(rows, [0, 2400])
    with pytest.raises(qo.InputError, match="b never traded"):
        compared([rows[0], 0 * rows[1]])
