"""`qoverfit ledger`: what has been tried."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from qoverfit.cli.options import json_option, ledger_path_option, report_option
from qoverfit.cli.output import note, show, show_json
from qoverfit.errors import InputError

if TYPE_CHECKING:
    from qoverfit.ledger import Ledger

_RECENT = 20


class Defaulting(click.Group):
    """A group that runs its first command when none is named."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = (
            args[0] in (*self.commands, *ctx.help_option_names) if args else self.no_args_is_help
        )
        if not named:
            args = [next(iter(self.commands)), *args]
        return super().parse_args(ctx, args)


@click.group("ledger", cls=Defaulting, no_args_is_help=False)
def command() -> None:
    """List, show and export the runs on record."""


def existing(path: Path) -> Ledger:
    """A ledger to read. A mistyped path must not look like a clean record."""
    from qoverfit.ledger import Ledger

    ledger = Ledger(path)
    if not ledger.path.exists():
        raise InputError(
            f"There is no ledger at {ledger.path}. `qoverfit analyze` starts one, and "
            "--ledger PATH names another."
        )
    return ledger


@command.command("list")
@click.option("--all", "every", is_flag=True, help=f"Not only each market's latest {_RECENT}.")
@ledger_path_option
@report_option
@json_option
def list_runs(every: bool, ledger_path: Path, reports: tuple[Path, ...], as_json: bool) -> None:
    """Each market's runs, and the best score beside luck's. The default."""
    from qoverfit.report import write
    from qoverfit.report.console import render
    from qoverfit.report.sections.ledger import document

    ledger = existing(ledger_path)
    if as_json:
        show_json(ledger.to_dict())
    else:
        show(render(document(ledger, None if every else _RECENT)))
    if reports:
        write(document(ledger), *reports)
        note(f"Wrote {', '.join(map(str, reports))}")


@command.command("show")
@click.argument("number", metavar="RUN", type=int)
@ledger_path_option
@json_option
def show_run(number: int, ledger_path: Path, as_json: bool) -> None:
    """One run's data, rule, settings and result."""
    from qoverfit._plain import plain
    from qoverfit.report.console import render
    from qoverfit.report.sections.ledger import run_blocks

    ledger = existing(ledger_path)
    run = ledger.run(number)
    with ledger.reading() as book:
        looks = book.looks([run])
    if as_json:
        show_json(plain(run) | {"looks": looks})
    else:
        show(render(run_blocks(run, looks)))


@command.command("export")
@click.argument("file", type=click.Path(path_type=Path))
@ledger_path_option
def export(file: Path, ledger_path: Path) -> None:
    """Write a row per run to a .csv FILE, or everything to a .json one."""
    import json

    from qoverfit.report.export import write_csv
    from qoverfit.report.files import check_writable, replace_file

    ledger, suffix = existing(ledger_path), file.suffix.lower()
    if suffix not in (".csv", ".json"):
        raise InputError(f"Cannot export to {file}. Name a .csv or a .json file.")
    if file.exists() and file.samefile(ledger.path):
        raise InputError(f"{file} is the ledger itself. Name another file.")
    check_writable(file)
    if suffix == ".csv":
        write_csv(ledger.table, file)
    else:
        replace_file(file, json.dumps(ledger.to_dict(), indent=2).encode())
    note(f"Wrote {file}")
