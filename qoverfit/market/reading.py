"""The options that settle how prices are read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date, tzinfo
from typing import Any

from qoverfit.errors import InputError, unknown


@dataclass(frozen=True)
class Reading:
    """The keywords of `load_prices`, which describes them."""

    symbol: str | None = None
    start: str | date | None = None
    end: str | date | None = None
    resample: str | None = None
    columns: Mapping[str, str | int | None] | None = None
    date_format: str | None = None
    timezone: str | tzinfo | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.columns, Mapping | None):
            raise InputError('Give columns as a dict of role and name, such as {"close": "Last"}.')

    @staticmethod
    def of(options: Mapping[str, Any]) -> Reading:
        for name in options:
            if name not in _KEYWORDS:
                raise unknown("option", name, _KEYWORDS)
        return Reading(**options)


_KEYWORDS = [each.name for each in fields(Reading)]
