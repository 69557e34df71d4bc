"""What looks wrong in a market's prices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from qoverfit.market.market import Market


@dataclass(frozen=True)
class Finding:
    kind: str
    time: pd.Timestamp
    message: str
    tradable: bool


def inspect_market(market: Market) -> list[Finding]:
    return []


def without_faults(market: Market, findings: Sequence[Finding]) -> Market:
    return market
