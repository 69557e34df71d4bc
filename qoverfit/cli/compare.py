"""`qoverfit compare`: is one version really better than another?"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from qoverfit.cli import options
from qoverfit.cli.output import present
from qoverfit.cli.reading import reading_options


@click.command("compare")
@click.argument("prices", nargs=-1)
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    metavar="NAME|FILE.py[:NAME]",
    help="A version to analyse on PRICES, with its default grid. Repeatable.",
)
@click.option("--run", "runs", multiple=True, type=int, help="A recorded run. Repeatable.")
@options.trading_options
@options.judging_options
@reading_options
@options.ledger_options
@options.report_option
@options.json_option
def command(
    prices: tuple[str, ...],
    strategies: tuple[str, ...],
    runs: tuple[int, ...],
    trading: dict[str, Any],
    judging: dict[str, Any],
    reading: dict[str, Any],
    recording: dict[str, Any],
    reports: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Compare strategies or recorded runs out of sample.

    \b
    qoverfit compare btc --strategy dip --strategy sma_cross
    qoverfit compare --run 3 --run 7
    """
    if len(strategies) + len(runs) < 2:
        raise click.UsageError("Name two or more versions, each with --strategy or --run.")
    if strategies and not prices:
        raise click.UsageError("--strategy needs PRICES: a file, or the demo data btc or nasdaq.")
    if (prices or reading) and not strategies:
        raise click.UsageError("Recorded runs are compared as they were run, and take no prices.")
    if runs and not recording:
        raise click.UsageError("--run needs the ledger, so it cannot go with --no-ledger.")
    from qoverfit.market.prices import read_markets
    from qoverfit.study.comparison import compare

    markets = read_markets(list(prices), **reading) if prices else None
    comparison = compare(markets, [*runs, *strategies], **trading, **judging, **recording)
    present(comparison, as_json, reports)
