"""A slice of the calibration, whose bounds lie far from both the true rates and a naive test's."""

import numpy as np
import pytest

import qoverfit as qo
from qoverfit.market.simulated import DIP, MARKETS, SMA, null_shuffled

SEARCHES = {"dip": ("dip", DIP), "trend": ("sma_cross", SMA)}


def studies(market, search, count):
    for seed in range(900_000, 900_000 + count):
        yield qo.analyze(MARKETS[market](seed, 2760), *SEARCHES[search], workers=1)


@pytest.mark.parametrize(("market", "search"), [("null_drift", "trend"), ("null_garch", "dip")])
def test_neither_drift_nor_the_search_passes_for_an_edge(market, search):
    rows = [
        (
            each.verdict.p_value <= 0.05,
            each.verdict.label == "edge",
            each.probabilistic_sharpe > 0.95,
            each.verdict.expected_sharpe,
        )
        for each in studies(market, search, 60)
    ]
    passed, edge, naive, forecast = np.mean(rows, axis=0)
    assert naive > 0.5
    assert passed <= 0.15
    assert edge <= 0.07
    assert abs(forecast) < 0.1


@pytest.mark.parametrize(("search", "truth"), [("dip", 0.75), ("trend", 0.93)])
def test_a_real_edge_is_found_and_sized(search, truth):
    verdicts = [each.verdict for each in studies(f"{search}_medium", search, 30)]
    assert np.mean([each.label == "edge" for each in verdicts]) > 0.55
    assert np.mean([each.expected_sharpe for each in verdicts]) == pytest.approx(truth, abs=0.25)


@pytest.mark.parametrize("search", SEARCHES)
def test_an_ended_edge_is_seldom_called_an_edge(search):
    labels = [each.verdict.label for each in studies(f"{search}_decayed", search, 30)]
    assert labels.count("edge") <= 9 < labels.count("decayed")


@pytest.mark.parametrize("name", MARKETS)
def test_each_market_is_seeded_and_its_bars_are_valid(name):
    prices = MARKETS[name](1, 300)
    assert prices.equals(MARKETS[name](1, 300))
    assert not prices.equals(MARKETS[name](2, 300))
    assert prices["high"].equals(prices.max(axis=1).rename("high"))
    assert prices["low"].equals(prices.min(axis=1).rename("low"))


def test_a_shuffled_market_keeps_its_returns():
    returns = np.linspace(-0.02, 0.03, 50)
    prices = null_shuffled(0, 50, returns)
    assert np.sort(prices["close"] / prices["open"] - 1) == pytest.approx(returns)
    with pytest.raises(qo.InputError, match="above -1"):
        null_shuffled(0, 50, [0.1, -1.0])
