import numpy as np
import pytest

import qoverfit as qo
from tests.engine.samples import gappy_prices

PRICES = gappy_prices(0, 300)


def broken(bars):
    return bars.close > 1 / 0


@pytest.mark.parametrize(
    ("strategy", "grid", "options", "message"),
    [
        ("dipp", None, {}, "Unknown strategy 'dipp'. Did you mean 'dip'"),
        ("absent.py", None, {}, "Cannot read the rule file absent.py"),
        ("dip", {"dorp": [0.1]}, {}, "'dorp'. Did you mean 'drop'"),
        ("dip", {}, {}, "grid is empty"),
        ("dip", {"drop": []}, {}, "no values for 'drop'"),
        ("dip", [0.1], {}, "Give a dict"),
        ("sma_cross", {"fast": [50], "slow": [20]}, {}, "none of its 1 trials meets"),
        ("sma_cross", {"slow": [5000]}, {}, "5000 is longer than the data, which has 300 bars"),
        ("dip", {"lookback": ["30min"]}, {}, r"'30min' is shorter than one bar \(1h\)"),
        ("dip", {"lookback": [0]}, {}, "window 0 is neither"),
        ("dip", {"lookback": ["soon"]}, {}, "'soon' is no clock span"),
        ("dip", {"hold": [2.5]}, {}, "hold 2.5 is neither"),
        ("dip", {"stop": [5]}, {}, "stop 5 is not a fraction"),
        ("dip", {"side": ["up"]}, {}, "Unknown side 'up'"),
        ("dip", {"drop": range(4000), "hold": range(1, 4000)}, {}, "limit is 5,000,000"),
        ("dip", None, {"cost_bps": -1}, "cost_bps is -1"),
        ("dip", None, {"cost": 5}, "Did you mean 'cost_bps'"),
        ("dip", None, {"workers": 0}, "workers is 0"),
        ("dip", None, {"where": "fast < 3"}, "constraint 'fast < 3' raised"),
        ("dip", None, {"objective": "luck"}, "Unknown objective 'luck'"),
        ("dip", None, {"split": 1.5}, "split 1.5"),
        ("dip", None, {"split": "1999-01-01"}, "outside the scored bars"),
        (broken, None, {}, r"broken\(\) raised ZeroDivisionError on line \d+ of test_bad_input.py"),
        (lambda bars: bars.close[1:] > 0, None, {}, "299 values for 300 bars"),
        (lambda bars: None, None, {}, "it returned None"),
        (lambda bars: np.full(len(bars), 2), None, {}, "returned 2 on"),
        (lambda bars: np.full(len(bars), "buy"), None, {}, "must return true or false"),
        (lambda bars: bars["vix"] > 0, None, {}, "Unknown price column 'vix'"),
        (lambda bars, size: bars.close > size, None, {}, "needs a value for its parameter 'size'"),
    ],
)
def test_the_cause_is_named(strategy, grid, options, message):
    with pytest.raises(qo.InputError, match=message):
        qo.analyze(PRICES, strategy, grid, **options)


def test_too_few_bars_to_split():
    with pytest.raises(qo.InputError, match="bars"):
        qo.analyze(PRICES[:12], "dip", {"lookback": [1], "hold": [1]})


def test_arguments_in_the_wrong_order():
    with pytest.raises(qo.InputError, match=r"is a DataFrame.*Give the prices first"):
        qo.analyze("dip", PRICES)


def test_prices_are_not_taken_for_returns():
    with pytest.raises(qo.InputError, match="look like prices"):
        qo.metrics(PRICES["close"])
