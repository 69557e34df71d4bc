"""The terms of trading: costs, interest and the size of a trade."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

from qoverfit.engine.kernels import Terms
from qoverfit.errors import InputError, unknown
from qoverfit.performance import cash_per_bar


@dataclass(frozen=True)
class Account:
    """The keywords that `backtest`, `sweep` and `analyze` share. Rates are annual fractions.

    Attributes
    ----------
    cost_bps, slippage_bps : both are paid on the value of every fill.
    cash_rate : earned on equity that is not in a long position. Ratios are in excess of it.
    holding_rate : paid on the value of any position, such as funding or a fund's fee.
    borrow_rate : paid as well on the value of a short.
    shares : the units in each trade; by default a trade puts in all equity.
    capital : the starting equity.
    """

    cost_bps: float = 5.0
    slippage_bps: float = 0.0
    cash_rate: float = 0.0
    holding_rate: float = 0.0
    borrow_rate: float = 0.0
    shares: float | None = None
    capital: float = 100_000.0

    def __post_init__(self) -> None:
        for name in ("cost_bps", "slippage_bps"):
            self._require(name, 0 <= self._number(name) < 5000, "basis points from 0 to 5,000")
        for name in ("cash_rate", "holding_rate", "borrow_rate"):
            self._require(name, -1 < self._number(name) < 1, "an annual fraction: 0.04 for 4%")
        for name in ("capital",) if self.shares is None else ("capital", "shares"):
            self._require(name, 0 < self._number(name) < math.inf, "a number above zero")

    @classmethod
    def of(cls, options: dict[str, Any]) -> Account:
        known = [field.name for field in fields(cls)]
        for name in options.keys() - known:
            raise unknown("option", name, known)
        return cls(**options)

    @property
    def fill_cost(self) -> float:
        return (self.cost_bps + self.slippage_bps) / 10_000

    def interest(self, bars_per_year: float) -> float:
        """The cash rate for one bar."""
        return float(cash_per_bar(self.cash_rate, bars_per_year))

    def terms(self, bars_per_year: float) -> Terms:
        return Terms(
            cost=float(self.fill_cost),
            interest=self.interest(bars_per_year),
            long_fee=float(self.holding_rate / bars_per_year),
            short_fee=float((self.holding_rate + self.borrow_rate) / bars_per_year),
            shares=float(self.shares or 0),
            capital=float(self.capital),
        )

    def _number(self, name: str) -> float:
        value = getattr(self, name)
        return float(value) if isinstance(value, Real) else math.nan

    def _require(self, name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise InputError(f"{name} is {getattr(self, name)!r}, but must be {expected}.")
