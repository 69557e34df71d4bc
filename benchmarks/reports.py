"""The PDF and HTML reports beside quantstats' HTML tear sheet of the winner's returns.

Each report is of a fresh study, so it pays for the evidence that a study computes only when asked:
folds, walk-forward, PBO, bootstraps and stress tests. The search is left out, as the tear sheet is
handed its returns; it is given no benchmark, which would slow it. `--large` instead gives the time
and size of reports on a million bars and on 100,000 trials.
"""

import logging
import sys
import tempfile
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

import qoverfit as qo
from benchmarks.timing import best_time, show

REPEATS = 3


def time_report(prices, rule, path):
    # Each study is of other bars, since the PDF engine remembers pages that it has laid out.
    fresh = [qo.analyze(prices.iloc[skipped:], rule) for skipped in range(REPEATS + 1)]
    return best_time(lambda: fresh.pop().report(path), REPEATS, patience=60)


def time_tear_sheet(prices, rule, path):
    import quantstats

    study = qo.analyze(prices, rule)
    returns = study.returns.tz_localize(None)
    options = {"output": str(path), "periods_per_year": round(study.metrics.bars_per_year)}
    return best_time(lambda: quantstats.reports.html(returns.copy(), **options), REPEATS, 60)


def race_tear_sheet(folder):
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    nasdaq, btc = qo.load_prices("nasdaq"), qo.load_prices("btc")
    for prices, rule in ((nasdaq.tail(500), "dip"), (nasdaq, "sma_cross"), (btc, "dip")):
        theirs = time_tear_sheet(prices, rule, folder / "tear-sheet.html")
        for kind in ("pdf", "html"):
            ours = time_report(prices, rule, folder / f"report.{kind}")
            show(f"{kind.upper()} report, {rule}, {len(prices):,} bars", ours, "quantstats", theirs)


def measure_large(folder):
    minutes = pd.date_range("2020-01-01", periods=1_000_000, freq="min")
    walk = pd.Series(
        np.exp(np.random.default_rng(0).normal(0, 5e-4, len(minutes)).cumsum()), minutes
    )
    fine = {"drop": np.linspace(0.001, 0.05, 50), "lookback": range(1, 41), "hold": range(1, 51)}
    searches = (
        (walk, "sma_cross", {"fast": [20, 50, 100], "slow": [500, 2000]}),
        (qo.load_prices("nasdaq").tail(1500), "dip", fine),
    )
    for prices, rule, grid in searches:
        study, paths = qo.analyze(prices, rule, grid), [folder / "a.pdf", folder / "a.html"]
        began = perf_counter()
        for path in paths:
            study.report(path)
        sizes = ", ".join(f"{path.suffix} {path.stat().st_size / 1e6:.2f} MB" for path in paths)
        work = f"{len(prices):,} bars × {len(study.table):,} trials"
        print(f"{work}: both in {perf_counter() - began:.1f} s; {sizes}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        (measure_large if "--large" in sys.argv else race_tear_sheet)(Path(scratch))
