"""A ledger written by release 0.1.0 must open for ever. Never write that file again.

It holds the first 4,500 NASDAQ bars: a seal that was released, one in force, an analysis, its
repeat, a backtest, an audit without prices, a look at the holdout and one at fresh bars.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import qoverfit as qo


@pytest.fixture
def old(folder):
    shutil.copy(Path(__file__).with_name("version_1.sqlite"), "qoverfit.sqlite")
    ledger = qo.Ledger()
    Path("rule.py").write_bytes(f"import qoverfit as qo\n\n\n{ledger.run(1).rule.source}".encode())
    return ledger


def test_all_of_it_is_read_and_reading_changes_nothing(old, cli):
    before = old.path.read_bytes()
    assert old.table["kind"].tolist() == ["analyze", "analyze", "backtest", "audit"]
    assert (old.run(1).note, old.run(2).repeats) == ("première idée", 1)
    assert old.run(3).result.best == {"drop": 0.03, "lookback": 2, "hold": 3}
    content = old.to_dict()
    assert [seal["note"] for seal in content["seals"]] == ["the last fifth"]
    assert [look["kind"] for look in content["looks"]] == ["holdout", "fresh"]
    assert "3 tries and 6 trials" in cli("ledger")
    assert "def above" in cli("ledger show 1")
    assert len(qo.compare([2, 3, 4], ledger=old).table) == 3
    assert old.path.read_bytes() == before


def test_its_tries_seal_and_looks_still_count(old):
    again = qo.analyze("nasdaq", "rule.py", ledger=old)
    assert (again.history.repeats, again.history.tries) == (1, 3)
    assert again.returns.index[-1] == pd.Timestamp("2013-04-25", tz="UTC")
    near = qo.analyze("nasdaq", "rule.py", {"window": [20, 41]}, ledger=old).history
    assert 3 < near.ideas < 3.3
    assert qo.Holdout("nasdaq", old).open(1).looks == 3
