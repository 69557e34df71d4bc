"""Another backtester's trials, as a source that a Study can judge."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from qoverfit._arrays import Bools, Floats, Ints
from qoverfit.blocks import BlockTable, KeptChunks, Timing, block_sums
from qoverfit.blocks.hedged import Hedge, unhedged
from qoverfit.blocks.summary import Census, summarise

#: Returns summed at a time: few enough to stay in the cache.
_CELLS = 2**16


class Imported:
    """Trials known only by their returns.

    Parameters
    ----------
    returns : a column per trial, with NaN outside its span.
    benchmark : the market's return on each bar.
    trades : the `trial` and `bar` of each trade's end, and its `profit` if that is known.
    cash : the interest per bar.
    """

    warmup = 0

    def __init__(
        self,
        name: str,
        returns: pd.DataFrame,
        benchmark: Floats | None,
        trades: pd.DataFrame | None,
        *,
        edges: Ints,
        bars_per_year: float,
        cash: float,
        path: bool,
    ) -> None:
        self.name, self.index, self.edges = name, returns.index, edges
        self.benchmark = self.moves = benchmark
        self._labels, self._cash = returns.columns.to_frame(index=False), cash
        self._returns = np.ascontiguousarray(returns.to_numpy().T)

        self.trades_known = trades is not None
        self._timing = (
            unhedged if benchmark is None else Hedge(benchmark - cash, bars_per_year).timing
        )
        step = max(1, _CELLS // len(returns))
        rows = (self._returns[at : at + step] for at in range(0, len(self._returns), step))
        table = BlockTable.stack([self._sum(each, bars_per_year, path) for each in rows])
        table = replace(table, ids=np.arange(len(table)))
        if trades is not None:
            counts = np.zeros(table.trades.shape)
            blocks = np.searchsorted(edges, trades["bar"], side="right") - 1
            np.add.at(counts, (trades["trial"], blocks), 1)
            table = replace(table, trades=counts)
        self.chunks = KeptChunks(table)

        scores = summarise(table)
        self.census = Census.of(scores)
        del scores["fingerprint"]
        if trades is not None and "profit" in trades:
            scores["profit"] = np.bincount(trades["trial"], trades["profit"], len(table))
        # A parameter that has the name of a score gets an underscore in the table.
        self.parameters = [name + "_" * (name in scores) for name in self._labels.columns]
        self.table = self._labels.set_axis(self.parameters, axis=1).assign(**scores)

    @property
    def fingerprint(self) -> str:
        """A short hash of every trial's returns."""
        return hashlib.sha256(self._returns.data).hexdigest()[:16]

    def settings(self, trial: int) -> dict[str, Any]:
        return {name: _native(values.iloc[trial]) for name, values in self._labels.items()}

    def returns(self, trial: int) -> Floats:
        return np.nan_to_num(self._returns[trial], nan=self._cash)

    def bars_held(self, trial: int) -> int:
        """How long a trial was in the market; all the time, if its returns do not tell."""
        held = self._held(self.returns(trial))
        # Lone returns may be whole trades, booked when they closed.
        lumpy = 2 * np.count_nonzero(held[1:] & held[:-1]) < held.sum()
        return len(held) if self.trades_known or lumpy else int(held.sum())

    def timing(self, trials: Ints, edges: Ints) -> Floats:
        """Some trials' timing scores, summed between other edges."""
        return self._timed(self._returns[trials], edges).score

    def positions(self, trial: int) -> None:
        return None

    def joined(self, pieces: Sequence[tuple[int, int, int | None]]) -> Floats:
        """Each trial's own returns in turn. What it would cost to switch is not known."""
        return np.concatenate(
            [
                np.full(end - first, self._cash)
                if trial is None
                else self.returns(trial)[first:end]
                for first, end, trial in pieces
            ]
        )

    def _held(self, returns: Floats) -> Bools:
        """A bar that earns nothing, or about the interest (a weekend's at most), holds nothing."""
        interest = np.abs(returns - 2 * self._cash) < 2 * abs(self._cash)
        return (returns != 0) & ~interest

    def _timed(self, returns: Floats, edges: Ints) -> Timing:
        present = ~np.isnan(returns)
        if present.all():
            return self._timing(returns - self._cash, None, edges)
        return self._timing(np.where(present, returns - self._cash, 0.0), present, edges)

    def _sum(self, returns: Floats, bars_per_year: float, path: bool) -> BlockTable:
        cash, filled = self._cash, np.where(np.isnan(returns), self._cash, returns)
        table = BlockTable.from_returns(filled, self.edges, bars_per_year, cash=cash, path=path)
        if cash:
            table = replace(table, exposure=block_sums(self._held(filled), self.edges))
        return replace(table, timing=self._timed(returns, self.edges))


def _native(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
