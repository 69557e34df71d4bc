"""What must not change the verdict, and the check that varies what might."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import qoverfit as qo
from qoverfit.blocks import KeptChunks
from qoverfit.market.simulated import MARKETS
from qoverfit.validation.verdict import decide, stability, weigh
from tests.verdict.searches import BARS, coins, cousins, exactly, noise, table_of

PRICES = MARKETS["dip_weak"](4, 1500)
GRID = {"drop": [0.01, 0.02, 0.03], "lookback": [2, 5], "hold": [3, 5]}


def figures(verdict):
    return (
        *(verdict.p_value, verdict.expected_sharpe, *verdict.expected_range),
        *(verdict.detectable_sharpe, verdict.decay.probability),
    )


class Pieces(KeptChunks):
    """A table in chunks of `size`, and `repeats` times over."""

    def __init__(self, table, size, repeats=1):
        super().__init__(table)
        self.size, self.repeats = size, repeats

    def map(self, summarise):
        for first in list(range(0, len(self.table), self.size)) * self.repeats:
            yield summarise(self.table.take(slice(first, first + self.size)))


def test_the_same_seed_gives_the_same_answer():
    first, again, other = (
        qo.analyze(PRICES, "dip", GRID, seed=seed, workers=workers).verdict
        for seed, workers in ((3, 1), (3, 2), (4, 1))
    )
    assert first == again
    assert first.detectable_sharpe != other.detectable_sharpe
    assert first.p_value == pytest.approx(other.p_value, abs=0.04)


def test_dead_and_duplicate_trials_change_nothing():
    padded = GRID | {"drop": [0.9, 0.01, 0.010000001, 0.02, 0.03, 0.030000001, 0.8]}
    plain, wide = (qo.analyze(PRICES, "dip", grid, workers=1) for grid in (GRID, padded))
    assert (wide.census.dead, wide.census.duplicates) == (8, 8)
    assert figures(wide.verdict) == pytest.approx(figures(plain.verdict))
    assert (wide.verdict.sentence, wide.verdict.reasons) == (
        plain.verdict.sentence,
        plain.verdict.reasons,
    )


@pytest.mark.parametrize("size", [1, 7])
def test_chunks_of_any_size_give_one_answer(size):
    positions = np.vstack([cousins(20), coins(8, hold=256)])
    table = table_of(positions, exactly(positions[0], 0.7), cost=0.0005)
    whole, pieces = (weigh(each, 3, seed=0) for each in (KeptChunks(table), Pieces(table, size)))
    assert whole.eligible == pieces.eligible == 20
    assert figures(decide(pieces)) == pytest.approx(figures(decide(whole)), rel=1e-4)


def test_ten_times_the_trials_take_no_more_memory():
    table, peaks = table_of(coins(200), noise()), []
    for repeats in (1, 3, 30):
        tracemalloc.start()
        assert weigh(Pieces(table, 200, repeats), 0, seed=0).eligible == 200 * repeats
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def test_a_clear_edge_survives_every_change():
    positions = cousins(10)
    chunks = KeptChunks(table_of(positions, exactly(positions[0], 1.5)))
    found = stability(chunks, 0, seed=5)
    assert (found.label, found.agreement) == ("edge", 1.0)
    assert found.table["p_value"][0] == decide(weigh(chunks, 0, seed=5)).p_value


def test_fewer_blocks_are_those_that_the_search_would_have_made():
    positions = cousins(10)
    fine, coarse = (table_of(positions, noise(), blocks=blocks) for blocks in (128, 32))
    row = stability(KeptChunks(fine), 0, seed=0).table.set_index("change").loc["32 blocks"]
    direct = decide(weigh(KeptChunks(coarse), 0, seed=0))
    assert list(row[1:]) == pytest.approx([direct.p_value, direct.expected_sharpe])


def test_an_edge_from_the_last_year_alone_is_unstable():
    moves = exactly(coins()[0], np.where(np.arange(BARS) < 0.9 * BARS, 0.3, 8.0))
    found = stability(KeptChunks(table_of(coins(), moves)), 0, seed=0)
    labels = found.table.set_index("change")["label"]
    assert (found.label, labels["without the last tenth"]) == ("edge", "overfit")
    assert found.agreement < 1


def test_what_cannot_be_varied_says_why():
    table = table_of(coins(), noise(), blocks=8)
    with pytest.raises(qo.InputError, match="16 blocks, not 8"):
        stability(KeptChunks(table), 0, seed=0)
    with pytest.raises(qo.InputError, match="No trial traded"):
        stability(KeptChunks(table), None, seed=0)
    with pytest.raises(ValueError, match="timing returns"):
        weigh(KeptChunks(replace(table, timing=None)), 0, seed=0)
