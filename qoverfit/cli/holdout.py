"""`qoverfit holdout`: set bars aside, and score one candidate on them."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from qoverfit.cli.ledger import Defaulting, existing
from qoverfit.cli.options import Command, json_option, ledger_path_option
from qoverfit.cli.output import note, show, show_json
from qoverfit.cli.reading import reading_options

if TYPE_CHECKING:
    from qoverfit.study.holdout import Holdout

_note_option = click.option("--note", "remark", default="", help="A remark to keep with it.")


def _prices(command: Command) -> Command:
    with_options = reading_options(ledger_path_option(command))
    return click.argument("prices", nargs=-1, required=True)(with_options)


def _candidate(command: Command) -> Command:
    run = click.option("--run", type=int, required=True, help="The run whose winner to score.")
    strategy = click.option(
        "--strategy", metavar="FILE.py[:NAME]", help="Its rule, if the file has moved or changed."
    )
    return _prices(run(strategy(_note_option(json_option(command)))))


def _holdout(prices: tuple[str, ...], ledger_path: Path, reading: dict[str, Any]) -> Holdout:
    from qoverfit.study.holdout import Holdout

    return Holdout(list(prices), ledger_path, **reading)


@click.group("holdout", cls=Defaulting)
def command() -> None:
    """Seal the latest bars, and open them for one candidate.

    `qoverfit holdout PRICES` is short for `qoverfit holdout seal PRICES`.
    """


@command.command()
@click.option("--last", type=float, help="The share of the bars to seal.  [default: 0.2]")
@click.option("--from", "since", metavar="DATE", help="Seal from this date instead.")
@_prices
@_note_option
def seal(last: float | None, since: str | None, remark: str, **place: Any) -> None:
    """Keep the latest part of PRICES from every analysis."""
    if last is not None and since is not None:
        raise click.UsageError("Give --last or --from, not both.")
    share = {} if last is None else {"last": last}
    show(str(_holdout(**place).seal(**share, start=since, note=remark)))
    note(f"Analyses that use the ledger {place['ledger_path']} now stop before it.")


@command.command()
@ledger_path_option
@json_option
def status(ledger_path: Path, as_json: bool) -> None:
    """What is sealed, and every look taken."""
    from qoverfit.ledger.seals import holdout_state
    from qoverfit.report.console import render
    from qoverfit.report.model import Text
    from qoverfit.report.sections.ledger import looks_table

    with existing(ledger_path).reading() as book:
        states = [(s.dataset.name, holdout_state(book, [s.dataset])) for s in book.seals()]
        looks = book.looks(book.runs())
    if as_json:
        holdouts = [{"data": name, **vars(state)} for name, state in states]
        return show_json({"holdouts": holdouts, "looks": looks})
    lines = [Text(f"{name}: {state}") for name, state in states] or [Text("Nothing is sealed.")]
    return show(render([*lines, looks_table(looks)] if looks else lines))


@command.command("open")
@_candidate
def open_holdout(run: int, strategy: str | None, remark: str, as_json: bool, **place: Any) -> None:
    """Score one run's winner on the holdout. The look is counted."""
    outcome = _holdout(**place).open(run, strategy=strategy, note=remark)
    show_json(outcome) if as_json else show(str(outcome))


@command.command()
@_candidate
def fresh(run: int, strategy: str | None, remark: str, as_json: bool, **place: Any) -> None:
    """Score one run's winner on the bars that have arrived since."""
    outcome = _holdout(**place).fresh(run, strategy=strategy, note=remark)
    show_json(outcome) if as_json else show(str(outcome))


@command.command()
@_prices
def release(**place: Any) -> None:
    """Let analyses use the sealed bars from now on."""
    _holdout(**place).release()
    show("The holdout is released. Once an analysis has seen it, it is no longer a test.")
