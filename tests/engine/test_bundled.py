import numpy as np
import pytest
from numpy.testing import assert_array_equal

import qoverfit as qo
from qoverfit.engine.catalogue import bundled_names, bundled_rule
from tests.engine.samples import bars_for, gappy_prices

every_rule = pytest.mark.parametrize("name", bundled_names())


@every_rule
def test_a_prefix_of_the_prices_gives_a_prefix_of_the_signal(name):
    prices, rule = gappy_prices(0, 900), bundled_rule(name)
    search = qo.sweep(prices, name, sample=12)
    fired = 0
    for trial in range(len(search)):
        own = {key: value for key, value in search.settings(trial).items() if rule.takes(key)}
        whole = rule(bars_for(prices), **own)
        changes = np.flatnonzero(np.diff(whole[400:])) + 402
        fired += len(changes)
        for cut in (*changes[:3], 555):
            assert_array_equal(rule(bars_for(prices[:cut]), **own), whole[:cut])
    assert fired


@every_rule
@pytest.mark.parametrize("demo", ["btc", "nasdaq"])
def test_the_default_grid_suits_hourly_and_daily_bars(name, demo):
    trials = qo.sweep(demo, name).table
    assert len(trials) >= 15
    assert (trials["trades"] >= 10).mean() > 0.6


@every_rule
def test_the_default_grid_fits_a_short_history(name):
    assert qo.sweep(qo.load_prices("nasdaq")[:250], name).table["trades"].any()


def test_breakout_against_pandas():
    prices = gappy_prices(1, 600)
    close, held, expected = prices["close"], False, []
    above = close > prices["high"].rolling(20).max().shift()
    below = close < prices["low"].rolling(10).min().shift()
    for enter, leave in zip(above, below, strict=True):
        held = (held or enter) and not leave
        expected.append(held)
    assert_array_equal(bundled_rule("breakout")(bars_for(prices), 20, 10), expected)
