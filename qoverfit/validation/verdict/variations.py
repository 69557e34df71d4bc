"""Whether the label survives choices that should not matter."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from qoverfit._arrays import Floats, Ints
from qoverfit.blocks import BlockTable, Chunks, Timing, block_sums, even_edges
from qoverfit.errors import InputError
from qoverfit.validation.verdict.decision import decide
from qoverfit.validation.verdict.evidence import Evidence, Scales, Tally, merge
from qoverfit.validation.verdict.luck import timing_of
from qoverfit.validation.verdict.result import Verdict

_LEAST_BLOCKS = 16
#: Each change costs as much as the verdict, so a search larger than this tries fewer seeds.
_MANY_TRIALS = 5000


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
    steps = (1,) if len(chunks) > _MANY_TRIALS else (1, 2, 3)
    changes = {
        "as run": (seed, whole),
        **{f"seed {seed + step}": (seed + step, whole) for step in steps},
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
    one_each = len(edges) - 1 == edges[-1] - edges[0]

    def summed(values: Floats) -> Floats:
        return values[..., edges[0] : edges[-1]] if one_each else block_sums(values, edges)

    *by_block, passive, held_squares = vars(timing_of(table)).values()
    kept = table.bars[edges[0] : edges[-1]].sum() / table.bars.sum()
    timing = [*map(summed, by_block), kept * passive, kept * held_squares]
    names = ("bars", "returns", "squares", "downside", "growth", "exposure", "trades", "costs")
    sums: dict[str, Any] = {name: summed(getattr(table, name)) for name in names}
    return replace(table, timing=Timing(*timing), path=None, **sums)
