"""A whole grid, simulated: the table of trials, and their block table for the statistics."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from qoverfit._arrays import Bools, Floats, Ints
from qoverfit.blocks import BlockTable, Chunks, KeptChunks, Timing
from qoverfit.blocks.summary import Census, summarise
from qoverfit.engine.kernels import SUMS
from qoverfit.engine.leg import new_fills
from qoverfit.engine.pool import Pool
from qoverfit.engine.replay import Replay, holding, replay, splice
from qoverfit.engine.simulation import LateWarmup, Simulation

Summary = TypeVar("Summary")

_JOB_TRIALS = 1024
_JOB_CELLS = 25_000_000  # trials times bars: some milliseconds of work
_MEGABYTE = 2**20


class Sweep:
    """Every trial of a grid, scored over the same bars.

    Attributes
    ----------
    table : a row per trial: its parameters, then its scores.
    start : the first scored timestamp, after the longest warm-up.
    """

    def __init__(self, simulation: Simulation, executor: Any = None) -> None:
        self.simulation = simulation
        self.name = simulation.strategy.name
        self.replays = lru_cache(maxsize=2)(partial(_replays, simulation))
        while True:
            self._pool = Pool(simulation, executor)
            try:
                self._summary, self._kept = self._first_pass(remote=executor is not None)
                break
            except LateWarmup as late:
                simulation.warm_up(late.args[0])
        if self._kept:
            simulation.rest()
        # A parameter that has the name of a score gets an underscore in the table.
        self.parameters = [name + "_" * (name in self._summary) for name in simulation.grid.values]
        self.warmup = max(simulation.starts)
        self.index = simulation.basket.index
        self.edges = simulation.edges

    def __len__(self) -> int:
        return len(self.simulation.grid)

    def __repr__(self) -> str:
        return f"<Sweep of {self.name}: {len(self):,} trials scored from {self.start}>"

    @property
    def start(self) -> pd.Timestamp:
        return self.simulation.basket.shown[0]

    @cached_property
    def census(self) -> Census:
        """Which trials never trade, repeat another, or lose everything."""
        return Census.of(self._summary)

    @cached_property
    def table(self) -> pd.DataFrame:
        scores = {name: values for name, values in self._summary.items() if name != "fingerprint"}
        values = self.simulation.grid.columns().values()
        return pd.DataFrame(dict(zip(self.parameters, values, strict=True)) | scores, copy=False)

    @cached_property
    def chunks(self) -> Chunks:
        """The block table: kept if it is small or was dear, and otherwise simulated on demand."""
        if not self._kept:
            return SimulatedChunks(self.simulation, self._pool, np.arange(len(self)))
        table, self._kept = BlockTable.stack(self._kept), []
        return KeptChunks(table.take(np.argsort(table.ids)))

    @cached_property
    def benchmark(self) -> Floats:
        """The net return of buying and holding, on each scored bar."""
        legs = zip(self.simulation.legs, self.simulation.starts, strict=True)
        held = (replay(leg, holding(leg, start)).returns for leg, start in legs)
        return self.simulation.basket.mix(held)

    @cached_property
    def moves(self) -> Floats:
        """The market's return, before costs, over which each bar's position is held."""
        return self.simulation.basket.mix(leg.moves for leg in self.simulation.legs)

    def settings(self, trial: int) -> dict[str, Any]:
        """One trial's parameters."""
        return self.simulation.grid.parameters(trial)

    def returns(self, trial: int) -> Floats:
        """One trial's net return on each scored bar."""
        return self.simulation.basket.mix(run.returns for run in self.replays(trial))

    def positions(self, trial: int) -> Floats | None:
        """One trial's position on each scored bar; a basket has no single one."""
        first, *others = self.replays(trial)
        return None if others else first.positions[self.simulation.starts[0] :]

    def timing(self, trials: Ints, edges: Ints) -> Floats:
        """Some trials' `Timing.score`, summed between other `edges`."""
        simulation = replace(self.simulation, layout=lambda _: edges, timing=True, path=False)
        simulation.legs = self.simulation.legs
        return cast(Timing, simulation.table(trials).timing).score

    def joined(self, pieces: Sequence[tuple[int, int, int | None]]) -> Floats:
        """The returns of one account that trades each `(first bar, end bar, trial)` in turn."""
        basket = self.simulation.basket
        chosen = {trial for *_, trial in pieces if trial is not None}
        returns = []
        for member, leg in enumerate(self.simulation.legs):
            fills = {None: new_fills(0)} | {trial: leg.fills(trial) for trial in chosen}
            own = partial(basket.own_bars, member)
            parts = [(int(own(first)), int(own(end)), fills[trial]) for first, end, trial in pieces]
            returns.append(replay(leg, splice(leg, parts)).returns)
        return basket.mix(returns)[pieces[0][0] : pieces[-1][1]]

    def _first_pass(self, remote: bool) -> tuple[dict[str, np.ndarray], list[BlockTable]]:
        simulation, began = self.simulation, time.monotonic()
        bars = sum(len(leg) for leg in simulation.legs)
        jobs = simulation.grid.jobs(min(max(_JOB_CELLS // bars, 36), _JOB_TRIALS))
        trial_bytes = 8 * len(simulation.edges) * (len(SUMS) + 5 * simulation.timing)
        wanted = len(self) * trial_bytes <= (32 if remote else 256) * _MEGABYTE
        summary: dict[str, np.ndarray] = {}
        kept: list[BlockTable] = []
        results = self._pool.map(partial(_first_look, keep=wanted), jobs, "Searching")
        for job, (scores, table) in zip(jobs, results, strict=True):
            for name, values in scores.items():
                if name not in summary:
                    summary[name] = np.empty(len(self), values.dtype)
                summary[name][job] = values
            # Simulating again is cheap, unless the rule is slow: allow more for each second spent.
            allowed = (32 + 16 * (time.monotonic() - began)) * _MEGABYTE
            wanted = wanted and sum(map(len, kept)) * trial_bytes <= allowed
            kept = [*kept, table] if wanted and table else []
        return summary, kept


@dataclass(frozen=True)
class SimulatedChunks:
    """The chunks of a table too large to keep, simulated anew on each pass."""

    simulation: Simulation
    pool: Pool
    ids: Ints
    timed: bool = True

    @property
    def bars(self) -> Floats:
        return np.diff(self.simulation.edges).astype(np.float64)

    @property
    def bars_per_year(self) -> float:
        return self.simulation.basket.bars_per_year

    def __len__(self) -> int:
        return len(self.ids)

    def map(self, summarise: Callable[[BlockTable], Summary]) -> Iterator[Summary]:
        jobs = [self.ids[first : first + _JOB_TRIALS] for first in range(0, len(self), _JOB_TRIALS)]
        return self.pool.map(partial(_summarised, summarise, self.timed), jobs, "Weighing")

    def only(self, keep: Bools) -> SimulatedChunks:
        return replace(self, ids=self.ids[keep[self.ids]])

    def untimed(self) -> SimulatedChunks:
        return replace(self, timed=False)

    def rows(self, ids: Ints) -> BlockTable:
        return self.simulation.table(np.asarray(ids), self.timed)


def _replays(simulation: Simulation, trial: int) -> list[Replay]:
    return [replay(leg, leg.fills(trial)) for leg in simulation.legs]


def _first_look(
    simulation: Simulation, trials: Ints, keep: bool
) -> tuple[dict[str, np.ndarray], BlockTable | None]:
    table = simulation.table(trials, timed=keep)
    return summarise(table), table if keep else None


def _summarised(
    summarise: Callable[[BlockTable], Summary], timed: bool, simulation: Simulation, trials: Ints
) -> Summary:
    return summarise(simulation.table(trials, timed))
