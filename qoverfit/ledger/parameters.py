"""A winner's parameters as JSON, and back. An object is kept by name, and never rebuilt."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from qoverfit._plain import plain
from qoverfit.errors import InputError
from qoverfit.ledger.datasets import MICROSECOND
from qoverfit.market.clock import spell_span


def stored(value: Any) -> Any:
    if isinstance(value, timedelta | np.timedelta64):
        return spell_span(pd.Timedelta(value) / MICROSECOND)
    if isinstance(value, list | tuple):
        return [stored(each) for each in value]
    if value is None or type(value) in (bool, int, float, str) or isinstance(value, np.generic):
        return plain(value)
    return {"object": getattr(value, "__name__", None) or repr(value)}


def restored(value: Any, defaults: Iterable[Any] = ()) -> Any:
    """What `stored` was given. An object must be one of the parameter's `defaults`."""
    if not isinstance(value, list | dict):
        return value
    matches = [each for each in defaults if stored(each) == value]
    if len(matches) == 1:
        return matches[0]
    if isinstance(value, list):
        return tuple(map(restored, value))
    raise InputError(
        f"The winner's parameter {value['object']} is an object, which a ledger keeps only by "
        "name. Give a strategy whose default grid holds it, and no other of that name."
    )
