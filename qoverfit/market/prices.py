"""From a file, a frame or a demo name to clean prices."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from qoverfit._paths import bundled
from qoverfit.errors import InputError
from qoverfit.market.market import Market

_PRICES = ["open", "high", "low", "close"]


def load_prices(source: Any, **options: Any) -> pd.DataFrame:
    """Prices as a DataFrame: open, high, low, close[, volume], oldest first."""
    frame = read_market(source, **options).frame
    return frame.tz_localize("UTC") if frame.index.tz is None else frame


def read_market(source: Any, *, start: Any = None, end: Any = None) -> Market:
    """One asset's prices."""
    if isinstance(source, Market):
        return source
    name = "prices"
    if isinstance(source, pd.Series):
        source = source.to_frame("close")
    if not isinstance(source, pd.DataFrame):
        path, name = Path(source), Path(source).name.split(".")[0]
        if not path.is_file():
            path = bundled("data") / "samples" / f"{source}.csv.gz"
        if not path.is_file():
            raise InputError(f"There is no file {str(source)!r}.")
        source = pd.read_csv(path, index_col=0)
        source.index = pd.to_datetime(source.index, utc=True)
    frame = source.rename(columns=str.lower).select_dtypes("number").astype("float64")
    frame = frame.assign(**{role: frame["close"] for role in _PRICES if role not in frame})
    frame = frame[_PRICES + [column for column in frame if column not in _PRICES]]
    return Market(name, frame.sort_index().loc[start:end])


def read_markets(source: Any, **options: Any) -> list[Market]:
    """Every asset in `source`."""
    if isinstance(source, Mapping):
        return [Market(name, read_market(one, **options).frame) for name, one in source.items()]
    sources = source if isinstance(source, list | tuple) else [source]
    return [read_market(one, **options) for one in sources]
