"""The trials of a search: every combination of values, less those ruled out, or a sample."""

from __future__ import annotations

import inspect
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable

from qoverfit._arrays import Bools, Ints
from qoverfit.engine.rules import EXITS, Constraint, Strategy, explain
from qoverfit.errors import InputError, unknown
from qoverfit.market.clock import Clock, parse_span

MOST_TRIALS = 5_000_000
_SAMPLING_ROUNDS = 64
_TILE = 5


@dataclass(frozen=True, eq=False)
class Grid:
    """Each parameter's values, and for each trial the position of its value among them."""

    values: dict[str, list[Any]]
    codes: dict[str, Ints]
    trials: int

    def __len__(self) -> int:
        return self.trials

    def parameters(self, trial: int) -> dict[str, Any]:
        return {name: values[self.codes[name][trial]] for name, values in self.values.items()}

    def columns(self) -> dict[str, np.ndarray]:
        """Each trial's values, for a table: a list or a dict, which cannot be grouped, as text."""
        columns = {}
        for name, values in self.values.items():
            shown = [each if is_hashable(each) else repr(each) for each in values]
            columns[name] = _column(shown)[self.codes[name]]
        return columns

    @cached_property
    def shaping(self) -> list[str]:
        """The parameters that shape the signal; the rest are exits."""
        return [name for name in self.values if name not in EXITS]

    @cached_property
    def signals(self) -> Ints:
        """For each trial, a number that it shares with those that differ only in their exits."""
        changes = np.zeros(self.trials, np.bool_)
        for name in self.shaping:
            changes[1:] |= self.codes[name][1:] != self.codes[name][:-1]
        return changes.cumsum()

    def signal_parameters(self, trials: Ints) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [{} for _ in trials]
        for name in self.shaping:
            values = self.values[name]
            for row, code in zip(rows, self.codes[name][trials].tolist(), strict=True):
                row[name] = values[code]
        return rows

    def tiled(self, trials: Ints) -> Ints:
        """An order of `trials` in which few indicators are in use at once.

        A few values of the first parameter meet every value of the others, then the next few do.
        """
        codes = [self.codes[name][trials] for name in reversed(self.shaping)]
        return np.lexsort((trials, *codes[:-1], *(first // _TILE for first in codes[-1:])))

    def jobs(self, size: int) -> list[Ints]:
        """All trials, tiled, in near-equal parts of at most `size`."""
        return np.array_split(self.tiled(np.arange(self.trials)), -(-self.trials // size))

    def extremes(self, clock: Clock) -> Ints:
        """The trials with the smallest values, the largest, and the largest of each parameter."""
        ranks = []
        for name in self.shaping:
            sizes = [magnitude(value, clock) for value in self.values[name]]
            numbers = [size if isinstance(size, int | float) else 0 for size in sizes]
            rank = np.argsort(np.argsort(numbers, kind="stable")) / len(numbers)
            ranks.append(rank[self.codes[name]])
        overall = sum(ranks, np.zeros(self.trials))
        largest = [np.argmax(rank * 1e9 + overall) for rank in ranks]
        return np.array(sorted({overall.argmin(), overall.argmax(), *largest}))

    def distinct(self, names: Iterable[str]) -> tuple[Ints, Ints]:
        """The first trial of each combination of the parameters `names`, and each trial's one."""
        keys = np.zeros(self.trials, np.int64)
        for name in names:
            if keys.max() > 2**40:
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys * len(self.values[name]) + self.codes[name]
        return np.unique(keys, return_index=True, return_inverse=True)[1:]


def build_grid(
    strategy: Strategy,
    clock: Clock,
    given: Mapping[str, Any] | None = None,
    *,
    where: Constraint | None = None,
    sample: int | None = None,
    sampler: str = "sobol",
    seed: int = 0,
) -> Grid:
    """The strategy's default grid, with the `given` parameters' values in place of its own."""
    if given is not None and not isinstance(given, Mapping):
        raise InputError(f"The grid is {given!r}. Give a dict such as {{'hold': [24, 48]}}.")
    if given is not None and not given and strategy.grid:
        raise InputError("The grid is empty. Name some values, or leave it out for the default.")
    values = _checked(strategy, {**strategy.grid, **(given or {})}, clock)
    constraints = [each for each in (strategy.where, where) if each is not None]

    def allowed(codes: np.ndarray) -> np.ndarray:
        grid = Grid(values, dict(zip(order, codes, strict=True)), codes.shape[1])
        for constraint in constraints:
            codes = codes[:, _satisfies(grid, constraint, strategy, clock)]
            grid = Grid(values, dict(zip(order, codes, strict=True)), codes.shape[1])
        return codes

    # Exits vary fastest, so that the trials which share a signal lie together.
    order = sorted(values, key=lambda name: name in EXITS)
    shape = [len(values[name]) for name in order]
    size = math.prod(shape)
    if sample is not None and not (isinstance(sample, int) and 1 <= sample <= MOST_TRIALS):
        raise InputError(f"sample is {sample!r}, but must be from 1 to {MOST_TRIALS:,} trials.")
    if sample is not None and sample < size:
        codes: np.ndarray = np.empty((len(shape), 0), np.int32)
        draws = _draws(shape, sample, sampler, seed)
        while codes.shape[1] < sample and (drawn := next(draws, None)) is not None:
            codes = np.hstack((codes, allowed(drawn)))
            codes = codes[:, ~pd.DataFrame(codes.T).duplicated().to_numpy()][:, :sample]
        codes = codes[:, np.lexsort(codes[::-1])]
    elif size > MOST_TRIALS:
        raise InputError(
            f"The grid has {size:,} trials, and the limit is {MOST_TRIALS:,}. "
            "Use fewer values, or sample=10000 (--sample) to try a spread of them."
        )
    else:
        codes = allowed(np.indices(shape, np.int32).reshape(len(shape), size))
    if not codes.shape[1]:
        raise InputError(
            f"The grid is empty: none of its {size:,} trials meets the constraints of "
            f"{strategy.name}. Widen the values."
        )
    return Grid(values, dict(zip(order, codes, strict=True)), codes.shape[1])


def single_trial(strategy: Strategy, clock: Clock, parameters: Mapping[str, Any]) -> Grid:
    """The grid of one backtest. A default that has just one value need not be repeated."""
    defaults = {name: _listed(name, each, clock) for name, each in strategy.grid.items()}
    fixed = {name: values for name, values in defaults.items() if len(values) == 1}
    values = _checked(strategy, fixed | {name: [each] for name, each in parameters.items()}, clock)
    return Grid(values, {name: np.zeros(1, np.int32) for name in values}, 1)


def magnitude(value: Any, clock: Clock) -> Any:
    """A value as it compares with others: a clock span is its number of bars."""
    span = parse_span(value) if isinstance(value, str) else None
    return value if span is None else span / clock.step


def _checked(strategy: Strategy, grid: Mapping[str, Any], clock: Clock) -> dict[str, list[Any]]:
    for name in grid:
        if name not in (*EXITS, "side") and not strategy.takes(name):
            known = dict.fromkeys((*strategy.arguments, *strategy.grid, *EXITS, "side"))
            raise unknown(f"parameter of {strategy.name}:", name, known)
    for name, argument in strategy.arguments.items():
        if name not in grid and argument.default is argument.empty:
            raise InputError(f"The rule {strategy.name} needs a value for its parameter {name!r}.")
    return {name: _listed(name, values, clock) for name, values in grid.items()}


def _listed(name: str, values: Any, clock: Clock) -> list[Any]:
    if callable(values):
        values = values(clock)
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    listed = [value.item() if isinstance(value, np.generic) else value for value in values]
    if not listed:
        raise InputError(f"The grid is empty: it has no values for {name!r}. Give at least one.")
    return listed


def _column(values: list[Any]) -> np.ndarray:
    if all(isinstance(value, int | float) for value in values):
        return np.array(values)
    return np.fromiter(values, dtype=object, count=len(values))


def _satisfies(grid: Grid, constraint: Constraint, strategy: Strategy, clock: Clock) -> Bools:
    if not grid.trials:
        return np.zeros(0, bool)
    defaults = {name: [argument.default] for name, argument in strategy.arguments.items()}
    sized = {
        name: _column([magnitude(value, clock) for value in values])
        for name, values in (defaults | grid.values).items()
    }
    codes = {name: np.zeros(grid.trials, np.int32) for name in defaults} | grid.codes
    try:
        if isinstance(constraint, str):
            frame = pd.DataFrame({name: sized[name][codes[name]] for name in sized})
            kept = np.asarray(frame.eval(constraint, engine="python"))
            if kept.dtype != bool:
                raise TypeError("it is not true or false for each trial")
            return np.broadcast_to(kept, grid.trials)
        names = list(inspect.signature(constraint).parameters)
        firsts, combination = grid.distinct(name for name in names if name in grid.codes)
        columns = [sized[name][codes[name][firsts]].tolist() for name in names]
        return np.fromiter(map(constraint, *columns), bool)[combination]
    except Exception as error:
        shown = repr(constraint) if isinstance(constraint, str) else "function"
        raise InputError(
            f"The constraint {shown} raised {explain(error, None)}. It may use {', '.join(sized)}."
        ) from error


def _draws(shape: list[int], sample: int, sampler: str, seed: int) -> Iterator[np.ndarray]:
    """Rounds of seeded points of the grid, each of shape (parameters, points)."""
    if sampler not in ("sobol", "random"):
        raise unknown("sampler", sampler, ("sobol", "random"))
    points = max(1 << (sample - 1).bit_length(), 1024)
    generator = np.random.default_rng(seed)
    if sampler == "sobol":
        from scipy.stats.qmc import Sobol

        sequence = Sobol(len(shape), seed=generator)
    for _ in range(_SAMPLING_ROUNDS):
        if sampler == "sobol":
            unit = sequence.random(points)
        else:
            unit = generator.random((points, len(shape)))
        yield (unit * shape).astype(np.int32).T
