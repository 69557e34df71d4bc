import math
import re

import numpy as np
import pandas as pd
import pytest

import qoverfit as qo
from qoverfit.blocks import KeptChunks
from qoverfit.market.simulated import MARKETS
from qoverfit.validation.verdict import decide, weigh, wording
from qoverfit.validation.verdict.result import Case
from tests.verdict.searches import BARS, coins, exactly, noise, table_of, verdict_of

ONE, SHORT, LONG = coins(), coins(1, 256), coins(1, 16 * BARS)
RARE = coins(hold=256)
STRONG = exactly(ONE[0], 1.5)
BUILDERS = {
    Case.EDGE: lambda: verdict_of(ONE, STRONG),
    Case.DECAYED: lambda: verdict_of(ONE, exactly(ONE[0], np.repeat([2.5, 0], BARS // 2))),
    Case.SMALL: lambda: verdict_of(LONG, exactly(LONG[0], 0.27)),
    Case.COSTLY: lambda: verdict_of(ONE, STRONG, cost=0.0033),
    Case.NARROW: lambda: verdict_of(SHORT, exactly(SHORT[0], 1.9)),
    Case.LOSING: lambda: verdict_of(ONE, STRONG - 0.002),
    Case.THIN_WINNER: lambda: verdict_of(np.vstack([RARE, ONE]), STRONG, winner=0),
    Case.MAYBE_DRIFT: lambda: verdict_of(ONE, STRONG, drift_separated=False),
    Case.BAD_DATA: lambda: verdict_of(ONE, STRONG, survives_cleaning=False),
    Case.NO_TRADES: lambda: decide(weigh(KeptChunks(table_of(ONE, STRONG)), None, seed=0)),
    Case.FEW_TRADES: lambda: verdict_of(RARE, exactly(ONE[0], 0.0) + RARE[0] * 0.01),
    Case.SHORT_HISTORY: lambda: verdict_of(coins(20, 256), noise(256)),
    Case.DRIFT: lambda: verdict_of(ONE, exactly(ONE[0], 0.2) + 0.001),
    Case.LUCK: lambda: verdict_of(coins(100), noise() - noise().mean()),
}
PROOF = re.compile(r"there is no edge|has no edge|no edge exists|prove|does not work", re.I)


@pytest.mark.parametrize("case", Case, ids=lambda case: case.name)
def test_each_case_is_reached_and_worded_with_care(case):
    verdict = BUILDERS[case]()
    assert (verdict.label, verdict.next_step) == (case.label, wording.NEXT_STEPS[case])
    assert 1 <= len(verdict.reasons) <= 5
    text = " ".join([verdict.sentence, *verdict.reasons, verdict.next_step])
    assert not PROOF.search(text)
    assert not re.search(r"\bnan\b|\binf\b|[{}]", text)
    assert verdict.sentence.count(". ") == 0


def test_a_weak_edge_says_whether_costs_or_its_size_are_why():
    assert "costs" in BUILDERS[Case.COSTLY]().sentence
    assert "small" in BUILDERS[Case.SMALL]().sentence


def test_a_winner_that_lost_is_said_to_have():
    moves = noise() - 0.001
    verdict = verdict_of(ONE, moves)
    assert f"lost money ({np.prod(1 + ONE * moves) - 1:.1%})" in verdict.sentence
    assert verdict.label == "overfit"
    assert "lost money" in BUILDERS[Case.LOSING]().sentence
    assert "lost" not in BUILDERS[Case.LUCK]().sentence
    moves[ONE[0].argmax()] = -1.0
    assert "lost the whole account" in verdict_of(ONE, moves).sentence


def test_an_edge_beyond_any_drift_needs_no_market():
    verdict = verdict_of(ONE, STRONG, drift_separated=False, beyond_drift=True)
    assert (verdict.label, verdict.drift_separated) == ("edge", False)
    assert "could not be separated" in " ".join(verdict.reasons)


def test_a_count_of_trials_below_one_is_refused():
    with pytest.raises(qo.InputError, match="got 0"):
        verdict_of(ONE, STRONG, trials=0)


@pytest.mark.parametrize("markets", [1, 12])
def test_always_being_long_is_no_timing(markets):
    prices = {f"m{seed}": MARKETS["null_drift"](seed, 500) for seed in range(markets)}
    verdict = qo.analyze(prices, qo.strategy(lambda bars: bars.close > 0), workers=1).verdict
    assert verdict.label == "inconclusive"
    assert math.isnan(verdict.p_value)
    assert verdict.drift == verdict.backtest_sharpe


def test_prices_that_rise_by_the_same_step_give_no_edge():
    close = 100 * 1.001 ** np.arange(600)
    prices = pd.DataFrame(
        {"open": close / 1.001, "close": close}, pd.date_range("2020", periods=600)
    )
    prices = prices.assign(high=prices["close"], low=prices["open"])
    rule = qo.strategy(every=[3, 5, 7])(lambda bars, every: np.arange(len(bars.close)) % every > 0)
    verdict = qo.analyze(prices, rule, workers=1, cost_bps=0).verdict
    assert verdict.label == "inconclusive"
    assert math.isnan(verdict.p_value)


def test_an_edge_never_rests_on_the_assumed_fill_of_a_stop():
    """Each bar jumps from its open to its close, so a stop filled at its level cuts every loss."""
    prices = MARKETS["null_iid"](1, 2760)
    ends = prices[["open", "close"]]
    prices = prices.assign(high=ends.max(axis=1), low=ends.min(axis=1))
    grid = {"drop": [0.005, 0.01], "lookback": [1, 2], "hold": [1], "stop": [0.001]}
    verdict = qo.analyze(prices, "dip", grid, workers=1).verdict
    assert verdict.backtest_sharpe > 2
    assert verdict.label == "overfit"
    assert max(verdict.expected_sharpe, verdict.expected_with_drift) < 0.3
    assert "from open to open" in verdict.reasons[1]


def test_the_demo_dip_is_luck_and_the_demo_crossover_is_an_edge():
    dip, crossover = (qo.analyze("btc", rule, workers=1).verdict for rule in ("dip", "sma_cross"))
    assert (dip.label, crossover.label) == ("overfit", "edge")
    assert dip.backtest_sharpe == pytest.approx(1.4, abs=0.01)
    assert dip.p_value > 0.5
    assert crossover.p_value < 0.01


def test_a_long_only_forecast_says_that_it_is_hedged_and_gives_the_traded_figure():
    moves = noise(2560)
    moves[1:] += 0.25 * moves[:-1]
    verdict = verdict_of(np.append(0, moves[:-1] > 0)[None] * 1.0, moves)
    assert verdict.expected_sharpe > verdict.backtest_sharpe > 0.9 * verdict.expected_with_drift
    assert f"hedged out, or {verdict.expected_with_drift:.2f} as traded" in verdict.sentence
