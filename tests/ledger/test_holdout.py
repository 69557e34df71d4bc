import json
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qoverfit as qo
from qoverfit.market.simulated import MARKETS

GRID = {"fast": [2, 5], "slow": [40, 70]}
RULE = """\
import qoverfit as qo


@qo.strategy(window=[20, 40])
def above(bars, window):
    return bars.close > bars.sma(window)
"""


def cross(prices, ledger, grid=GRID, **options):
    return qo.analyze(prices, "sma_cross", grid, ledger=ledger, **options)


def test_nothing_in_the_holdout_reaches_any_analysis(null, results, ledger):
    state = qo.Holdout(null, ledger).seal(0.25)
    assert (state.start, state.seen_by, state.looks) == (null.index[1500], (), 0)
    study = cross(null, ledger)
    assert study.verdict == cross(null.iloc[:1500], None).verdict
    assert "are sealed" in study.notes[0]
    last = null.index[1499]
    parameters = {"fast": 5, "slow": 40}
    assert qo.backtest(null * 2, "sma_cross", parameters, ledger=ledger).returns.index[-1] == last
    basket = {"sealed": null, "other": MARKETS["null_garch"](9, 2000)}
    assert qo.sweep(basket, "sma_cross", GRID, ledger=ledger).index[-1] == last
    for prices in (null, None):
        assert qo.audit(results, prices=prices, ledger=ledger).returns.index[-1] == last
    earlier = null.shift(freq="-5h")
    assert cross(earlier, ledger).returns.index[-1] == earlier.index[1499]
    weekly = null.resample("W").last()
    assert qo.sweep(weekly, "sma_cross", GRID, ledger=ledger).index[-1] <= last
    with pytest.raises(qo.InputError, match="lies in the holdout"):
        cross(null.iloc[1500:], ledger)


def test_a_coarser_bar_that_reaches_into_the_holdout_is_left_out(ledger):
    hourly = MARKETS["null_hourly"](0, 24 * 400)
    qo.Holdout(hourly, ledger).seal(start="2000-12-01 12:00")
    daily = hourly["close"].resample("1D").last()
    assert cross(daily, ledger).returns.index[-1] == pd.Timestamp("2000-11-30", tz="UTC")


def test_a_look_scores_the_winner_on_the_sealed_bars_and_is_recorded(trending, ledger):
    holdout = qo.Holdout(trending, ledger)
    start = holdout.seal(0.5).start
    study = cross(trending, ledger, cost_bps=10)
    outcome = holdout.open(study.history.run, note="final")
    returns = qo.backtest(trending, "sma_cross", study.best, cost_bps=10).returns[start:]
    assert outcome.sharpe == pytest.approx(qo.metrics(returns).sharpe)
    assert outcome.total_return == pytest.approx(qo.metrics(returns).total_return)
    assert outcome.expected_range == study.verdict.expected_range
    assert outcome.plausible_range[0] < outcome.expected_range[0]
    assert (outcome.confirmed, outcome.looks) == (True, 1)
    (look,) = ledger.to_dict()["looks"]
    assert (look["note"], look["result"]["sharpe"]) == ("final", outcome.sharpe)
    assert cross(trending, ledger).returns.index[-1] < start
    json.dumps(outcome.to_dict(), allow_nan=False)


def test_an_edge_that_has_ended_falls_below_its_forecast(ledger):
    prices = MARKETS["dip_decayed"](0, 8000)
    holdout = qo.Holdout(prices, ledger)
    holdout.seal(0.5)
    qo.analyze(prices, "dip", {"drop": [0.02], "lookback": [3], "hold": [3, 5]}, ledger=ledger)
    outcome = holdout.open(1)
    assert (outcome.standing, outcome.confirmed) == ("below", False)
    assert str(outcome).startswith("FAILED")


def test_later_looks_are_corrected_until_it_is_used_up(null, ledger):
    holdout = qo.Holdout(null, ledger)
    holdout.seal(0.5)
    for slow in (10, 15, 20):
        qo.backtest(null, "sma_cross", {"fast": 2, "slow": slow}, ledger=ledger)
    outcomes = [holdout.open(run) for run in (1, 1, 2)]
    assert [outcome.looks for outcome in outcomes] == [1, 1, 2]
    assert outcomes[2].p_value == pytest.approx(1 - (1 - outcomes[2].alone) ** 2**1.5)
    assert not holdout.state.used_up
    assert "used up" in str(holdout.open(3))
    holdout.release()
    assert holdout.seal(0.4).used_up
    assert "used up" in cross(null, ledger).history.sentences[-1]


def test_a_used_up_holdout_confirms_nothing(ledger):
    trending = MARKETS["trend_strong"](1, 12_000)
    holdout = qo.Holdout(trending, ledger)
    holdout.seal(0.8)
    for slow in (30, 35, 40, 45):
        qo.backtest(trending, "sma_cross", {"fast": 2, "slow": slow}, ledger=ledger)
    outcomes = [holdout.open(run) for run in (1, 2, 3, 4)]
    assert outcomes[-1].p_value < 0.05
    assert [outcome.confirmed for outcome in outcomes] == [True, True, True, False]
    assert str(outcomes[-1]).startswith("NOT A TEST")


def test_sealing_what_has_been_seen_says_so_and_cannot_confirm(trending, ledger):
    cross(trending, ledger)
    holdout = qo.Holdout(trending, ledger)
    assert "run 1 had already seen it" in str(holdout.seal(0.5))
    outcome = holdout.open(1)
    assert outcome.p_value < 0.05
    assert not outcome.confirmed


def test_a_released_holdout_is_analysed_again(null, ledger):
    holdout = qo.Holdout(null, ledger)
    holdout.seal()
    with pytest.raises(qo.InputError, match="already sealed"):
        holdout.seal(0.1)
    holdout.release()
    assert holdout.state is None
    assert cross(null, ledger).returns.index[-1] == null.index[-1]
    with pytest.raises(qo.InputError, match="has no holdout"):
        holdout.open(1)


def test_fresh_bars_start_after_the_run_and_after_any_holdout(null, ledger):
    cross(null.iloc[:1000], ledger)
    with pytest.raises(qo.InputError, match="has 0 bars"):
        qo.Holdout(null.iloc[:1000], ledger).fresh(1)
    assert qo.Holdout(null.iloc[:1100], ledger).fresh(1).first == null.index[1000]
    qo.Holdout(null.iloc[:1500], ledger).seal(start=null.index[1200])
    assert qo.Holdout(null, ledger).fresh(1).first == null.index[1500]
    assert qo.Holdout(null, ledger).state.looks == 0


def test_a_rule_file_is_run_again_only_if_it_is_unchanged(null, ledger):
    Path("rule.py").write_text(RULE)
    holdout = qo.Holdout(null, ledger)
    holdout.seal()
    qo.analyze(null, "rule.py", ledger=ledger)
    assert "was loaded from" in holdout.open(1).notes[0]

    Path("rule.py").write_text(RULE + "open('executed', 'w').close()\n")
    with pytest.raises(qo.InputError, match="has changed or gone"):
        holdout.open(1)
    assert not Path("executed").exists()
    assert "only the rule's own function" in holdout.open(1, strategy="rule.py").notes[0]

    Path("edited.py").write_text(RULE.replace(">", "<"))
    with pytest.raises(qo.InputError, match="is not the one of run 1"):
        holdout.open(1, strategy="edited.py")
    assert holdout.state.looks == 1


def test_a_ledger_moved_with_its_rule_still_finds_it(null, folder):
    Path("here").mkdir()
    Path("here/rule.py").write_text(RULE)
    qo.analyze(null.iloc[:1500], "here/rule.py", ledger=qo.Ledger("here/ledger.sqlite"))
    Path("here").rename("there")
    assert qo.Holdout(null, "there/ledger.sqlite").fresh(1).trades > 0


def test_a_rule_from_a_script_must_be_given(null, ledger):
    @qo.strategy(window=[20, 40])
    def above(bars, window):
        return bars.close > bars.sma(window)

    qo.analyze(null.iloc[:1500], above, ledger=ledger)
    with pytest.raises(qo.InputError, match="defined in a script"):
        qo.Holdout(null, ledger).fresh(1)
    assert qo.Holdout(null, ledger).fresh(1, strategy=above).trades > 0


def test_parameters_that_json_cannot_hold_come_back_as_they_were(null, ledger):
    @qo.strategy(pair=[(2, 30), (5, 50)], beats=[np.greater, np.less], hold=[timedelta(days=3)])
    def crossed(bars, pair, beats):
        return beats(*map(bars.sma, pair)) & isinstance(pair, tuple)

    study = qo.analyze(null.iloc[:1500], crossed, {"pair": [(3, 20)]}, ledger=ledger)
    later = qo.backtest(null, crossed, study.best).returns.iloc[1500:]
    outcome = qo.Holdout(null, ledger).fresh(1, strategy=crossed)
    assert outcome.sharpe == pytest.approx(qo.metrics(later).sharpe)
    qo.analyze(null.iloc[:1500], crossed, {"beats": [np.less_equal]}, ledger=ledger)
    with pytest.raises(qo.InputError, match="less_equal is an object"):
        qo.Holdout(null, ledger).fresh(2, strategy=crossed)


def test_a_run_is_scored_only_on_its_own_market_and_bar_size(null, ledger):
    cross(null.iloc[:1500], ledger)
    with pytest.raises(qo.InputError, match="not among these prices"):
        qo.Holdout(MARKETS["null_garch"](9, 2000), ledger).fresh(1)
    with pytest.raises(qo.InputError, match="--resample"):
        qo.Holdout(null, ledger, resample="1w").fresh(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"last": 1.5}, "last"), ({"start": "soon"}, "no date"), ({"start": "2050"}, "seal 0 bars")],
)
def test_a_seal_that_makes_no_sense_is_refused(null, ledger, arguments, message):
    with pytest.raises(qo.InputError, match=message):
        qo.Holdout(null, ledger).seal(**arguments)
