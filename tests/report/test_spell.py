from math import inf, nan

import pandas as pd
import pytest

from qoverfit.report import spell


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (spell.number(-1.234), "−1.23"),
        (spell.number(-0.001), "0.00"),
        (spell.number(0.001, signed=True), "0.00"),
        (spell.number(inf), "∞"),
        (spell.percent(0.0421), "4.2%"),
        (spell.percent(0.09999), "10%"),
        (spell.percent(12.5), "1,250%"),
        (spell.percent(0.003, signed=True), "+0.30%"),
        (spell.significant(0.0123456), "0.0123"),
        (spell.significant(43210.9), "43,211"),
        (spell.significant(1.5e-8), "1.50e−8"),
        (spell.count(1, "trial"), "1 trial"),
        (spell.count(1200, "try", "tries"), "1,200 tries"),
        (spell.p_equals(0.0002), "p < 0.001"),
        (spell.p_equals(0.0504), "p = 0.050"),
        (spell.years(0.5), "6 months"),
        (spell.years(2 / 365.25 / 24), "2 hours"),
        (spell.moment(pd.Timestamp("2021-03-04 05:00")), "4 Mar 2021 05:00"),
        (spell.settings({"drop": 0.1 + 0.2, "stop": None}), "drop=0.3, stop=none"),
        (spell.listing("abc"), "a, b and c"),
        (spell.shorten("abcdefghijklmnop", 10), "abcdef…nop"),
    ],
)
def test_spelling(text, expected):
    assert text == expected


@pytest.mark.parametrize("missing", [None, nan])
def test_what_is_undefined_is_a_dash(missing):
    formats = (spell.number, spell.significant, spell.percent, spell.count, spell.p_value)
    assert {form(missing) for form in (*formats, spell.years, spell.date, spell.moment)} == {"–"}
    assert spell.moment(pd.NaT) == spell.interval(missing, 1) == "–"
