"""`load_prices` with no options beside `pandas.read_csv` with the right ones: time and memory.

    python -m benchmarks.reading [ROWS]

Each read runs in a process of its own. Time is CPU time; memory is the rise of its peak.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from benchmarks.timing import best_time
from qoverfit.market.prices import load_prices, read_markets

COLUMNS = ["open", "high", "low", "close", "volume"]


def minute_bars(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    path = 1000 * np.exp(np.cumsum(rng.normal(0, 2e-4, rows + 1)))
    open_, close, wick = path[:-1], path[1:], rng.exponential(0.1, rows)
    high, low = np.maximum(open_, close) + wick, np.minimum(open_, close) - wick
    values = np.round([open_, high, low, close, rng.exponential(50, rows)], 2).T
    return pd.DataFrame(values, pd.date_range("2010-01-01", periods=rows, freq="min"), COLUMNS)


def write(path: Path, rows: int) -> None:
    bars = minute_bars(rows)
    times = pa.array(bars.index.as_unit("s"))
    stamps = {
        "iso": lambda: {"time": times},
        "epochs": lambda: {"time": bars.index.as_unit("ms").asi8},
        "metatrader": lambda: {
            "date": compute.strftime(times, "%Y.%m.%d"),
            "time": compute.strftime(times, "%H:%M"),
        },
        "american": lambda: {"time": compute.strftime(times, "%m/%d/%Y %H:%M")},
    }[path.name.partition(".")[0]]()
    options = csv.WriteOptions(include_header=path.name.startswith("iso"), quoting_style="none")
    with pa.output_stream(path) as stream:
        csv.write_csv(pa.table(stamps | dict(bars.items())), stream, options)


def by_pandas(path: Path) -> pd.DataFrame:
    if path.name.startswith("iso"):
        return pd.read_csv(path, index_col=0, parse_dates=True, date_format="ISO8601")
    if path.name.startswith("american"):
        options = {"index_col": 0, "parse_dates": True, "date_format": "%m/%d/%Y %H:%M"}
        return pd.read_csv(path, names=["time", *COLUMNS], **options)
    if path.name.startswith("epochs"):
        frame = pd.read_csv(path, names=["time", *COLUMNS], index_col=0)
        return frame.set_axis(pd.to_datetime(frame.index, unit="ms"))
    frame = pd.read_csv(path, names=["date", "time", *COLUMNS])
    stamps = frame.pop("date") + " " + frame.pop("time")
    return frame.set_axis(pd.to_datetime(stamps, format="%Y.%m.%d %H:%M"))


def measure(read, path: Path) -> tuple[float, float, tuple]:
    """Seconds, megabytes, and what was read."""
    per_megabyte = 1e6 if sys.platform == "darwin" else 1e3
    before, began = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, process_time()
    frame = read(path)
    seconds = process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    last = frame.index[-1].tz_localize(None)
    return seconds, peak / per_megabyte, (len(frame), last, round(frame["close"].mean(), 6))


def main(rows: int) -> None:
    names = ["iso.csv", "iso.csv.gz", "epochs.csv", "metatrader.csv", "american.csv"]
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, fresh:
        for path in (Path(folder, name) for name in names):
            fresh.submit(write, path, rows).result()
            runs = [
                fresh.submit(measure, read, path).result() for read in [load_prices, by_pandas] * 2
            ]
            ours, theirs = min(runs[::2]), min(runs[1::2])
            if ours[2] != theirs[2]:
                raise SystemExit(f"{path.name}: read {ours[2]}, but pandas read {theirs[2]}")
            print(
                f"{path.name:<15} {rows:,} rows {ours[0]:6.2f} s {ours[1]:5.0f} MB | pandas "
                f"{theirs[0]:6.2f} s {theirs[1]:5.0f} MB | {ours[0] / theirs[0]:.2f}× the time, "
                f"{ours[1] / max(theirs[1], 1):.2f}× the memory",
                flush=True,
            )
            path.unlink()
    frame = minute_bars(50_000).copy()
    seconds = best_time(lambda: read_markets(frame), repeats=200)
    print(f"A clean DataFrame of 50,000 rows is checked in {seconds * 1e3:.2f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5_000_000)
