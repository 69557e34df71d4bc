import json

import numpy as np
import pandas as pd
import pytest

import qoverfit as qo
from benchmarks.audit_calibration import optimised
from qoverfit.blocks import TimingBasis, even_edges
from qoverfit.blocks.hedged import Hedge
from qoverfit.market.simulated import MARKETS, Process
from tests.audit.made import crossovers, earned, equity_of, noise
from tests.verdict.searches import per_bar

TRENDING = Process(trend=0.35)(3, 2760)
SKILLED = earned(crossovers(TRENDING), TRENDING)
GAPPY = MARKETS["null_gappy"](0, 1200)


def separated(study):
    return not any("could not be separated" in reason for reason in study.verdict.reasons)


def test_scores_are_those_of_pandas():
    study = qo.audit(SKILLED, objective="max_drawdown")
    equity = equity_of(SKILLED)
    sharpe = SKILLED.mean() / SKILLED.std() * study.chunks.bars_per_year**0.5
    np.testing.assert_allclose(study.table["sharpe"], sharpe)
    drawdown = (1 - equity / equity.cummax()).max()
    np.testing.assert_allclose(study.table["max_drawdown"], drawdown)
    assert tuple(study.best.values()) == drawdown.idxmin()


def test_hedged_returns_give_the_z_scores_that_the_positions_would():
    prices = MARKETS["null_drift"](5, 2760)
    held = crossovers(prices)
    moves = prices["close"].pct_change().to_numpy()[200:]
    score = per_bar(TimingBasis(moves, 261), held.to_numpy().T)[0]
    timing = Hedge(moves, 261).timing(held.to_numpy().T * moves, None, even_edges(2560, 128))
    z = timing.score.sum(axis=1) / np.sqrt(timing.score_squares.sum(axis=1))
    np.testing.assert_allclose(z, score.sum(axis=1) / np.sqrt((score**2).sum(axis=1)), atol=0.15)


def test_skill_is_found_with_prices_with_a_benchmark_and_without():
    close = TRENDING["close"]
    priced = qo.audit(SKILLED, prices=TRENDING)
    assert priced.verdict.label == "edge"
    assert separated(priced)
    for benchmark in (TRENDING, close, close.pct_change(), 100 * close.pct_change()):
        expected = qo.audit(SKILLED, benchmark=benchmark).verdict.expected_sharpe
        assert expected == pytest.approx(priced.verdict.expected_sharpe)
    bare = qo.audit(SKILLED)
    assert bare.verdict.label == "edge"
    assert not separated(bare)


def test_a_rising_market_is_seldom_called_an_edge():
    markets = [MARKETS["null_drift"](seed, 2760) for seed in range(30)]
    searches = [(earned(crossovers(prices), prices), prices) for prices in markets]
    priced = [qo.audit(returns, prices=prices).verdict for returns, prices in searches]
    bare = [qo.audit(returns).verdict for returns, _ in searches]
    assert sum(each.p_value <= 0.05 for each in priced) <= 4
    assert sum(each.p_value <= 0.05 for each in bare) >= 10
    assert sum(each.label == "edge" for each in bare) <= 3


def test_an_optimiser_that_crowds_around_luck_is_seldom_believed():
    passed = 0
    for seed in range(30):
        prices = MARKETS["null_garch"](seed, 800)
        returns = optimised(prices["close"].to_numpy(), seed).set_axis(prices.index[201:])
        passed += qo.audit(returns, prices=prices).verdict.p_value <= 0.05
    assert passed <= 4


def test_an_optimisers_trials_count_for_more_and_a_grids_do_not():
    steered = optimised(GAPPY["close"].to_numpy(), 0).set_axis(GAPPY.index[201:])
    grid = earned(crossovers(GAPPY, range(2, 22, 2), range(40, 200, 20)), GAPPY)
    assert any("count as 500" in note for note in qo.audit(steered).notes)
    verdict = qo.audit(grid).verdict
    assert verdict.p_value == verdict.p_value_alone


def test_a_balance_that_moves_only_when_trades_close_was_in_the_market_all_along():
    market = Process(drift=0.2, shocks="normal")(1, 5000)["close"]
    balance = market.where(np.arange(5000) % 10 == 0).ffill().rename("balance")
    verdict = qo.audit(balance).verdict
    assert verdict.p_value < 0.001
    assert verdict.label == "weak"


def test_holding_the_market_for_its_dividends_is_no_edge():
    prices = MARKETS["null_drift"](0, 2760)
    dividends = 0.005 * (np.arange(2760) % 65 == 0)
    held = (prices["close"].pct_change() + dividends).dropna()
    assert qo.audit(held, prices=prices).verdict.label == "inconclusive"


def test_a_constant_trial_is_no_edge():
    assert qo.audit(noise(1000).assign(steady=0.001)).verdict.p_value > 0.05


def test_smoothed_noise_is_seldom_believed():
    smoothed = (noise(1000, 40) - 0.0003).ewm(alpha=0.3).mean()
    assert sum(qo.audit(smoothed[name]).verdict.p_value <= 0.05 for name in smoothed) <= 6


def test_unseen_trials_are_allowed_for():
    one = noise(2500, 1) + 0.0005
    alone, of_many = qo.audit(one), qo.audit(one, trials=200)
    assert of_many.verdict.p_value == pytest.approx(1 - (1 - alone.verdict.p_value) ** 200)
    assert of_many.verdict.expected_sharpe < alone.verdict.expected_sharpe
    assert of_many.deflated_sharpe.trials == 200
    assert any("only one tried" in note for note in alone.notes)


def test_copies_and_dead_trials_change_nothing():
    returns = noise(500)
    padded = returns.assign(copy=returns["rule 1"], dead=0.0)
    assert qo.audit(padded, trials=6).verdict.p_value == qo.audit(returns).verdict.p_value


@pytest.mark.parametrize(
    ("column", "shift", "hours"),
    [("close", 0, 0), ("close", 0, 16), ("close", 1, 0), ("close", -1, 0), ("open", -1, 0)],
)
def test_the_market_is_lined_up_however_bars_are_stamped(column, shift, hours):
    moves = GAPPY[column].pct_change().shift(shift)
    returns = crossovers(GAPPY).iloc[:-2].mul(moves, axis=0).dropna()
    stamps = returns.index.tz_localize(None) + pd.Timedelta(hours=hours)
    study = qo.audit(returns.set_axis(stamps), prices=GAPPY)
    np.testing.assert_allclose(study.benchmark, moves[returns.index], atol=1e-12)


def test_monthly_results_take_daily_prices():
    monthly = (1 + SKILLED).resample("ME").prod() - 1
    study = qo.audit(monthly.iloc[1:], prices=TRENDING)
    expected = TRENDING["close"].resample("ME").last().pct_change()
    np.testing.assert_allclose(study.benchmark[1:], expected[study.benchmark.index[1:]])


def test_prices_of_another_market_do_not_count_as_taking_out_drift():
    study = qo.audit(SKILLED, prices=MARKETS["null_garch"](9, 2760))
    assert not separated(study)


def test_prices_must_cover_the_results():
    study = qo.audit(SKILLED, prices=TRENDING.iloc[:-100])
    assert len(study.returns) == len(SKILLED) - 100
    assert "Left out 100 bars that the market's prices do not cover." in study.notes
    with pytest.raises(qo.InputError, match="less than half"):
        qo.audit(SKILLED, prices=TRENDING.iloc[:600])
    with pytest.raises(qo.InputError, match="longer than the results'"):
        qo.audit(SKILLED, prices=TRENDING.iloc[::5])


@pytest.mark.parametrize(
    "options",
    [
        {"results": noise()},
        {"results": noise(trials=1).to_numpy(), "bars_per_year": 252, "trials": 9},
        {"results": 0 * noise()},
        {"results": SKILLED, "prices": TRENDING},
    ],
)
def test_every_check_runs_or_says_why_not(options):
    study = qo.audit(**options)
    found = json.loads(json.dumps(study.to_dict(), allow_nan=False))
    assert "another tool's results" in found["skipped"]["stress"]
    assert study.verdict.label.upper() in str(study)
