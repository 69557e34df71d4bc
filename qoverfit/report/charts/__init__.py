"""Each chart of the report, as a function from a study to a matplotlib `Figure`.

A chart whose check could not run raises `InputError` with the reason. matplotlib is imported when
the first one is asked for.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    **dict.fromkeys(("equity", "walk_forward", "rolling_sharpe", "drawdown"), "history"),
    **dict.fromkeys(("luck", "forecast", "pbo"), "verdict"),
    **dict.fromkeys(("heat_map", "profiles", "trials", "search_curve", "freedom"), "search"),
    **dict.fromkeys(("folds", "paths"), "procedures"),
    **dict.fromkeys(("stress", "neighbours", "trades"), "robustness"),
    **dict.fromkeys(("model_errors", "model_ratios"), "models"),
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
