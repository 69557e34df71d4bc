"""A few figures per trial over all its blocks, and which trials add nothing to a search."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from qoverfit._arrays import Bools, Floats
from qoverfit.blocks import scores
from qoverfit.blocks.table import RUIN, BlockTable


def summarise(table: BlockTable) -> dict[str, np.ndarray]:
    """Each trial's scores, trades and exposure, and a fingerprint of its returns."""
    exposure = table.exposure.sum(axis=1) / table.bars.sum()
    names = [name for name in scores.SCORES if table.path or name not in scores.PATH_SCORES]
    summary: dict[str, np.ndarray] = {name: scores.SCORES[name](table, None) for name in names}
    for ratio in ("sharpe", "sortino"):
        summary[ratio][exposure == 0] = np.nan
    round_trips = table.trades.sum(axis=1)
    added = 0 if table.additions is None else table.additions.sum(axis=1)
    in_order = (table.returns * np.sqrt(np.arange(2.0, len(table.bars) + 2))).sum(axis=1)
    return summary | {
        "trades": np.rint(round_trips - added).astype(np.int64),
        "round_trips": round_trips,
        "exposure": exposure,
        "ruined": table.growth.min(axis=1) <= RUIN / 2,
        "fingerprint": _rounded(in_order) * np.uint64(0x9E3779B1)
        + _rounded(table.squares.sum(axis=1)),
    }


def best_trial(table: pd.DataFrame, among: Bools, objective: str, min_trades: int) -> int | None:
    """The first of the best rows `among` a summary's; with too few trades only if all have."""
    score, profit, trades = (
        table[name].to_numpy() for name in (objective, "total_return", "round_trips")
    )
    merit = np.where(among, scores.as_merit(score, objective, profit), np.nan)
    for candidates in (np.where(trades >= min_trades, merit, np.nan), merit):
        if not np.isnan(candidates).all():
            return int(np.nanargmax(candidates))
    return None


@dataclass(frozen=True)
class Census:
    """Counts of trials. `distinct` marks those that trade and are the first of their kind."""

    trials: int
    dead: int
    duplicates: int
    ruined: int
    distinct: Bools = field(repr=False)

    @staticmethod
    def of(summary: Mapping[str, np.ndarray]) -> Census:
        live = np.flatnonzero(summary["exposure"] > 0)
        distinct = np.zeros(len(summary["exposure"]), np.bool_)
        distinct[live[np.unique(summary["fingerprint"][live], return_index=True)[1]]] = True
        return Census(
            trials=len(distinct),
            dead=len(distinct) - len(live),
            duplicates=len(live) - int(distinct.sum()),
            ruined=int(summary["ruined"].sum()),
            distinct=distinct,
        )


def _rounded(values: Floats) -> np.ndarray:
    """The leading bits of each value, which rounding in the sums does not reach."""
    return (values.view(np.uint64) + np.uint64(1 << 23)) >> np.uint64(24)
