"""Time the PDF and HTML reports beside quantstats' HTML tear sheet of the winner's returns.

    uv run --group peers python -m benchmarks.reports

Each report is timed on a fresh study, so it pays for all the evidence that a study computes only
when asked: folds, walk-forward, PBO, bootstraps and stress tests. The search itself is left out,
as the tear sheet is handed its returns. Both show buy and hold beside the winner.
"""

import logging
import tempfile
import warnings
from functools import partial
from pathlib import Path

import matplotlib
import quantstats

import qoverfit as qo
from benchmarks.timing import best_time, show

REPEATS = 3


def time_report(prices, path):
    fresh = [qo.analyze(prices, "sma_cross") for _ in range(REPEATS + 1)]
    return best_time(lambda: fresh.pop().report(path), REPEATS, patience=60)


def time_tear_sheet(prices, path):
    study = qo.analyze(prices, "sma_cross")
    returns, benchmark = (each.tz_localize(None) for each in (study.returns, study.benchmark))
    per_year = round(study.metrics.bars_per_year)
    write = partial(quantstats.reports.html, output=str(path), periods_per_year=per_year)
    return best_time(lambda: write(returns.copy(), benchmark.copy()), REPEATS, patience=60)


def main():
    matplotlib.use("Agg")
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    nasdaq = qo.load_prices("nasdaq")
    with tempfile.TemporaryDirectory() as folder:
        for prices in (nasdaq.tail(500), nasdaq, qo.load_prices("btc")):
            theirs = time_tear_sheet(prices, Path(folder, "tear-sheet.html"))
            for kind in ("pdf", "html"):
                ours = time_report(prices, Path(folder, f"report.{kind}"))
                show(f"{kind.upper()} report, {len(prices):,} bars", ours, "quantstats", theirs)


if __name__ == "__main__":
    main()
