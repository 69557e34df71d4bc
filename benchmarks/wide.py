"""Every feature through Python and the command line, on a small and a large history."""

import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import qoverfit as qo
from benchmarks.timing import best_time
from qoverfit.engine.catalogue import bundled_names
from qoverfit.market.simulated import MARKETS

SIZES = (500, 200_000)
EXITS = {"stop": [0.02, 0.05], "target": [None, 0.05], "trail": [None, 0.03]}
COMMANDS = (
    "--help",
    "inspect prices.csv",
    "backtest prices.csv --set drop=0.03 --set lookback=24h --set hold=48h",
    "analyze prices.csv --no-ledger",
    "analyze prices.csv",
    "analyze prices.csv --json",
    "analyze prices.csv --report out.pdf --report out.html",
    "analyze prices.csv --strategy ridge",
    "audit results.csv",
    "ledger",
)


@qo.strategy(span=range(10, 110, 10), width=[0.5, 1.0, 1.5, 2.0], hold=[6, 12, 24])
def in_pandas(bars: qo.Bars, span: int, width: float) -> pd.Series:
    close = bars.frame["close"]
    return close < close.ewm(span=span).mean() - width * close.rolling(span).std()


def jobs(bars: int) -> dict[str, Callable[[], object]]:
    """Also writes the files that the commands read."""
    basket = {f"market {seed}": MARKETS["null_hourly"](seed, bars) for seed in range(5)}
    prices = basket["market 0"]
    noise = np.random.default_rng(0).normal(0, 0.01, (bars, 50))
    results = pd.DataFrame(noise, prices.index).add_prefix("trial ")
    prices.to_csv("prices.csv", index_label="time")
    results.round(6).to_csv("results.csv", index_label="time")
    analyze = partial(qo.analyze, prices)
    return {
        "load_prices": partial(qo.load_prices, "prices.csv"),
        "backtest": lambda: qo.backtest(prices, "sma_cross", {"fast": 5, "slow": 50}).metrics,
        **{f"analyze {rule}": partial(analyze, rule) for rule in bundled_names()},
        "analyze a pandas rule": partial(analyze, in_pandas),
        "analyze with stops": partial(analyze, "sma_cross", EXITS),
        "analyze by Calmar": partial(analyze, "sma_cross", objective="calmar"),
        "analyze a basket of 5": partial(qo.analyze, basket, "sma_cross"),
        "analyze with a ledger": partial(analyze, ledger=qo.Ledger("research.sqlite")),
        "analyze ridge": partial(analyze, "ridge"),
        "analyze forest": partial(analyze, "forest"),
        "analyze, all evidence": lambda: analyze().to_dict(),
        "analyze and PDF": lambda: analyze().report("out.pdf"),
        "audit 50 trials": partial(qo.audit, results),
        "compare two rules": partial(qo.compare, prices, ["dip", "sma_cross"]),
    } | {f"qoverfit {line}": partial(run, line) for line in COMMANDS}


def run(line: str) -> None:
    command = [sys.executable, "-m", "qoverfit", *line.split()]
    subprocess.run(command, check=True, capture_output=True)


def main() -> None:
    seconds: dict[str, list[float]] = {}
    for bars in SIZES:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(Path(folder)):
            for name, job in jobs(bars).items():
                seconds.setdefault(name, []).append(best_time(job, repeats=3, patience=1))
    print(pd.DataFrame(seconds, [f"{bars:,} bars" for bars in SIZES]).T.round(3).to_string())


if __name__ == "__main__":
    main()
