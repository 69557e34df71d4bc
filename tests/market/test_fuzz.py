"""The reader returns the right prices or raises InputError, and nothing else."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qoverfit as qo
from qoverfit.market.prices import read_markets
from qoverfit.market.quality import inspect_market, without_faults
from tests.market.samples import PRICES, assert_same, made_up

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
EXPORTS = sorted((Path(__file__).parent / "formats").glob("*_*"))
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d", "%b %d, %Y", "%d-%b-%y"]
NUMBERS = [("", "."), (",", "."), ("", ","), (".", ","), ("\N{NO-BREAK SPACE}", ",")]
LITTER = [*',;\t"\n\r-.:/ 0\0', "1e999", "NaN", "99999999999999999999", "Z", "+99:00", "[]", "{}"]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@st.composite
def exports(draw):
    """The bytes of a file in a random style, and the bars in it."""
    pick = lambda *choices: draw(st.sampled_from(choices))  # noqa: E731
    freq, start = pick("B", "D", "W", "MS", "5h", "17min"), f"{pick(1998, 2011, 2024)}-03-01"
    level, seed = pick(20, 999, 45_000), draw(st.integers(0, 99))
    bars = made_up(draw(st.integers(5, 150)), freq, start, level, seed)
    stamp = pick(*DATES) + (pick(" %H:%M", " %H:%M:%S", " %I:%M %p") if freq[0].isdigit() else "")
    marks = dict(zip(map(ord, ",."), pick(*NUMBERS), strict=True))
    separator, headed = pick(",", ";", "\t", "|"), draw(st.booleans())
    order = draw(st.permutations(bars.columns.tolist())) if headed else bars.columns
    rows = [
        [f"{time:{stamp}}", *(f"{value:,.2f}".translate(marks) for value in bar)]
        for time, bar in zip(bars.index, bars[order].to_numpy(), strict=True)
    ][:: pick(1, -1)]
    rows[:0] = [["Date", *map(pick(str.title, str.upper), order)]] if headed else []
    lines = [separator.join(f'"{c}"' if separator in c else c for c in row) for row in rows]
    title, footer = pick("", "ACME Corp, daily\n\n", "Run 7\n"), pick("", "\n", "\n\nSource: ACME")
    text = (title + "\n".join(lines) + footer).replace("\n", pick("\n", "\r\n"))
    return text.encode(pick("utf-8", "utf-8-sig", "utf-16")), bars


@seeded
@given(exports())
def test_a_file_in_any_style_gives_its_prices(scratch, export):
    content, bars = export
    (path := scratch / "styled.csv").write_bytes(content)
    try:
        assert_same(qo.load_prices(path), bars)
    except qo.InputError as refusal:
        if "ambiguous" not in str(refusal) or bars.index.day.max() > 12:
            raise


@seeded
@given(
    st.sampled_from(EXPORTS),
    st.lists(
        st.tuples(st.integers(0, 9999), st.integers(0, 30), st.sampled_from(LITTER)), max_size=4
    ),
)
def test_a_damaged_file_gives_sound_bars_or_a_refusal(scratch, export, edits):
    content = bytearray(export.read_bytes())
    for place, length, litter in edits:
        place %= len(content) + 1
        content[place : place + length] = litter.encode()
    (path := scratch / export.name).write_bytes(content)
    markets = []
    with suppress(qo.InputError):
        markets = read_markets(path)
    for market in markets:
        for frame in (market.frame, without_faults(market, inspect_market(market)).frame):
            prices = frame[PRICES].to_numpy()
            assert (np.diff(frame.index.asi8) > 0).all()
            assert (np.isfinite(prices) & (prices > 0)).all()
            assert (prices.max(axis=1) == frame["high"]).all()
            assert (prices.min(axis=1) == frame["low"]).all()
