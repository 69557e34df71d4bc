"""What is read from another backtester, and the options that steer the reading."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from qoverfit._arrays import Ints
from qoverfit.errors import InputError, unknown
from qoverfit.market.limits import check_bytes

MAX_TRIALS = 100_000
#: What the numbers can be, and what a note calls each.
KINDS = {
    "returns": "returns (0.01 is 1%)",
    "percent": "returns in percent (1 is 1%)",
    "log": "log returns",
    "equity": "equity",
    "profit": "profits in money",
    "cumulative_return": "cumulative returns (0.01 is 1%)",
    "cumulative_profit": "cumulative profits in money",
}
_ROLES = ("time", "trial", "value", "entry_time", "exit_time")


@dataclass(frozen=True)
class Reading:
    """The keywords of `audit` that settle what the results leave unclear."""

    kind: str | None = None
    capital: float | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    date_format: str | None = None
    timezone: str | None = None
    #: The name of a column that is the benchmark, not a trial.
    benchmark: str | None = None

    def __post_init__(self) -> None:
        if self.kind is not None and self.kind not in KINDS:
            raise unknown("kind", self.kind, KINDS)
        if not isinstance(self.columns, Mapping):
            raise InputError(f"columns={self.columns!r} must be like {{'value': 'Equity'}}.")
        for role in self.columns.keys() - _ROLES:
            raise unknown("column role", role, _ROLES)


@dataclass(frozen=True, eq=False)
class Curves:
    """A number per bar and trial.

    Attributes
    ----------
    frame : float64, oldest bar first, NaN where a trial has no value. The names of the columns'
        levels are the trials' parameters.
    hint : the kind that the columns' names or cells suggest.
    benchmark : a column that holds the market, not a trial.
    """

    frame: pd.DataFrame
    hint: str | None = None
    notes: tuple[str, ...] = ()
    benchmark: Curves | None = None


@dataclass(frozen=True, eq=False)
class Trades:
    """A row per trade.

    Attributes
    ----------
    frame : `trial`, `entry` (NaT if unknown), `exit`, `side` (1 or -1), and one or both of `gain`
        (a fraction of the position) and `profit` (money).
    """

    frame: pd.DataFrame
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Results:
    """Simple returns, laid out as `Curves.frame`, with NaN only outside a trial's span.

    Attributes
    ----------
    trades : where they are known, the bars on which trades ended, as `bar` and `trial` (a column's
        number), with their `profit` in money if that is known.
    benchmark : the returns of a column that holds the market.
    """

    returns: pd.DataFrame
    notes: tuple[str, ...] = ()
    trades: pd.DataFrame | None = None
    benchmark: pd.Series | None = None


def some_of(count: int, most: int) -> Ints:
    """Up to `most` of `count` places, evenly spread from the first to the last."""
    return np.unique(np.linspace(0, count - 1, most).astype(np.int64))


def check_size(bars: int, trials: int) -> None:
    if trials > MAX_TRIALS:
        raise InputError(
            f"There are {trials:,} trials, and the limit is {MAX_TRIALS:,}. Give a random sample "
            f"that includes the winner, with trials={trials}."
        )
    check_bytes(8 * bars * trials)
