import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import qoverfit as qo
from qoverfit.engine import search
from tests.engine.samples import bars_of, gappy_prices

PRICES = gappy_prices(0, 1500, volatility=0.01)
WIDE = {"fast": range(2, 40), "slow": range(20, 100), "stop": [None, 0.02]}


@pytest.mark.parametrize(
    ("rule", "grid"),
    [
        ("dip", {"drop": [0.01, 0.04], "lookback": [3, "48h"], "hold": [5, "30h"]}),
        ("sma_cross", {"fast": [3, 9], "slow": [10, 200], "side": ["long", "short", "both"]}),
        ("bollinger", {"window": [10, 50], "width": [1.0], "stop": [None, 0.02], "trail": [0.03]}),
    ],
)
def test_every_row_equals_the_standalone_backtest(rule, grid):
    trials = qo.sweep(PRICES, rule, grid, columns=["calmar"])
    for trial, row in trials.table.iterrows():
        alone = qo.backtest(PRICES, rule, trials.settings(trial)).returns[trials.start :]
        for name in ("sharpe", "sortino", "total_return", "max_drawdown", "calmar"):
            assert row[name] == pytest.approx(getattr(qo.metrics(alone), name), rel=1e-9)


def test_a_row_of_the_table_can_be_given_to_backtest():
    trials = qo.sweep(PRICES, "sma_cross", {"fast": [3], "slow": [10], "hold": [4]})
    run = qo.backtest(PRICES, "sma_cross", dict(trials.table.iloc[0][["fast", "slow", "hold"]]))
    assert len(run.trades) == trials.table["trades"][0]


def test_all_trials_and_buy_and_hold_start_after_the_longest_window():
    study = qo.analyze(PRICES, "sma_cross", {"fast": [2], "slow": [10, 200]})
    assert study.returns.index[0] == study.benchmark.index[0] == PRICES.index[200]


@pytest.mark.parametrize(
    ("rule", "start"),
    [
        (qo.strategy(n=[5, 30])(lambda bars, n: np.sign(bars.frame["close"].diff(n))), 31),
        (qo.strategy(n=[5], warmup=77)(lambda bars, n: bars.close > bars.open), 77),
        (qo.strategy(n=[1, 2, 3])(lambda bars, n: bars.close > bars.sma({2: 90}.get(n, 5))), 90),
    ],
    ids=["leading blanks", "declared", "longest in the middle of the grid"],
)
def test_warm_up(rule, start):
    assert qo.sweep(PRICES, rule).start == PRICES.index[start]


def test_signals_and_indicators_are_computed_once():
    calls = Counter()

    @qo.strategy(window=[5, 9], level=range(6), hold=range(1, 21))
    def counted(bars, window, level):
        if len(bars) == len(PRICES):
            calls["rule"] += 1
            bars.remember(window, lambda: calls.update(["indicator"]) or 1)
        return bars.change(window) > level / 100

    assert len(qo.sweep(PRICES, counted).table) == 240
    assert calls["indicator"] == 2
    assert calls["rule"] < 2 * 12


def test_dead_and_duplicate_trials_are_counted_and_never_win():
    falling = bars_of(*np.linspace(100, 50, 400) * (1 + 0.001 * np.sin(np.arange(400))))
    study = qo.analyze(falling, "dip", {"drop": [0.5, 1e-5, 2e-5], "lookback": [5], "hold": [2, 3]})
    assert (study.census.dead, study.census.duplicates) == (2, 2)
    assert study.table["sharpe"].isna().tolist() == [True] * 2 + [False] * 4
    assert study.best["drop"] == 1e-5


@pytest.mark.parametrize("objective", ["sharpe", "total_return", "sortino", "calmar"])
def test_the_winner_is_the_best_with_enough_trades(objective):
    study = qo.analyze(PRICES, "dip", objective=objective, min_trades=40)
    assert study.winner == study.table.query("trades >= 40")[objective].idxmax()
    assert study.winner != study.table[objective].idxmax()


def test_path_figures_are_computed_only_when_asked_for():
    assert "max_drawdown" not in qo.sweep(PRICES, "dip").table


@pytest.mark.parametrize("where", ["slow > 3 * fast", lambda fast, slow: slow > 3 * fast])
def test_constraints(where):
    table = qo.sweep(PRICES, "sma_cross", {"fast": [5, 10], "slow": [20, 40]}, where=where).table
    assert table[["fast", "slow"]].to_numpy().tolist() == [[5, 20], [5, 40], [10, 40]]


def test_a_constraint_compares_spans_by_their_length():
    table = qo.sweep(PRICES, "sma_cross", {"fast": ["6h", "2d"], "slow": ["24h"]}).table
    assert table["fast"].tolist() == ["6h"]


@pytest.mark.parametrize("sampler", ["sobol", "random"])
def test_a_seeded_sample_of_a_huge_grid(sampler):
    grid = {"fast": range(1, 400), "slow": range(1, 400), "hold": range(1, 9000)}
    first, again, other = (
        qo.sweep(PRICES, "sma_cross", grid, sample=50, sampler=sampler, seed=seed).table
        for seed in (1, 1, 2)
    )
    assert_frame_equal(first, again)
    assert len(first.drop_duplicates(list(grid))) == 50
    assert (first["fast"] < first["slow"]).all()
    assert not first["hold"].equals(other["hold"])


def test_threads_and_streaming_change_nothing(monkeypatch):
    kept = qo.analyze(PRICES, "sma_cross", WIDE, workers=1)
    monkeypatch.setattr(search, "_MEGABYTE", 0)
    streamed = qo.analyze(PRICES, "sma_cross", WIDE, workers=3)
    assert isinstance(streamed.chunks, search.SimulatedChunks)
    assert_frame_equal(streamed.table, kept.table, check_exact=True)
    assert streamed.verdict.p_value == kept.verdict.p_value
    assert streamed.verdict.expected_sharpe == pytest.approx(kept.verdict.expected_sharpe, rel=1e-9)
    assert_allclose(streamed.unseen, kept.unseen)


def test_ten_times_the_trials_barely_moves_peak_memory(monkeypatch):
    monkeypatch.setattr(search, "_MEGABYTE", 0)

    def peak(holds):
        grid = {"drop": np.linspace(0.01, 0.03, 20), "lookback": range(1, 11), "hold": holds}
        tracemalloc.start()
        qo.analyze(PRICES, "dip", grid, workers=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak([1])
    assert peak(range(1, 111)) < 1.5 * peak(range(1, 12))


def test_an_interrupt_stops_every_thread_at_its_next_signal():
    calls = []

    @qo.strategy(level=np.linspace(0, 0.02, 20_000))
    def interrupted(bars, level):
        calls.append(level)
        if len(calls) == 100:
            raise KeyboardInterrupt
        return bars.change(5) > level

    with pytest.raises(KeyboardInterrupt):
        qo.sweep(PRICES, interrupted, workers=2)
    assert len(calls) < 6000


def test_a_long_run_shows_its_progress(monkeypatch, capsys):
    monkeypatch.setattr("qoverfit.engine.pool._QUIET_SECONDS", 0)
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    qo.sweep(PRICES, "sma_cross", WIDE)
    printed = capsys.readouterr()
    assert "Searching" in printed.err
    assert not printed.out


def test_switching_parameters_pays_for_the_trade():
    @qo.strategy(direction=[1, -1])
    def constant(bars, direction):
        return np.full(len(bars), direction)

    trials = qo.sweep(bars_of(*[100] * 9), constant, cost_bps=100)
    returns = trials.joined([(2, 4, 0), (4, 6, 1), (6, 8, 1)])
    assert_allclose(returns, [1 / 1.01 - 1, 0, 0.99 / 1.01 - 1, 0, 0, 0], atol=1e-15)


def test_a_users_frame_is_left_alone():
    def scribbles(bars):
        frame = bars.frame
        frame["mean"] = frame["close"].rolling(5).mean()
        return frame["close"] > frame["mean"]

    mine = PRICES.copy()
    assert len(qo.backtest(mine, scribbles).trades)
    pd.testing.assert_frame_equal(mine, PRICES)


def test_a_rule_that_resizes_but_is_never_flat_is_judged():
    study = qo.analyze(PRICES, lambda bars: np.where(bars.change(1) > 0, 1, 0.25))
    rises = (np.diff(study.run.positions) > 0).sum()
    assert study.table["trades"][0] == len(study.trades) == 1
    assert study.table["round_trips"][0] == 1 + 0.75 * rises
    assert 0 < study.verdict.p_value < 1


def test_lists_as_values_and_a_winner_that_never_loses_reach_the_report(folder):
    @qo.strategy(windows=[[5, 10], [10, 20]], options=[{"floor": 0}])
    def always(bars, windows, options):
        return sum(map(bars.sma, windows)) > options["floor"]

    study = qo.analyze("nasdaq", always)
    study.report("always.html")
    assert study.to_dict()["best"] == {"windows": [5, 10], "options": {"floor": 0}}
    assert "No profit factor: no trade lost" in (folder / "always.html").read_text("utf-8")
