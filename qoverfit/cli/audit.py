"""`qoverfit audit`."""

from pathlib import Path
from typing import Any

import click

from qoverfit.cli import options
from qoverfit.cli.output import present
from qoverfit.cli.reading import OPTIONS, column_pairs

_KINDS = click.Choice(
    ["returns", "percent", "log", "equity", "profit", "cumulative_return", "cumulative_profit"]
)

_market_options = options.grouped(
    "market",
    prices=click.option(
        "--prices",
        multiple=True,
        metavar="FILE",
        help="The market that was traded, to tell its drift from skill. Repeat for a basket.",
    ),
    benchmark=click.option(
        "--benchmark", metavar="FILE|COLUMN", help="Its returns or equity, in place of prices."
    ),
    trials=click.option("--trials", type=int, help="How many you tried, if not all are given."),
    cash_rate=click.option("--cash-rate", type=float, help="Annual interest, such as 0.04."),
)

_reading_options = options.grouped(
    "reading",
    kind=click.option("--kind", type=_KINDS, help="What the numbers are, if that is unclear."),
    capital=click.option("--capital", type=float, help="Starting equity, for profits in money."),
    bars_per_year=click.option("--bars-per-year", type=float, help="For rows without dates."),
    columns=click.option(
        "--column",
        "columns",
        metavar="ROLE=NAME",
        multiple=True,
        callback=column_pairs,
        help="Which column is the time, trial, value, entry_time or exit_time. Repeatable.",
    ),
    date_format=OPTIONS["date_format"],
    timezone=OPTIONS["timezone"],
)


@click.command("audit")
@click.argument("results", nargs=-1, required=True)
@_market_options
@options.judging_options
@options.report_option
@options.json_option
@options.csv_option("--trials-csv", "Write every trial's scores to this file.")
@options.ledger_options
@_reading_options
def command(
    results: tuple[str, ...],
    reports: tuple[Path, ...],
    as_json: bool,
    trials_csv: Path | None,
    **groups: dict[str, Any],
) -> None:
    """Judge the trials of another backtester.

    RESULTS is a file with a column of returns or equity per trial, a long table or a list of
    trades; or a folder, or several files, with one trial in each.
    """
    from qoverfit.study.auditing import audit

    keywords = {name: value for group in groups.values() for name, value in group.items()}
    study = audit(results[0] if len(results) == 1 else results, **keywords)
    present(study, as_json, reports, {trials_csv: "table"})
