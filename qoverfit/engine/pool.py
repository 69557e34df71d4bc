"""Run jobs of one simulation, in order, on threads or on someone else's executor."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

from qoverfit._arrays import Ints
from qoverfit.engine.simulation import Simulation
from qoverfit.errors import InputError

Result = TypeVar("Result")
Task = Callable[[Simulation, Ints], Result]

_QUIET_SECONDS = 1.0


def thread_count(workers: int | None) -> int:
    """`workers`, or by default every core that this process may use."""
    if workers is None:
        usable = getattr(os, "sched_getaffinity", None)
        return len(usable(0)) if usable else os.cpu_count() or 1
    if not isinstance(workers, int) or workers < 1:
        raise InputError(f"workers is {workers!r}. Give 1 or more, or leave it out for every core.")
    return workers


class Pool:
    """Where a simulation's jobs run. Results never depend on it."""

    def __init__(self, simulation: Simulation, executor: Any = None) -> None:
        self._simulation = simulation
        self._remote = None
        if executor is not None:
            from qoverfit.engine.cluster import Remote

            self._remote = Remote(executor, simulation)

    def map(self, task: Task[Result], jobs: Sequence[Ints], label: str) -> Iterator[Result]:
        """Yield `task` of each job's trials, with a progress bar on a long run in a terminal."""
        began, bar = time.monotonic(), None
        with ExitStack() as stack:
            for done, result in enumerate(self._results(task, jobs, stack), start=1):
                if bar is None and done < len(jobs) and time.monotonic() - began > _QUIET_SECONDS:
                    bar = _progress_bar(label, len(jobs), stack)
                if bar:
                    bar(done)
                yield result

    def _results(
        self, task: Task[Result], jobs: Sequence[Ints], stack: ExitStack
    ) -> Iterator[Result]:
        simulation, threads = self._simulation, min(self._simulation.workers, len(jobs))
        submit: Callable[[Ints], Future[Result]]
        if self._remote and self._remote.connected:
            submit, width = self._remote.submitter(task), self._remote.width
        elif threads > 1:
            simulation.prepare()
            pool = ThreadPoolExecutor(threads, "qoverfit")
            stack.callback(self._halt, pool)
            submit, width = (lambda job: pool.submit(task, simulation, job)), threads
        else:
            yield from (task(simulation, job) for job in jobs)
            return
        # Few jobs are in flight, so that results do not pile up behind a slow one.
        running: deque[Future[Result]] = deque()
        stack.callback(lambda: [future.cancel() for future in running])
        for job in jobs:
            running.append(submit(job))
            if len(running) > 2 * width:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def _halt(self, pool: ThreadPoolExecutor) -> None:
        """End the threads at their next signal, so that Ctrl-C is prompt."""
        for leg in self._simulation.legs:
            leg.halted = True
        pool.shutdown(cancel_futures=True)
        for leg in self._simulation.legs:
            leg.halted = False


def _progress_bar(label: str, total: int, stack: ExitStack) -> Callable[[int], None]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    shown = console.is_terminal or console.is_jupyter
    progress = stack.enter_context(Progress(console=console, transient=True, disable=not shown))
    bar = progress.add_task(label, total=total)
    return lambda done: progress.update(bar, completed=done)
