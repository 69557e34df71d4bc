"""What recording adds to an analysis, in time and on disk.

python -m benchmarks.ledger_speed
"""

import tempfile
from itertools import count
from pathlib import Path

import numpy as np

import qoverfit as qo
from benchmarks.timing import best_time
from qoverfit.market.simulated import MARKETS


def measure(work, prices, ledger, grid=None, repeats=5):
    """Both sides include the walk-forward, which the command line shows anyway."""
    seeds = count()  # or every run but the first would be a repeat, which is cheaper

    def analyze(ledger=None):
        return qo.analyze(prices, "dip", grid, seed=next(seeds), ledger=ledger).walk_forward

    without, before = best_time(analyze, repeats), len(ledger.runs())
    empty = ledger.path.stat().st_size if before else 0
    added = best_time(lambda: analyze(ledger), repeats) - without
    size = (ledger.path.stat().st_size - empty) / (len(ledger.runs()) - before)
    print(f"{work:<44} {without * 1e3:9.0f} ms {added * 1e3:+8.0f} ms {size / 1e3:5.0f} kB a run")


def main():
    with tempfile.TemporaryDirectory() as folder:
        ledgers = (qo.Ledger(Path(folder, f"{number}.sqlite")) for number in count())
        btc, daily = qo.load_prices("btc"), MARKETS["null_garch"](0, 2500)
        measure("500 bars, 240 trials", daily[:500], next(ledgers))
        measure("btc, 240 trials", btc, next(ledgers))
        measure("1,000,000 bars, 240 trials", MARKETS["null_hourly"](0, 10**6), next(ledgers))

        crowded = next(ledgers)
        for seed in range(200):
            qo.analyze(daily, "dip", seed=100 + seed, ledger=crowded)
        measure("2,500 bars, after 200 tries like it", daily, crowded)

        axis = list(range(1, 101))
        million = {"drop": np.linspace(0.005, 0.1, 100), "lookback": axis, "hold": axis}
        measure("2,500 bars, 1,000,000 trials", daily, next(ledgers), million, repeats=1)


if __name__ == "__main__":
    main()
