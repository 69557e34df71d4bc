"""Whether the label survives choices that should not matter."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from qoverfit._arrays import Ints
from qoverfit.blocks import BlockTable, Chunks, block_sums, even_edges
from qoverfit.errors import InputError
from qoverfit.validation.verdict.decision import decide
from qoverfit.validation.verdict.evidence import Evidence, Scales, Tally, merge
from qoverfit.validation.verdict.luck import timing_of
from qoverfit.validation.verdict.result import Verdict

_LEAST_BLOCKS = 16


@dataclass(frozen=True, eq=False)
class Stability:
    """The verdict under each change; `agreement` is the share of changes that keep `label`."""

    label: str
    agreement: float
    table: pd.DataFrame


def stability(
    chunks: Chunks,
    winner_id: int | None,
    *,
    seed: int,
    trades_known: bool = True,
    judge: Callable[[Evidence], Verdict] = decide,
) -> Stability:
    """Judge the same winner with other seeds, fewer blocks and other first and last dates."""
    blocks = len(chunks.bars)
    if winner_id is None:
        raise InputError("No trial traded, so there is no verdict to vary.")
    if blocks < _LEAST_BLOCKS:
        raise InputError(f"Varying the verdict needs {_LEAST_BLOCKS} blocks, not {blocks}.")
    whole, tenth = np.arange(blocks + 1), round(blocks / 10)
    changes = {
        "as run": (seed, whole),
        **{f"seed {seed + step}": (seed + step, whole) for step in (1, 2, 3)},
        **{f"{blocks // by} blocks": (seed, even_edges(blocks, blocks // by)) for by in (2, 4)},
        "without the first tenth": (seed, whole[tenth:]),
        "without the last tenth": (seed, whole[:-tenth]),
    }
    winner = chunks.rows(np.array([winner_id]))
    plans = [
        (Scales(_regroup(winner, edges), its_seed, trades_known), edges)
        for its_seed, edges in changes.values()
    ]
    totals: list[Tally | None] = [None] * len(plans)
    for tallies in chunks.map(lambda table: [s.tally(_regroup(table, e)) for s, e in plans]):
        totals = list(map(merge, totals, tallies))
    verdicts = [judge(s.evidence(len(chunks), t)) for (s, _), t in zip(plans, totals, strict=True)]
    table = pd.DataFrame({"change": list(changes)})
    for column in ("label", "p_value", "expected_sharpe"):
        table[column] = [getattr(verdict, column) for verdict in verdicts]
    label = verdicts[0].label
    return Stability(label, float((table["label"][1:] == label).mean()), table)


def _regroup(table: BlockTable, edges: Ints) -> BlockTable:
    """The table with its blocks summed between `edges`, and those outside them dropped."""
    sums = ("bars", "returns", "squares", "downside", "growth", "exposure", "trades", "costs")
    return BlockTable(
        ids=table.ids,
        bars_per_year=table.bars_per_year,
        timing=timing_of(table).regrouped(edges),
        **{name: block_sums(getattr(table, name), edges) for name in sums},  # type: ignore[arg-type]
    )
