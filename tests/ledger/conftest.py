import numpy as np
import pandas as pd
import pytest

import qoverfit as qo
from qoverfit.market.simulated import MARKETS


@pytest.fixture
def ledger(folder):
    return qo.Ledger()


@pytest.fixture
def null():
    return MARKETS["null_garch"](3, 2000)


@pytest.fixture
def trending():
    return MARKETS["trend_strong"](1, 4000)


@pytest.fixture
def results(null):
    """Another tool's returns on the bars of `null`."""
    return pd.DataFrame(np.random.default_rng(0).normal(0, 0.01, (len(null), 4)), null.index)
