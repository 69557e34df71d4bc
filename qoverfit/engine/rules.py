"""A trading rule: a function of the bars, with its default grid."""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from qoverfit.errors import InputError
from qoverfit.market.clock import Clock, Window, parse_span

if TYPE_CHECKING:
    from qoverfit.engine.bars import Bars

Rule = Callable[..., Any]
#: A function of some parameters, or an expression in them such as "fast < slow".
Constraint = Callable[..., bool] | str

#: Parameters that the engine applies to any rule's signal.
EXITS = ("hold", "stop", "target", "trail")


@dataclass(frozen=True, eq=False)
class Strategy:
    """A rule, as `strategy` makes it. Calling it calls the rule's function.

    Attributes
    ----------
    grid : each parameter's default values, or a function from the prices' `Clock` to them.
    origin : what to give `--strategy` to load it again, if anything does.
    """

    name: str
    function: Rule = field(repr=False)
    grid: Mapping[str, Any] = field(default_factory=dict, repr=False)
    where: Constraint | None = field(default=None, repr=False)
    warmup: Window | None = field(default=None, repr=False)
    origin: str | None = field(default=None, repr=False)

    def __call__(self, bars: Bars, *args: Any, **parameters: Any) -> Any:
        return self.function(bars, *args, **parameters)

    @cached_property
    def arguments(self) -> dict[str, inspect.Parameter]:
        """The function's own parameters, after `bars`."""
        _, *rest = inspect.signature(self.function).parameters.values()
        return {each.name: each for each in rest if each.kind is not each.VAR_KEYWORD}

    def takes(self, name: str) -> bool:
        """Whether the function gets this parameter; `**parameters` gets all but the engine's."""
        if name in self.arguments or name in (*EXITS, "side"):
            return name in self.arguments
        return len(inspect.signature(self.function).parameters) > len(self.arguments) + 1

    def for_search(self, values: Mapping[str, Sequence[Any]]) -> Strategy:
        """The strategy to run on a grid of these values; a model plans its shared fits here."""
        return self

    @property
    def summary(self) -> str:
        """The first line of the rule's docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    @cached_property
    def source(self) -> str:
        """Text that changes when the rule does."""
        try:
            return inspect.getsource(self.function)
        except (OSError, TypeError):  # typed at a prompt
            code = getattr(self.function, "__code__", None)
            if code is None:
                return repr(self.function)
            constants = [each for each in code.co_consts if not inspect.iscode(each)]
            return f"{code.co_code.hex()} {constants} {code.co_names}"

    @property
    def file(self) -> Path | None:
        """The file that defines the rule, if there is one."""
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        return (
            Path(code.co_filename).resolve() if code and Path(code.co_filename).is_file() else None
        )

    @property
    def guarded(self) -> Strategy | None:
        """What the look-ahead guard must check. Bundled rules are checked by the test suite."""
        module = getattr(self.function, "__module__", None) or ""
        return None if module.startswith("qoverfit.strategies.") else self

    def evaluate(self, bars: Bars, parameters: Mapping[str, Any]) -> Any:
        """Call the rule, turning whatever goes wrong into an `InputError` that says where."""
        try:
            return self.function(bars, **parameters)
        except InputError as error:
            raise InputError(f"{self.describe(parameters)}: {error}") from error
        except Exception as error:
            code = getattr(self.function, "__code__", None)
            raise InputError(
                f"{self.describe(parameters)} raised {explain(error, code and code.co_filename)}"
            ) from error

    def describe(self, parameters: Mapping[str, Any]) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in parameters.items())
        return f"The rule {self.name}({values})"


def explain(error: Exception, filename: str | None) -> str:
    """An exception in a line, with the place in the user's file that it came from."""
    frames = [at for at in traceback.extract_tb(error.__traceback__) if at.filename == filename]
    place = f" on line {frames[-1].lineno} of {Path(frames[-1].filename).name}" if frames else ""
    message = " ".join(str(error).split())
    return f"{type(error).__name__}{place}: {message[:400]}"


@overload
def strategy(function: Rule, /) -> Strategy: ...
@overload
def strategy(
    *, where: Constraint | None = None, warmup: Window | None = None, **grid: Any
) -> Callable[[Rule], Strategy]: ...
def strategy(
    function: Rule | None = None,
    /,
    *,
    where: Constraint | None = None,
    warmup: Window | None = None,
    **grid: Any,
) -> Strategy | Callable[[Rule], Strategy]:
    """Make a function `rule(bars, **parameters)` a strategy; the keywords are its default grid.

    The function returns the wanted position at each bar's close: true or 1 for long, -1 for short,
    a fraction for less than all equity, and false, 0 or NaN for flat. The grid may also hold
    `hold`, `stop`, `target`, `trail` and `side`, which the engine applies.

    Parameters
    ----------
    where : keeps the trials for which it holds, such as `lambda fast, slow: fast < slow`.
    warmup : how long the rule needs before it is scored, where its indicators do not show that.
    """

    def decorate(rule: Rule) -> Strategy:
        name = getattr(rule, "__name__", "rule")
        if not callable(rule) or not inspect.signature(rule).parameters:
            raise InputError(
                f"The strategy is a {type(rule).__name__} that does not take `bars`. Give the "
                "prices first, then a bundled name or a function whose first argument is bars."
            )
        made = Strategy(name, rule, grid, where, warmup)
        for taken in made.arguments.keys() & EXITS:
            raise InputError(
                f"The rule {name} has an argument {taken!r}, a name that the engine applies as an "
                "exit. Keep it in the grid only, or rename it."
            )
        return made

    return decorate if function is None else decorate(function)


def by_bar_size(daily: Sequence[Any], intraday: Sequence[Any]) -> Callable[[Clock], Sequence[Any]]:
    """Default values that differ between daily (or coarser) and intraday bars."""
    return lambda clock: intraday if clock.intraday else daily


def windows(
    bars: Sequence[int], intraday: Sequence[str] = ()
) -> Callable[[Clock], Sequence[Window]]:
    """Default windows that suit the prices: at least a bar, and at most a third of the history.

    Intraday prices get the clock spans in `intraday`, unless none of them suits.
    """

    def suited(clock: Clock) -> Sequence[Window]:
        longest = len(clock) / 3
        if intraday and clock.intraday:
            spans = [
                each for each in intraday if 1 <= (parse_span(each) or 0) / clock.step <= longest
            ]
            if spans:
                return spans
        return [each for each in bars if each <= longest] or bars[:1]

    return suited
