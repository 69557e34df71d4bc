"""`qoverfit backtest`."""

from pathlib import Path
from typing import Any

import click

from qoverfit.cli import options
from qoverfit.cli.output import present
from qoverfit.cli.reading import reading_options
from qoverfit.cli.values import parse_settings


@click.command("backtest")
@click.argument("prices", nargs=-1, required=True)
@options.strategy_option
@click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUE", help="A parameter. Repeatable."
)
@options.trading_options
@options.json_option
@options.csv_option("--trades-csv", "Write every trade to this file.")
@options.ledger_options
@reading_options
def command(
    prices: tuple[str, ...],
    strategy: str,
    settings: tuple[str, ...],
    as_json: bool,
    trades_csv: Path | None,
    reading: dict[str, Any],
    trading: dict[str, Any],
    recording: dict[str, Any],
) -> None:
    """Trade one set of parameters, and list the trades.

    PRICES is a file, several for a basket, or the demo prices btc or nasdaq.
    """
    from qoverfit.market.prices import read_markets
    from qoverfit.report.backtest import terminal
    from qoverfit.study.runs import backtest

    parameters = parse_settings(settings)
    markets = read_markets(list(prices), **reading)
    run = backtest(markets, strategy, parameters, **trading, **recording)
    present(run, as_json, tables={trades_csv: "trades"}, describe=terminal)
