import math

import numpy as np
import pytest

import qoverfit as qo
from qoverfit.market.simulated import MARKETS
from qoverfit.study.second_opinion import second_opinion

GRID = {"drop": [0.01, 0.02, 0.03], "lookback": [1, 3], "hold": [1, 3]}


def test_a_real_edge_beats_every_copy_and_the_copies_hold_none():
    study = qo.analyze(MARKETS["dip_strong"](1, 5000), "dip", GRID, second_opinion=19)
    opinion = study.second_opinion
    for reruns in (opinion.sign_flipped, opinion.permuted):
        assert reruns.p_value == 1 / 20
        assert reruns.called_edge <= reruns.significant <= 0.2
        assert reruns.table["statistic"].nunique() == 19
        assert reruns.median_sharpe < study.verdict.backtest_sharpe
    assert study.to_dict()["second_opinion"]["permuted"]["p_value"] == 1 / 20


def test_on_noise_it_agrees_with_the_verdict():
    study = qo.analyze(MARKETS["null_garch"](2, 1500), "dip", GRID, second_opinion=29)
    assert study.second_opinion.sign_flipped.p_value == pytest.approx(
        study.verdict.p_value, abs=0.25
    )


def test_the_seed_decides_the_copies_and_the_workers_do_not():
    basket = {name: MARKETS["null_gappy"](seed, 600) for seed, name in enumerate("AB")}
    one, same, other = (
        qo.analyze(basket, "dip", GRID, second_opinion=2, **options).second_opinion.permuted.table
        for options in ({"workers": 1}, {"workers": 2}, {"seed": 1})
    )
    assert one.equals(same)
    assert not np.allclose(one["sharpe"], other["sharpe"])


def test_a_search_that_never_trades_has_no_p_value():
    study = qo.analyze(MARKETS["null_garch"](3, 500), "dip", GRID | {"drop": [0.9]})
    reruns = second_opinion(study, 2).sign_flipped
    assert math.isnan(reruns.p_value)
    assert "traded enough" in reruns.reason
    with pytest.raises(qo.InputError, match="copies=0"):
        second_opinion(study, 0)
