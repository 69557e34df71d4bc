"""Evidence that is computed when first asked for, and that says why if it cannot be."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

from qoverfit.errors import InputError

Result = TypeVar("Result")


def check(compute: Callable[[Any], Result]) -> cached_property[Result | None]:
    """A cached property that is None, with the reason in `skipped`, on an `InputError`."""

    @wraps(compute)
    def attempt(study: Any) -> Result | None:
        try:
            return compute(study)
        except InputError as reason:
            study.skipped[compute.__name__] = str(reason)
            return None

    return cached_property(attempt)


def needed(value: Result | None, reason: str) -> Result:
    """`value`, or else skip the check that needs it."""
    if value is None:
        raise InputError(reason)
    return value
