"""The Numba options that every kernel shares."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function that releases the GIL, and keep the machine code on disk.

    Numba's cache notices edits to the function's own file only, so a kernel must not call a kernel
    or read a constant from another file.
    """

    def compile_(function: Function) -> Function:
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return cast(Function, njit(cache=True, **settings)(function))
        except RuntimeError:  # no folder that the cache could be written to
            return cast(Function, njit(**settings)(function))

    return compile_


class _FirstCompile(event.Listener):
    """Explains the pause of a first run. Loading from the cache raises no event."""

    said = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].__module__ or ""  # None for one made by exec
        if not self.said and module.startswith("qoverfit."):
            self.said = True
            logging.getLogger("qoverfit").warning("Compiling; later runs will skip this.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompile())
