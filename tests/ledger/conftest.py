import pytest

import qoverfit as qo
from qoverfit.market.simulated import MARKETS


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return qo.Ledger()


@pytest.fixture
def null():
    return MARKETS["null_garch"](3, 2000)


@pytest.fixture
def trending():
    return MARKETS["trend_strong"](1, 4000)
