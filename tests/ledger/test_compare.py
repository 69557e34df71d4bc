import json

import pandas as pd
import pytest

import qoverfit as qo
from benchmarks.ledger_calibration import rumour

SLOW = ("sma_cross", {"fast": [2, 5], "slow": [40, 70]})
SLOWER = ("sma_cross", {"fast": [3, 6], "slow": [45, 80]})


def test_strategies_studies_and_recorded_runs_give_one_answer(trending, ledger):
    versions = {"slow": SLOW, "slower": SLOWER, "junk": (rumour, None)}
    direct = qo.compare(trending, versions, ledger=ledger)
    assert sorted(direct.tied) == ["slow", "slower"]
    assert direct.table.loc["junk", "high"] < 0
    studies = {name: qo.analyze(trending, *version) for name, version in versions.items()}
    recorded = qo.compare(dict(zip(versions, (1, 2, 3), strict=True)), ledger=ledger)
    for other in (qo.compare(studies), recorded):
        pd.testing.assert_frame_equal(other.table.iloc[:, :7], direct.table.iloc[:, :7])
    assert len(ledger.runs()) == 3
    assert json.loads(json.dumps(direct.to_dict(), allow_nan=False))["best"] == direct.best


def test_the_score_is_the_walk_forwards(trending):
    study = qo.analyze(trending, *SLOW)
    comparison = qo.compare([study, study])
    assert comparison.tied == ("sma_cross #1", "sma_cross #2")
    assert comparison.table["sharpe"].iloc[0] == pytest.approx(study.walk_forward.pooled.sharpe)
    assert "same returns" in str(comparison)


def test_backtests_can_be_compared_with_a_warning(trending, ledger):
    for slow in (40, 200):
        qo.backtest(trending, "sma_cross", {"fast": 2, "slow": slow}, ledger=ledger)
    assert "not out of sample" in qo.compare([1, 2], ledger=ledger).notes[0]


def test_unequal_costs_and_other_prices_are_pointed_out(trending, null):
    free, charged = qo.analyze(trending, *SLOW, cost_bps=0), qo.analyze({"other": null}, *SLOW)
    notes = " ".join(qo.compare([free, charged]).notes)
    assert "differ in cost_bps" in notes
    assert "not run on the same prices" in notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dip"], "2 to 200"),
        ("btc", "2 to 200"),
        (["dip", "sma_cross"], "needs prices"),
        ([1, 2], "needs its ledger"),
        (["dip", "sma_crss"], "sma_cross"),
    ],
)
def test_what_cannot_be_compared_is_refused(arguments, message):
    with pytest.raises(qo.InputError, match=message):
        qo.compare(arguments)
