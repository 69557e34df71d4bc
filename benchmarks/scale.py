"""How time and peak memory grow with trials, bars and threads. Each case has its own process."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from time import perf_counter

import numpy as np

import qoverfit as qo
from benchmarks import loops
from benchmarks.timing import race
from qoverfit.market.simulated import MARKETS


def dips(trials: int) -> dict[str, list]:
    """Ten drops for each 100,000 trials; at 1,000 trials, the grid of the other benchmarks."""
    if trials == 1000:
        return loops.DIP
    drops = np.linspace(0.01, 0.1, trials // 10_000).tolist()
    return {"drop": drops, "lookback": list(range(1, 101)), "hold": list(range(12, 112))}


def crosses(trials: int) -> dict[str, list]:
    if trials == 1000:
        return loops.CROSS
    return {"fast": list(range(1, 101)), "slow": list(range(101, 101 + trials // 100))}


GRIDS = {"dip": dips, "sma_cross": crosses}


def measure(rule: str, trials: int, bars: int) -> str:
    prices = MARKETS["null_hourly"](2027, bars)
    qo.analyze(prices[:20_000], rule).to_dict()  # loads the kernels
    began = perf_counter()
    study = qo.analyze(prices, rule, GRIDS[rule](trials))
    figures = [f"{rule:<10} {len(study.table):>9,} trials × {bars:>9,} bars"]
    # Each further statistic simulates a streamed search again, so one rule stands for both.
    for stage in ("verdict", "all evidence") if rule == "dip" else ("verdict",):
        if stage != "verdict":
            study.to_dict()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
        figures.append(f"{stage} {perf_counter() - began:6.1f} s, {peak:5.0f} MB")
    return " | ".join(figures)


def main() -> None:
    sizes = [(100_000, 50_000), (1_000_000, 50_000), (1000, 500_000), (1000, 5_000_000)]
    for rule in GRIDS:
        for trials, bars in sizes:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                print(fresh.submit(measure, rule, trials, bars).result(), flush=True)
    # Last, as a new process starts from its parent's peak of memory.
    prices = MARKETS["null_hourly"](2027, 50_000)
    for rule, trials in (("dip", 100_000), ("sma_cross", 20_000)):
        one, two = (partial(qo.sweep, prices, rule, GRIDS[rule](trials), workers=n) for n in (1, 2))
        race(f"{rule}, {trials:,} trials on two threads", two, "one thread", one)


if __name__ == "__main__":
    main()
