"""`qoverfit analyze`."""

from pathlib import Path
from typing import Any

import click

from qoverfit.cli import options
from qoverfit.cli.output import note, present
from qoverfit.cli.reading import reading_options


@click.command("analyze")
@click.argument("prices", nargs=-1)
@options.strategy_option
@options.search_options
@options.judging_options
@options.trading_options
@options.report_option
@options.json_option
@options.csv_option("--trials-csv", "Write every trial's scores to this file.")
@options.csv_option("--trades-csv", "Write the winner's trades to this file.")
@click.option(
    "--second-opinion",
    type=int,
    default=0,
    metavar="COPIES",
    help="Search again on this many reshuffled copies of the prices, such as 199.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the trials on this Dask cluster.")
@options.ledger_options
@reading_options
def command(
    prices: tuple[str, ...],
    strategy: str,
    reports: tuple[Path, ...],
    as_json: bool,
    trials_csv: Path | None,
    trades_csv: Path | None,
    second_opinion: int,
    scheduler: str | None,
    reading: dict[str, Any],
    **groups: dict[str, Any],
) -> None:
    """Search a rule's parameters, and judge the winner.

    PRICES is a file, or several for a basket. The demo prices are called btc (the default) and
    nasdaq.
    """
    from qoverfit.engine.cluster import connected
    from qoverfit.study.analysis import analyze

    with connected(scheduler) as executor:
        study = analyze(
            list(prices) or "btc",
            strategy,
            second_opinion=second_opinion,
            executor=executor,
            reading=reading,
            **{name: value for group in groups.values() for name, value in group.items()},
        )
        present(study, as_json, reports, {trials_csv: "table", trades_csv: "trades"})
    if not prices:
        note("No prices were given, so this ran on the demo data: hourly BTC/USD.")
