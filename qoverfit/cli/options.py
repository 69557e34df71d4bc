"""Options that several commands share. Each group reaches its command as one dict of keywords."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from itertools import chain
from pathlib import Path
from typing import Any

import click

from qoverfit.cli.output import note
from qoverfit.cli.values import parse_grid
from qoverfit.errors import InputError

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

LEDGER_FILE = "qoverfit.sqlite"


def grouped(keyword: str, **options: Decorator) -> Decorator:
    """Add `options`, and pass those that were given to the command as the dict `keyword`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**values: Any) -> Any:
            given = {name: values.pop(name) for name in options}
            chosen = {name: value for name, value in given.items() if value not in (None, ())}
            return command(**values, **{keyword: chosen})

        for option in reversed(options.values()):
            gather = option(gather)  # type: ignore[assignment]
        return gather

    return decorate


def _check_reports(_: click.Context, __: click.Parameter, paths: tuple[Path, ...]) -> Any:
    if paths:
        from qoverfit.report import check_destination

        for path in paths:
            check_destination(path)
    return paths


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

report_option = click.option(
    "--report",
    "reports",
    multiple=True,
    type=click.Path(path_type=Path),
    callback=_check_reports,
    help="Write a report to this .pdf or .html file. Repeatable.",
)


def csv_option(flag: str, help_: str) -> Decorator:
    name = flag.removeprefix("--").replace("-", "_")

    def decorate(command: Command) -> Command:
        @click.option(flag, type=click.Path(path_type=Path), help=help_)
        @wraps(command)
        def checked(**values: Any) -> Any:
            if values[name]:
                _check_output(name, click.get_current_context().params)
            return command(**values)

        return checked

    return decorate


def _check_output(name: str, given: dict[str, Any]) -> None:
    """Refuse a file that cannot be written, or that the command also reads or writes."""
    from qoverfit.report.files import check_writable

    target = check_writable(given[name])
    others = [value for key, value in given.items() if key != name]
    for other in chain.from_iterable(each if type(each) is tuple else [each] for each in others):
        if isinstance(other, str | Path) and Path(other).expanduser().resolve() == target:
            raise InputError(
                f"Writing to {given[name]} would overwrite {other}. Choose another name."
            )


strategy_option = click.option(
    "--strategy",
    default="dip",
    show_default=True,
    metavar="NAME|FILE.py[:NAME]",
    help="A bundled rule or model, or your own rule.",
)

trading_options = grouped(
    "trading",
    cost_bps=click.option("--cost-bps", type=float, help="Cost of each fill.  [default: 5]"),
    slippage_bps=click.option("--slippage-bps", type=float, help="Further loss on each fill."),
    cash_rate=click.option("--cash-rate", type=float, help="Annual interest, such as 0.04."),
    holding_rate=click.option("--holding-rate", type=float, help="Annual cost of any position."),
    borrow_rate=click.option("--borrow-rate", type=float, help="Further annual cost of a short."),
    shares=click.option("--shares", type=float, help="Trade this many units, not all equity."),
    capital=click.option("--capital", type=float, help="Starting equity.  [default: 100000]"),
)

_OBJECTIVES = click.Choice(["sharpe", "total_return", "sortino", "calmar", "max_drawdown"])

judging_options = grouped(
    "judging",
    objective=click.option("--objective", type=_OBJECTIVES, help="[default: sharpe]"),
    min_trades=click.option("--min-trades", type=int, help="Fewest a winner needs.  [default: 10]"),
    split=click.option(
        "--split", metavar="FRACTION|DATE", help="Where the in-sample part ends.  [default: 0.7]"
    ),
    folds=click.option("--folds", type=int, help="Cross-validation folds.  [default: 5]"),
    seed=click.option("--seed", type=int, help="Seeds every random draw.  [default: 0]"),
)


def grid_option(help_: str) -> Decorator:
    return click.option(
        "--grid",
        multiple=True,
        metavar="NAME=VALUES",
        callback=lambda _, __, specs: parse_grid(specs) or None,
        help=f"{help_} Repeatable.",
    )


search_options = grouped(
    "search",
    grid=grid_option("Values to try: hold=24h,48h or drop=0.02:0.10:0.01."),
    where=click.option("--where", metavar="CONDITION", help='A constraint such as "fast < slow".'),
    sample=click.option("--sample", type=int, help="Try only this many points of the grid."),
    sampler=click.option(
        "--sampler", type=click.Choice(["sobol", "random"]), help="[default: sobol]"
    ),
    workers=click.option("--workers", type=int, help="Threads.  [default: every core]"),
)

ledger_path_option = click.option(
    "--ledger",
    "ledger_path",
    type=click.Path(path_type=Path),
    default=LEDGER_FILE,
    show_default=True,
    help="The file that remembers every try.",
)


def ledger_options(command: Command) -> Command:
    """Pass the command `recording`: the keywords `ledger` and `note`, or none with --no-ledger."""

    @ledger_path_option
    @click.option("--no-ledger", is_flag=True, help="Neither count earlier tries nor record this.")
    @click.option("--note", "remark", default="", help="A remark to keep with the run.")
    @click.option("--as-of", type=int, metavar="RUN", help="Count the ledger as it was at a run.")
    @wraps(command)
    def gather(
        ledger_path: Path, no_ledger: bool, remark: str, as_of: int | None, **values: Any
    ) -> Any:
        if no_ledger:
            return command(**values, recording={})
        from qoverfit.ledger import Ledger

        ledger = Ledger(ledger_path) if as_of is None else Ledger(ledger_path).as_of(as_of)
        result = command(**values, recording={"ledger": ledger, "note": remark})
        note(f"Ledger: {ledger_path} (--no-ledger leaves it out).")
        return result

    return gather
