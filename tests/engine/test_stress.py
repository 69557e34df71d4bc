import numpy as np
import pytest

import qoverfit as qo

GRID = {"fast": [5, 10, 20], "slow": [50, 100, 150]}


@pytest.fixture(scope="module")
def study():
    return qo.analyze("btc", "sma_cross", GRID)


def rerun(study, rule="sma_cross", **account):
    run = qo.backtest("btc", rule, study.best, **account)
    return qo.metrics(run.returns[study.returns.index[0] :])


def test_costs(study):
    assert study.stress.costs["cost_bps"].tolist() == [0, 5, 10, 25]
    for row in study.stress.costs.itertuples():
        assert row.sharpe == pytest.approx(rerun(study, cost_bps=row.cost_bps).sharpe)
    assert rerun(study, cost_bps=study.stress.break_even_bps).total_return == pytest.approx(
        0, abs=1e-4
    )


def test_fills_one_bar_late(study):
    def late(bars, fast, slow):
        return np.append(False, (bars.sma(fast) > bars.sma(slow))[:-1])

    assert study.stress.delayed_sharpe == pytest.approx(rerun(study, late).sharpe)


def test_without_the_best_trades(study):
    for row in study.stress.without_best.itertuples():
        best = study.trades["return"].nlargest(row.removed)
        assert 1 + row.total_return == pytest.approx(
            (1 + study.metrics.total_return) / (1 + best).prod()
        )


def test_neighbours_are_one_step_away(study):
    sharpes = study.table.set_index(["fast", "slow"])["sharpe"]
    assert len(study.stress.neighbours) >= 2
    for row in study.stress.neighbours.itertuples():
        values = GRID[row.parameter]
        assert abs(values.index(row.value) - values.index(study.best[row.parameter])) == 1
        assert row.sharpe == sharpes[tuple((study.best | {row.parameter: row.value}).values())]
