"""Tell returns, percentages, equity and profits apart, and turn each into returns."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats
from qoverfit.errors import InputError
from qoverfit.market.clock import Clock
from qoverfit.market.results.records import KINDS, Curves, some_of
from qoverfit.market.tables.table import counted, quoted

#: Annual volatility, taking the numbers as fractions. Returns lie below the first, and percentages
#: between the other two.
_WILDEST_RETURNS, _CALMEST_PERCENT, _WILDEST_PERCENT = 2.0, 5.0, 200.0
#: Numbers headed "%" that are calmer than this may be a spreadsheet's formatted fractions.
_CALMEST_HEADED_PERCENT = 0.6
#: How many trials are looked at to decide.
_SAMPLE = 24


def to_returns(
    curves: Curves, kind: str | None, capital: float | None
) -> tuple[pd.DataFrame, list[str]]:
    """Simple returns, with NaN only before a trial's first value and after its last."""
    frame = curves.frame
    values = frame.to_numpy().T
    if np.isinf(values).any():
        raise _refusal(frame, np.isinf(values), "which is no finite number. Correct it.")
    kind = kind or _detect(frame, curves.hint)
    notes = [f"Read the numbers as {KINDS[kind]}."]
    if (blank := np.isnan(values)).any():
        started = np.logical_or.accumulate(~blank, axis=1)
        inside = blank & started & np.logical_or.accumulate(~blank[:, ::-1], axis=1)[:, ::-1]
        if gaps := int(inside.sum()):
            level = kind == "equity" or kind.startswith("cumulative")
            values = np.where(inside, frame.ffill().to_numpy().T if level else 0.0, values)
            notes.append(f"Took {counted(gaps, 'missing value')} within a trial for no change.")

    index = frame.index
    if kind == "equity":
        if (first := _firsts(values) <= 0).any():
            problem = "and equity must start above 0. Say what it is with --kind."
            raise _refusal(frame, first[:, None] & ~blank, problem)
        values, index = _changes(values), index[1:]
    elif kind == "cumulative_return":
        values = _changes(_from_start(values) + 1)
    elif kind.endswith("profit"):
        total = values if kind == "cumulative_profit" else np.nancumsum(values, axis=1) + 0 * values
        if capital is None:
            capital, note = assumed_capital(total)
            notes.append(note)
        values = _changes(_from_start(total) + capital)
    elif kind != "returns":
        values = values / 100 if kind == "percent" else np.expm1(np.minimum(values, 50.0))
    if (beyond := values < -1).sum(axis=1).max() > 1 or (values < -10).any():
        problem = f"and {KINDS[kind]} cannot lose more than everything. Say what it is with --kind."
        raise _refusal(frame, beyond, problem)
    return pd.DataFrame(values.T, index, frame.columns, copy=False), notes


def assumed_capital(totals: Floats) -> tuple[float, str]:
    """A round sum that running profits stay well within, and a note that says so."""
    capital = 10.0 ** math.ceil(math.log10(4 * np.nanmax(np.abs(totals), initial=0.0) or 1.0))
    return capital, (
        f"No capital was given, so {capital:,.12g} was assumed. Returns and drawdowns rest on "
        "that; Sharpe ratios and the verdict hardly do."
    )


def _changes(equity: Floats) -> Floats:
    """The return to each value from the one before. Equity that reaches 0 stays there."""
    ruined = np.logical_or.accumulate(equity <= 0, axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        returns = np.maximum(equity[:, 1:] / equity[:, :-1] - 1, -1.0)
    returns[ruined[:, :-1] & ~np.isnan(equity[:, 1:])] = 0.0
    return returns


def _from_start(totals: Floats) -> Floats:
    """Running totals, with a 0 before each trial's first."""
    padded = np.pad(totals, ((0, 0), (1, 0)), constant_values=np.nan)
    padded[np.arange(len(totals)), np.isnan(totals).argmin(axis=1)] = 0.0
    return padded


def _firsts(values: Floats) -> Floats:
    return values[np.arange(len(values)), np.isnan(values).argmin(axis=1)]


def _detect(frame: pd.DataFrame, hint: str | None) -> str:
    """The one kind that fits the numbers, or a refusal that names those that might."""
    values = frame.to_numpy().T
    highest, lowest = np.fmax.reduce(values, axis=1), np.fmin.reduce(values, axis=1)
    moving = np.flatnonzero(highest > lowest)
    if not len(moving):
        return "equity" if (lowest >= 1).any() else "returns"
    # The largest and the smallest are among those looked at, so that a stray column shows.
    by_size = moving[np.argsort(np.maximum(highest, -lowest)[moving])]
    some = np.sort(by_size[some_of(len(moving), _SAMPLE)])
    series = {int(row): values[row][~np.isnan(values[row])] for row in some}
    shapes = {row: _shape(each) for row, each in series.items()}
    equity = [row for row, shape in shapes.items() if shape == "equity"]
    others = [row for row, shape in shapes.items() if shape != "equity"]
    names = frame.columns
    if equity and others and any(shapes[row] == "steps" for row in others):
        raise InputError(
            f"{_named(names[equity[0]])} looks like equity and {_named(names[others[0]])} does "
            "not. Give every trial in one form, or pick a column with --column value=NAME."
        )
    if not others and hint not in ("cumulative_profit", "cumulative_percent", "fraction"):
        return "equity"
    if 2 * sum(shape != "steps" for shape in shapes.values()) > len(shapes):
        return _running_total(list(series.values()), hint, names[some[0]])
    dated = isinstance(frame.index, pd.DatetimeIndex)
    # Only the order of magnitude matters here, so rows without dates can pass for days.
    per_year = Clock(frame.index).bars_per_year if dated else 252
    sizes = np.array([np.sqrt(np.mean(each**2) * per_year) for each in series.values()])
    return _steps(list(series.values()), sizes, hint, names[some])


def _shape(values: Floats) -> str:
    """Whether values stand alone ("steps", "factors") or build up ("equity", "total")."""
    steps = np.diff(values)
    early = np.abs(steps[steps != 0][:20]).mean()
    if values[0] > 3 * early and (values > 0).mean() > 0.5 and values.min() >= -values[0]:
        # Growth factors such as 1.01 stay near 1 without building on each other.
        factors = len(values) > 50 and abs(values.mean() - 1) < 0.05
        return "factors" if factors and np.mean(steps**2) > values.var() else "equity"
    return "total" if np.mean(steps**2) < 0.4 * values.var() else "steps"


def _running_total(series: list[Floats], hint: str | None, name: object) -> str:
    if all(_shape(each) == "factors" for each in series):
        raise InputError(
            f"{_named(name)} looks like growth factors, such as 1.01 for a gain of 1%. "
            "Subtract 1 from each; or, if they are equity, give --kind equity."
        )
    if hint in ("profit", "cumulative_profit"):
        return "cumulative_profit"
    calm = all(each.min() >= -1 and np.abs(np.diff(each)).mean() < 0.1 for each in series)
    if hint == "fraction" or (hint == "cumulative_return" and calm):
        return "cumulative_return"
    raise InputError(
        f"{_named(name)} is a running total that starts near 0 and ends at {series[0][-1]:g}, "
        "which may be a return or money. Give --kind cumulative_return (0.01 is 1%), or --kind "
        "cumulative_profit with --capital (100, if it is in percent)."
    )


def _steps(series: list[Floats], sizes: Floats, hint: str | None, names: pd.Index) -> str:
    if hint == "fraction":
        return "returns"
    if hint == "profit":
        return hint
    size, lowest = float(np.median(sizes)), min(each.min() for each in series)
    overdrawn = np.array([(each < -1).sum() > 1 for each in series])
    if size <= _WILDEST_RETURNS and not overdrawn.any():
        if hint != "percent":
            return "log" if hint == "log" else "returns"
        if size >= _CALMEST_HEADED_PERCENT:
            return hint
    elif lowest >= -100:
        too_wild = size >= _CALMEST_PERCENT or overdrawn.mean() >= 0.5
        if hint == "percent" or (too_wild and size <= _WILDEST_PERCENT):
            return "percent"
    widest = int(sizes.argmax())
    value = series[widest][np.abs(series[widest]).argmax()]
    options = (
        f"a return of {value:.1%} or of {value / 100:.2%}. Give --kind returns or --kind percent"
        if lowest >= -100 and size <= _WILDEST_PERCENT
        else "money or a percentage. Give --kind profit with --capital, or --kind percent"
    )
    raise InputError(f"{_named(names[widest])} holds {value:g}, which may be {options}.")


def _named(label: object) -> str:
    return quoted(", ".join(map(str, label)) if isinstance(label, tuple) else label)


def _refusal(frame: pd.DataFrame, where: np.ndarray, problem: str) -> InputError:
    trial, bar = np.unravel_index(where.argmax(), where.shape)
    return InputError(
        f"{_named(frame.columns[trial])} holds {frame.iloc[bar, trial]:g} at "
        f"{frame.index[bar]}, {problem}"
    )
