"""Jobs on other processes or machines: a Dask client, or any `concurrent.futures.Executor`."""

from __future__ import annotations

import os
import sys
import uuid
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Lock
from typing import Any

from qoverfit._arrays import Ints
from qoverfit.engine.simulation import Simulation
from qoverfit.errors import InputError

_PATIENCE_SECONDS = 10
_NEEDS_EXTRA = 'Running on a cluster needs the "cluster" extra: pip install ".[cluster]".'

# A worker unpacks each search once, and keeps only the latest, with its remembered indicators.
_latest: dict[str, Simulation] = {}
_unpacking = Lock()


@contextmanager
def connected(scheduler: str | None) -> Iterator[Any]:
    """A Dask client of the scheduler at this address, or None for no address."""
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(_NEEDS_EXTRA) from None
    try:
        client = Client(scheduler, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler!r}: {error}. Start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from None
    with client:
        yield client


class Remote:
    """One simulation on an executor. Dask is sent it once; other executors, with every job."""

    def __init__(self, executor: Any, simulation: Simulation) -> None:
        if not hasattr(executor, "submit"):
            raise InputError(f"The executor {executor!r} is neither a Dask client nor an Executor.")
        self._executor, self._key = executor, uuid.uuid4().hex
        self._dask = hasattr(executor, "scheduler_info")
        self._parcel = self._shared(_packed(simulation, simulation.strategy.function))
        self.width = max(
            sum(executor.nthreads().values()) if self._dask else os.cpu_count() or 1, 2
        )

    @property
    def connected(self) -> bool:
        """False once the client is closed; evidence asked for later is then computed locally."""
        if self._dask:
            return bool(self._executor.status == "running")
        try:
            self._executor.submit(int)
        except RuntimeError:
            return False
        return True

    def submitter(self, task: Callable[[Simulation, Ints], Any]) -> Callable[[Ints], Any]:
        """A function from a job to the future of its `task`."""
        arguments = _run, self._key, self._parcel, self._shared(_packed(task))
        return partial(self._executor.submit, *arguments, **({"pure": False} if self._dask else {}))

    def _shared(self, packed: bytes) -> Any:
        if not self._dask:
            return packed
        from dask import delayed

        # Unlike a scattered value, this one is made again if the worker that holds it dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._executor.compute(delayed(packed, traverse=False))


def _packed(value: object, rule: object = None) -> bytes:
    import cloudpickle

    # Workers cannot import a rule's file by the name that it was loaded under.
    module = sys.modules.get(getattr(rule, "__module__", None) or "")
    if module and module.__name__.startswith("qoverfit_rule_"):
        cloudpickle.register_pickle_by_value(module)
    return bytes(cloudpickle.dumps(value))


def _run(key: str, parcel: bytes, task: bytes, job: Ints) -> Any:
    import cloudpickle

    with _unpacking:
        if key not in _latest:
            _latest.clear()
            _latest[key] = cloudpickle.loads(parcel)
        simulation = _latest[key]
    return cloudpickle.loads(task)(simulation, job)
