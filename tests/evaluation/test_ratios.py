import math

import numpy as np
import pytest

from qoverfit.errors import InputError
from qoverfit.validation.ratios import gap_between, mse_ratio, sharpe_gap
from tests.reference import reference


def test_the_ratios_of_a_rule_match_the_reference():
    inputs, expected, close = reference("overfitting_ratio_rule")
    arrays = [inputs[name] for name in ("position_is", "return_is", "position_oos", "return_oos")]
    mse, gap = mse_ratio(*arrays), sharpe_gap(np.multiply(*arrays[:2]), np.multiply(*arrays[2:]))
    got = {
        "b": mse.scale,
        "mse_is": mse.mse_in,
        "mse_oos": mse.mse_out,
        "or_raw": mse.raw,
        "nmse_is": mse.nmse_in,
        "nmse_oos": mse.nmse_out,
        "or_normalised": mse.normalised,
        "s": gap.error,
        "gap_z": gap.z,
        "or_sharpe": gap.ratio,
    }
    assert got == close({name: expected[name] for name in got})


def test_the_sharpe_form_matches_the_reference_at_any_sign():
    inputs, expected, close = reference("overfitting_ratio_sharpe")
    ratios = [gap_between(*case).ratio for case in inputs["sharpe_is_sharpe_oos_s"]]
    assert ratios == close(expected["or_sharpe"])


def test_z_is_standard_normal_for_a_rule_fixed_in_advance():
    z = [sharpe_gap(*pair).z for pair in np.random.default_rng(0).normal(size=(2000, 2, 500))]
    assert (np.mean(z), np.std(z)) == pytest.approx((0, 1), abs=0.08)


def test_only_the_raw_ratio_follows_the_markets_variance():
    market = np.random.default_rng(1).normal(0.001, 0.01, 500)
    ratio = mse_ratio(np.ones(500), market, np.ones(500), 2 * market)
    assert ratio.raw == pytest.approx(4, rel=0.01)
    assert ratio.normalised == pytest.approx(1, abs=0.01)


def test_a_ratio_that_says_nothing_gives_the_reason():
    wrong = mse_ratio([1, -1], [-0.01, 0.02], [1, 1], [0.01, 0.03])
    assert (wrong.scale, wrong.normalised) == (0, 1)
    assert "no in-sample edge" in wrong.reason
    still = mse_ratio([1, 1], [0.01, 0.02], [1, 1], [0, 0])
    assert math.isnan(still.normalised)
    assert "did not move" in still.reason
    assert "out of sample" in sharpe_gap([0.01, 0.02], [0, 0]).reason


def test_a_perfect_fit_is_infinitely_overfit():
    assert mse_ratio([1, -1], [0.5, -0.5], [1, 1], [0.1, 0.2]).raw == math.inf


def test_positions_must_line_up_with_the_market():
    with pytest.raises(InputError, match="3 in-sample positions for 2"):
        mse_ratio([1, 1, 1], [0.1, 0.2], [1], [0.1])
