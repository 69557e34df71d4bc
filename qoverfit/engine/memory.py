"""Remembered results, within a budget of bytes."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

import numpy as np

Value = TypeVar("Value")

BUDGET = 400 * 2**20


class Memory:
    """Computes each key once, even across threads, and forgets the least recently used."""

    def __init__(self, budget: int = BUDGET) -> None:
        self._budget, self._used = budget, 0
        self._values: OrderedDict[Hashable, Any] = OrderedDict()
        self._computing: dict[Hashable, Lock] = {}
        self._lock = Lock()

    def peek(self, key: Hashable) -> Any:
        """The remembered value, or None."""
        try:
            self._values.move_to_end(key)
            return self._values[key]
        except KeyError:
            return None

    def recall(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._computing.setdefault(key, Lock()):
            value = self.peek(key)
            if value is None:
                value = compute()
                self._keep(key, value)
            self._computing.pop(key, None)
            return value

    def limit(self, budget: int) -> None:
        """Keep at most this many bytes from now on."""
        with self._lock:
            self._budget = min(budget, self._budget)
            self._forget()

    def _keep(self, key: Hashable, value: object) -> None:
        with self._lock:
            if key not in self._values:
                self._used += _freeze(value)
                self._values[key] = value
            self._forget()

    def _forget(self) -> None:
        while self._used > self._budget and len(self._values) > 1:
            self._used -= _freeze(self._values.popitem(last=False)[1])


def _freeze(value: object) -> int:
    """Make the arrays in `value` read-only, as trials share them, and count their bytes."""
    if isinstance(value, dict):
        return sum(map(_freeze, value.values()))
    if isinstance(value, tuple | list):
        return sum(map(_freeze, value))
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    usage = getattr(value, "memory_usage", None)
    return int(np.sum(usage(index=False))) if usage else getattr(value, "nbytes", 0)
