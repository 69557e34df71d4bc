"""What earlier tries do to a verdict, through the public functions."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from statistics import NormalDist

import numpy as np
import pytest

import qoverfit as qo
from benchmarks import ledger_calibration
from benchmarks.ledger_calibration import rumour
from qoverfit.market.simulated import DIP, MARKETS

GRID = {"fast": [2, 5, 10], "slow": [40, 70, 100]}


def cross(prices, ledger, grid=GRID, **options):
    return qo.analyze(prices, "sma_cross", grid, ledger=ledger, **options)


def test_a_first_try_is_judged_as_without_a_ledger(null, ledger):
    study = cross(null, ledger, note="first thought")
    assert study.verdict == cross(null, None).verdict
    (run,) = ledger.runs()
    assert (run.note, run.result.best, run.result.label) == (
        "first thought",
        study.best,
        study.verdict.label,
    )
    assert run.settings["grid"] == GRID
    assert run.settings["trading"]["cost_bps"] == 5
    json.dumps([ledger.to_dict(), study.history.sentences], allow_nan=False)


def test_an_identical_rerun_costs_nothing_and_a_new_seed_is_a_try(null, ledger):
    qo.analyze(null, rumour, ledger=ledger)
    first, again = cross(null, ledger), cross(null, ledger, workers=1, note="again")
    assert again.verdict == first.verdict
    assert (again.history.tries, again.history.repeats) == (2, 2)
    reseeded = cross(null, ledger, seed=1).history
    assert reseeded.tries == 3
    assert 2 < reseeded.ideas < 2.1
    assert cross(null, ledger).verdict.p_value > first.verdict.p_value


def test_a_near_copy_costs_less_than_a_new_idea(null, ledger):
    cross(null, ledger)
    near = cross(null, ledger, {"fast": [2, 5, 10], "slow": [40, 70, 100, 130]}).history
    new = qo.analyze(null, rumour, ledger=ledger).history
    assert 1 < near.ideas < 1.35
    assert new.ideas == near.ideas + 1
    assert new.p_value == pytest.approx(1 - (1 - new.alone) ** new.ideas**1.5)


def test_zooming_in_on_a_lucky_winner_does_not_launder_it(ledger):
    for seed in range(30):
        prices = MARKETS["null_garch"](seed, 2000)
        search = qo.analyze(prices, "dip", DIP)
        winner = {name: [value] for name, value in search.best.items()}
        if qo.analyze(prices, "dip", winner).verdict.p_value < 0.03 < search.verdict.p_value / 5:
            break
    else:
        pytest.fail("no market had a lucky winner")
    qo.sweep(prices, "dip", DIP, ledger=ledger)
    zoomed = qo.analyze(prices, "dip", winner, ledger=ledger)
    assert zoomed.history.after_selection > 0.1
    assert zoomed.verdict.label not in ("edge", "weak")
    assert "stood out in an earlier search" in " ".join(zoomed.history.sentences)


def test_nor_does_taking_a_runner_up_that_is_unlike_the_winner(null, ledger):
    grid = {"idea": list(range(200)), "span": [10], "level": [0.0]}
    table = qo.sweep(null, rumour, grid, cost_bps=0, ledger=ledger).table
    eighth = grid | {"idea": [table.nlargest(8, "sharpe")["idea"].iloc[-1]]}
    history = qo.analyze(null, rumour, eighth, ledger=ledger).history
    assert history.after_selection == pytest.approx(ledger.run(1).result.alone, rel=0.2)
    assert history.after_selection > 2 * history.alone


def test_lucks_best_is_that_of_so_many_independent_trials(null, ledger):
    qo.sweep(null, rumour, {"idea": list(range(50)), "span": [3], "level": [0.0]}, ledger=ledger)
    expected = [NormalDist().inv_cdf(share ** (1 / 50)) for share in (0.5, 0.95)]
    assert ledger.run(1).result.luck == pytest.approx(expected, abs=0.2)


def test_an_edge_does_not_answer_for_the_opposite_idea_tried_before_it(ledger):
    qo.analyze("btc", "dip", ledger=ledger)
    history = qo.analyze("btc", "sma_cross", ledger=ledger).history
    assert (history.ideas, history.after_selection) == (2, history.alone)


def test_rules_with_one_text_and_different_outcomes_are_different_tries(null, ledger):
    def rule(idea):
        return qo.strategy(lambda bars: rumour(bars, idea, 10, 0.0))

    tries = [qo.analyze(null, rule(idea), ledger=ledger).history for idea in (1, 2, 1)]
    assert [(each.ideas, each.repeats) for each in tries] == [(1, None), (2, None), (2, 1)]


def test_an_audit_counts_the_trials_that_it_was_told_of(results, ledger):
    study = qo.audit(results, trials=40, ledger=ledger)
    result = ledger.run(1).result
    assert (result.trials, result.alone) == (40, study.verdict.p_value)


def test_junk_costs_an_edge_one_idea_and_borrows_nothing_from_it(trending, ledger):
    junk = qo.sweep(trending, rumour, {"idea": list(range(300))}, ledger=ledger)
    assert len(junk) == 1800
    assert ledger.path.stat().st_size < 100_000
    real = cross(trending, ledger)
    assert (real.history.ideas, real.verdict.label) == (2, "edge")
    assert real.history.after_selection == real.history.alone
    later = qo.analyze(trending, rumour, {"idea": [1000]}, ledger=ledger)
    assert later.history.after_selection == later.history.alone < later.verdict.p_value


def test_the_same_market_is_counted_in_any_guise_and_another_is_not(null, ledger, tmp_path):
    cross(null, ledger)
    null.round(2).to_csv(tmp_path / "renamed.csv", index_label="date")
    other = MARKETS["null_garch"](4, 2000)
    guises = [tmp_path / "renamed.csv", null.iloc[:1500] * 3, {"a": other, "b": null}]
    assert [cross(prices, ledger).history.tries for prices in guises] == [2, 3, 4]
    assert cross(MARKETS["null_garch"](5, 2000), ledger).history.tries == 1
    assert [len(market.runs) for market in ledger.markets()] == [4, 1]


def test_backtests_sweeps_and_audits_count(null, results, ledger):
    qo.backtest(null, "sma_cross", {"fast": 5, "slow": 50}, ledger=ledger)
    qo.sweep(null, rumour, ledger=ledger)
    assert qo.audit(results, prices=null, ledger=ledger).history.tries == 3
    assert ledger.table["kind"].tolist() == ["backtest", "sweep", "audit"]
    unpriced = [qo.audit(sign * results, ledger=ledger).history.tries for sign in (1, -1, 1)]
    assert unpriced == [4, 5, 5]
    assert cross(null, ledger).history.tries == 6


def test_a_search_that_never_trades_is_recorded(null, ledger):
    never = {"drop": [0.9], "lookback": [1], "hold": [1]}
    assert math.isnan(qo.analyze(null, "dip", never, ledger=ledger).history.p_value)
    assert ledger.run(1).result.best is None
    assert cross(null, ledger).history.ideas == pytest.approx(1.02)


def test_a_very_long_axis_is_described_not_listed(null, ledger):
    grid = {"drop": np.linspace(0.01, 0.05, 5000), "lookback": [3], "hold": [3]}
    qo.sweep(null, "dip", grid, ledger=ledger)
    assert ledger.run(1).settings["grid"]["drop"]["count"] == 5000


def test_a_run_is_reproduced_as_the_ledger_and_the_prices_stood_then(null, ledger):
    qo.analyze(null, rumour, ledger=ledger)
    original = cross(null.iloc[:1900], ledger)
    qo.analyze(null, rumour, {"idea": [1]}, ledger=ledger)
    qo.Holdout(null, ledger).seal()
    before = ledger.path.read_bytes()
    again = cross(null, ledger.as_of(2))
    assert (again.verdict, again.history.sentences) == (
        original.verdict,
        original.history.sentences,
    )
    with pytest.raises(qo.InputError, match="does not reproduce run 2"):
        cross(null, ledger.as_of(2), seed=1)
    assert ledger.path.read_bytes() == before


def test_tries_made_at_the_same_time_count_each_other(null, ledger):
    def tries(idea):
        return qo.analyze(null, rumour, {"idea": [idea]}, ledger=ledger, workers=1).history.tries

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(tries, range(4))) == [1, 2, 3, 4]


def test_an_unusable_ledger_is_refused_before_the_search(null, ledger):
    @qo.strategy
    def never_called(bars):
        pytest.fail("the search began")

    ledger.path.write_text("not a ledger")
    with pytest.raises(qo.InputError, match="damaged"):
        qo.analyze(null, never_called, ledger=ledger)


def test_a_slice_of_the_calibration():
    shares = ledger_calibration.measure(ledger_calibration.zoom, range(12))
    assert shares["p <= 0.05, ledger"] <= 0.25 < shares["p <= 0.05, no ledger"]
