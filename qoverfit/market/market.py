"""One asset's clean prices, with what is known of where they came from."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property

import numpy as np
import pandas as pd

from qoverfit.market.clock import Clock


@dataclass(frozen=True, eq=False)
class Market:
    """Clean prices.

    Attributes
    ----------
    name : the symbol, or else the file's name.
    frame : float64 columns open, high, low, close, then volume and other numeric columns if there
        are any, on a strictly increasing DatetimeIndex. With closes only, all four are the close.
    notes : a sentence for each thing that reading changed or decided.
    columns : for each of our columns, its name in the source.
    dropped : how many of the source's rows were left out for having no price or repeating another.
    zone : that of a user's own frame of local midnights, which results are stamped in again.
    """

    name: str
    frame: pd.DataFrame
    notes: tuple[str, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)
    dropped: int = 0
    zone: tzinfo | None = None

    @cached_property
    def clock(self) -> Clock:
        return Clock(self.frame.index, self.zone)

    @cached_property
    def closes_only(self) -> bool:
        """Whether nothing is known of prices inside a bar."""
        return bool(np.array_equal(self.frame["high"], self.frame["low"]))

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of the timestamps and prices."""
        digest = hashlib.sha256(np.ascontiguousarray(self.frame.index.as_unit("us").asi8).data)
        for column in ("open", "high", "low", "close"):
            digest.update(np.ascontiguousarray(self.frame[column]).data)
        return digest.hexdigest()[:16]
