"""The bars on which trials of different spans are scored."""

from __future__ import annotations

import numpy as np
import pandas as pd

from qoverfit._arrays import Bools
from qoverfit.errors import InputError

#: The least share of all the bars that is worth keeping in order to score every trial alike.
_ENOUGH = 2 / 3


def scored_bars(returns: pd.DataFrame) -> tuple[Bools, list[str]]:
    """The bars that all trials share; or, if those are few, every bar that any trial has."""
    present = returns.notna().to_numpy().T
    filled, anyone = present.any(axis=1), present.any(axis=0)
    if not filled.any():
        raise InputError("The results hold no returns. Each trial needs two or more values.")
    shared = present[filled].all(axis=0)
    if np.array_equal(shared, anyone):
        return shared, []
    if shared.sum() >= _ENOUGH * anyone.sum():
        first, last = (_spell(each) for each in returns.index[shared][[0, -1]])
        return shared, [
            f"The trials' spans differ. All are scored on the {shared.sum():,} bars that they "
            f"share, from {first} to {last}, which leaves out {(anyone & ~shared).sum():,}."
        ]
    lengths = present[filled].sum(axis=1)
    return anyone, [
        f"The trials' spans differ, from {lengths.min():,} bars to {lengths.max():,}, and they "
        "share too few. Each counts as flat outside its own span, which lowers its Sharpe ratio."
    ]


def _spell(label: object) -> str:
    return f"{label:%Y-%m-%d}" if isinstance(label, pd.Timestamp) else f"row {label}"
