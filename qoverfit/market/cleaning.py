"""One asset's rows to clean bars: in order, once each, above zero, and adjusted."""

from __future__ import annotations

import numpy as np
import pandas as pd

from qoverfit._arrays import Bools, Floats
from qoverfit.errors import InputError
from qoverfit.market.assets import Asset
from qoverfit.market.market import Market
from qoverfit.market.reading import Reading
from qoverfit.market.roles import ADJUSTED, PRICES, ROLES
from qoverfit.market.spans import coarser, within
from qoverfit.market.tables.clocks import as_dates, in_zone, is_rising
from qoverfit.market.tables.numbers import parse_numbers
from qoverfit.market.tables.table import counted, quoted, refusal


class TooFewBars(InputError):
    """An asset that a basket can do without."""


def is_clean(frame: pd.DataFrame) -> bool:
    """Whether `clean` would give a frame back as it is."""
    index, columns = frame.index, frame.columns.tolist()
    if columns not in ([*PRICES], [*PRICES, "volume"]) or not isinstance(index, pd.DatetimeIndex):
        return False
    return (
        len(index) > 1
        and all(dtype == np.float64 for dtype in frame.dtypes.tolist())
        and is_rising(index)
        and _are_bars(*frame.to_numpy().T[:4])
        and as_dates(index) is index
    )


def _are_bars(open_: Floats, high: Floats, low: Floats, close: Floats) -> bool:
    pairs = ((low, open_), (low, close), (open_, high), (close, high))
    inside = all((lower <= upper).all() for lower, upper in pairs)
    return inside and low.min() > 0 and high.max() < np.inf


def clean(asset: Asset, name: str, reading: Reading) -> Market:
    """An asset's bars, with a note of each thing that had to change."""
    bars = _Bars(asset, reading)
    bars.drop_unpriced(reading)
    bars.refuse_impossible()
    bars.drop_repeats()
    if len(bars.times) < 2:
        span = " between the start and the end" if reading.start or reading.end else ""
        raise TooFewBars(f"{counted(len(bars.times), 'bar')} with a price{span}: 2 are the least.")
    bars.complete()
    bars.adjust()
    frame = bars.frame()
    if reading.resample is not None:
        bars.notes.append(f"Joined {counted(len(frame), 'bar')} into bars of {reading.resample}.")
        frame = coarser(frame, reading.resample)
    return Market(name, frame, tuple(bars.notes), bars.roles, bars.dropped)


class _Bars:
    """Columns of numbers on their way to being bars. `rows` are their positions in the table."""

    def __init__(self, asset: Asset, reading: Reading) -> None:
        self.asset, self.cells = asset, asset.table.frame
        self.notes = list(asset.table.notes)
        self.roles = {role: asset.roles[role] for role in ROLES if role in asset.roles}
        self.times = in_zone(asset.times, reading.timezone) if reading.timezone else asset.times
        self.rows, self.dropped = np.arange(len(self.times)), 0
        self.values = {
            role: parse_numbers(self.cells[self.roles[role]], asset.table.decimal)
            for role in ("close", *PRICES[:3], ADJUSTED, "volume")
            if role in self.roles
        }
        for role in ("open", "high", "low", ADJUSTED, "close"):
            spare = role != "close" or ADJUSTED in self.values
            if role in self.values and spare and not (self.values[role] > 0).any():
                self._forget(role)
        if "volume" in self.values and np.isnan(self.values["volume"]).all():
            self._forget("volume")
        if "close" not in self.values:
            self._close_is_adjusted()
        if not is_rising(self.times):
            self._keep(np.argsort(self.times.asi8, kind="stable"))

    def drop_unpriced(self, reading: Reading) -> None:
        closes = [self.values[role] for role in ("close", ADJUSTED) if role in self.values]
        priced = ~np.any([np.isnan(close) for close in closes], axis=0)
        listing = priced & (self.values["close"] != 0)
        first = int(listing.argmax()) if listing.any() else len(listing)
        self._note_dropped(first, "before the first price")
        self._note_dropped(self.asset.unpriced + int((~priced[first:]).sum()), "with no price")
        priced[:first] = False
        self._keep(priced & within(self.times, reading.start, reading.end))

    def refuse_impossible(self) -> None:
        for role, values in self.values.items():
            if values.min(initial=1) > 0 and values.max(initial=1) < np.inf:
                continue
            wrong = np.isinf(values) if role == "volume" else np.isinf(values) | (values <= 0)
            if wrong[:1].any() and role in ("open", "high", "low"):
                # Many histories begin with closes alone, and zeros for the rest.
                unknown = ~np.logical_or.accumulate(values != 0)
                self.values[role], wrong = np.where(unknown, np.nan, values), wrong & ~unknown
            if wrong.any():
                kind = "a volume" if role == "volume" else "a positive price"
                problem = f"is not {kind}. Correct it, empty the cell, or give a later start."
                raise refusal(self.cells[self.roles[role]], self.rows[wrong.argmax()], problem)

    def drop_repeats(self) -> None:
        repeats = np.flatnonzero(np.diff(self.times.asi8) == 0)
        if not len(repeats):
            return
        for role in (role for role in ("close", "open", "high", "low") if role in self.values):
            one, other = self.values[role][repeats], self.values[role][repeats + 1]
            if (differ := np.abs(one - other) > 1e-9 * one).any():
                at = int(repeats[differ.argmax()])
                raise InputError(
                    f"Rows {self._row(at)} and {self._row(at + 1)} conflict: both are stamped "
                    f"{self.times[at]:%Y-%m-%d %H:%M:%S}, with {role} {self.values[role][at]:.10g} "
                    f"and {self.values[role][at + 1]:.10g}. Delete one; or give the time zone if "
                    "the clocks went back then, or the symbol's column if there are several."
                )
        self._note_dropped(len(repeats), "that repeated another")
        self._keep(np.delete(np.arange(len(self.times)), repeats))

    def complete(self) -> None:
        """Give every bar an open, and a high and low that hold it and the close."""
        values, close = self.values, self.values["close"]
        if "open" not in values:
            # A fill at the close must not meet a high or low that came before it.
            if "high" in values or "low" in values:
                self.notes.append("There are no opens, so only the closes are used.")
            self._forget("high", "low")
            values |= dict.fromkeys(PRICES, close)
            return
        open_ = values["open"]
        if absent := [role for role in ("high", "low") if role not in values]:
            self.notes.append(f"There is no {' or '.join(absent)}: the open and close stand in.")
        high, low = (values.get(role, np.full(len(close), np.nan)) for role in ("high", "low"))
        if _are_bars(open_, high, low, close):
            return
        if (swapped := high < low).mean() > 0.01:
            raise self._mismatch(swapped, "the high is below the low")
        top, bottom = np.fmax(open_, close), np.fmin(open_, close)
        if (astray := (top > 1.01 * high) | (bottom < 0.99 * low)).mean() > 0.2:
            raise self._mismatch(astray, "the open or close is outside the high and low")
        if (cut := astray & (self.rows == len(self.cells) - 1)).any():
            raise self._mismatch(cut, "the prices do not fit together: the file may be cut short")
        if (outside := (top > high * (1 + 1e-9)) | (bottom < low * (1 - 1e-9))).any():
            self.notes.append(
                f"Widened the high or low to hold the open and close on "
                f"{counted(outside.sum(), 'row')}, first on row {self._row(outside.argmax())}."
            )
        if (bare := np.isnan(open_)).any():
            self.notes.append(f"Used the close alone on {counted(bare.sum(), 'row')} with no open.")
        whole = {"open": open_, "high": np.fmax(top, high), "low": np.fmin(bottom, low)}
        values |= {role: np.where(bare, close, prices) for role, prices in whole.items()}

    def adjust(self) -> None:
        adjusted, close = self.values.pop(ADJUSTED, None), self.values["close"]
        if adjusted is not None and not np.array_equal(adjusted, close):
            self.values |= {role: adjusted * (self.values[role] / close) for role in PRICES}
            self.notes.append(f"Adjusted the prices to {quoted(self.roles[ADJUSTED])}.")

    def frame(self) -> pd.DataFrame:
        columns = {role: self.values[role] for role in (*PRICES, "volume") if role in self.values}
        for name in self.asset.extras:
            columns[name] = self.cells[name].to_numpy(np.float64, na_value=np.nan)[self.rows]
        return pd.DataFrame(columns, index=self.times)

    def _close_is_adjusted(self) -> None:
        """With no raw close there is no factor, so the other prices count only if they fit."""
        close = self.values["close"] = self.values.pop(ADJUSTED)
        self.roles["close"] = self.roles.pop(ADJUSTED)
        low, high = self.values.get("low", np.inf), self.values.get("high", 0.0)
        if "open" in self.values and np.mean((close < low) | (close > high)) > 0.02:
            self.notes.append("Only the closes are adjusted, so only they are used.")
            self._forget("open", "high", "low")

    def _note_dropped(self, rows: int, which: str) -> None:
        if rows:
            self.dropped += rows
            self.notes.append(f"Dropped {counted(rows, 'row')} {which}.")

    def _forget(self, *roles: str) -> None:
        for role in roles:
            self.values.pop(role, None)
            self.roles.pop(role, None)

    def _keep(self, wanted: np.ndarray) -> None:
        if wanted.dtype != bool or not wanted.all():
            self.times, self.rows = self.times[wanted], self.rows[wanted]
            self.values = {role: values[wanted] for role, values in self.values.items()}

    def _row(self, position: int | np.integer) -> int:
        return int(self.cells.index[self.rows[position]])

    def _mismatch(self, rows: Bools, problem: str) -> InputError:
        read = ", ".join(f"{r}={quoted(self.roles[r])}" for r in PRICES if r in self.roles)
        return InputError(
            f"On {counted(rows.sum(), 'row')}, from row {self._row(rows.argmax())}, {problem}. "
            f"The columns were read as {read}. Correct the rows, or name the columns with "
            'columns={"high": NAME} (--column high=NAME).'
        )
