"""Adds plain runs to a ledger, from a test or as a process of its own."""

import os
import sys

import numpy as np
import pandas as pd

from qoverfit.ledger import Ledger
from qoverfit.ledger.book import now
from qoverfit.ledger.datasets import Dataset
from qoverfit.ledger.entries import Result, Run
from qoverfit.validation.cells import Cells

DATASET = Dataset.unpriced("made up", pd.date_range("2020", periods=300))


def add_to(book, note="", cells=10):
    result = Result(trials=1, years=1.0, best={"fast": 3}, sharpe=0.5, alone=0.4, z=0.3, novelty=1)
    header = (book.next_run, now(), "0", "backtest", "rule", note, note, None, None)
    sketch = Cells(1, 0, np.random.default_rng(0).standard_normal((1, cells)))
    book.add_run(Run(*header, {}, result, (DATASET,)), {"unseen": sketch})


def add(ledger, note="", cells=10):
    with ledger.writing() as book:
        add_to(book, note, cells)


def many(path, name):
    print("ready", flush=True)
    sys.stdin.readline()
    for number in range(40):
        ledger = Ledger(path)
        ledger.check()
        add(ledger, f"{name} {number}")


def half(path):
    """Stop in the middle of a write too large for SQLite's cache, so that the file is changed."""
    with Ledger(path).writing() as book:
        add_to(book, "never finished", cells=1_000_000)
        print("writing", flush=True)
        sys.stdin.readline()


def cramped(path):
    import resource

    limit = os.stat(path).st_size  # noqa: PTH116
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    add(Ledger(path), cells=100_000)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
