"""Published and independently computed figures that the statistics are tested against."""

import json
from pathlib import Path

import numpy as np
import pytest

_ENTRIES = json.loads(Path(__file__).with_name("reference_values.json").read_text("utf-8"))


def reference(name):
    """An entry's inputs, its expected outputs, and `pytest.approx` set to its tolerance."""
    entry = _ENTRIES[name]
    stated = {} if entry["tol"] == "exact" else entry["tol"]
    tolerance = {"rel": stated.get("rel", 0), "abs": stated.get("abs", 0)}
    return entry["inputs"], entry["expected"], lambda value: pytest.approx(value, **tolerance)


def noise_and_ar1():
    """The series `e` and `x` that several entries describe."""
    noise = np.random.RandomState(3).standard_normal(2000)
    series = noise.copy()
    for t in range(1, len(series)):
        series[t] += 0.5 * series[t - 1]
    return noise, series
