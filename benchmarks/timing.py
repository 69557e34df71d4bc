"""Time our code beside a peer's, in one run."""

import os
from collections.abc import Callable
from time import perf_counter

os.environ["RAPTORBT_NO_VERSION_CHECK"] = "1"  # or importing that peer goes online

Job = Callable[[], object]


def best_time(job: Job, repeats: int = 5, patience: float = 5.0) -> float:
    """The least seconds in `repeats` calls after a warm-up; fewer once `patience` seconds pass."""
    job()
    times: list[float] = []
    while len(times) < repeats and sum(times) < patience:
        began = perf_counter()
        job()
        times.append(perf_counter() - began)
    return min(times)


def show(work: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{work:<44} {ours * 1e3:9.1f} ms | {peer:<20} {theirs * 1e3:9.1f} ms", end=" ")
    print(f"| {theirs / ours:7.1f}×", flush=True)


def race(work: str, ours: Job, peer: str, theirs: Job, repeats: int = 5) -> None:
    show(work, best_time(ours, repeats), peer, best_time(theirs, repeats))
