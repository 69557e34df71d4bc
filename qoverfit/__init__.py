"""Search a trading rule's parameters, then find out whether the winner is real.

Names are imported when first used, so that `import qoverfit` costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "InputError": "errors",
    "load_prices": "market.prices",
    "Bars": "engine.bars",
    "Strategy": "engine.rules",
    "strategy": "engine.rules",
    "by_bar_size": "engine.rules",
    "windows": "engine.rules",
    "between": "engine.signals",
    "Backtest": "engine.single",
    "backtest": "study.runs",
    "Sweep": "engine.search",
    "sweep": "study.runs",
    "model": "learning.models",
    "metrics": "performance",
    "pbo": "validation.cscv",
    "spa": "validation.snooping",
    "Study": "study.study",
    "analyze": "study.analysis",
    "audit": "study.auditing",
    "complexity": "study.complexity",
    "compare": "study.comparison",
    "Holdout": "study.holdout",
    "Ledger": "ledger",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qoverfit' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"qoverfit.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return list(__all__)
