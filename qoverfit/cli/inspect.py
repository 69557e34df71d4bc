"""`qoverfit inspect`."""

from typing import Any

import click

from qoverfit.cli import options
from qoverfit.cli.output import show, show_json
from qoverfit.cli.reading import reading_options

_MOST_FINDINGS = 20


@click.command("inspect")
@click.argument("prices", nargs=-1, required=True)
@options.json_option
@reading_options
def command(prices: tuple[str, ...], as_json: bool, reading: dict[str, Any]) -> None:
    """Show how prices were read, and what looks wrong in them.

    PRICES is one file or several, or the demo prices btc or nasdaq.
    """
    from qoverfit.market.prices import read_markets
    from qoverfit.market.quality import overview

    markets = [overview(market) for market in read_markets(list(prices), **reading)]
    if as_json:
        show_json({"markets": markets})
    else:
        show("\n\n".join(map(_describe, markets)))


def _describe(market: dict[str, Any]) -> str:
    from qoverfit.report import spell
    from qoverfit.report.console import render
    from qoverfit.report.model import Bullets, Facts, Text

    first, last = market["first"], market["last"]
    closes = (spell.significant(market[name], 6) for name in ("first_close", "last_close"))
    facts = [
        ("Columns", ", ".join(f"{role}={name}" for role, name in market["columns"].items())),
        ("Span", f"{spell.moment(first)} to {spell.moment(last)}, {market['timezone']}"),
        ("Bars", f"{market['bars']:,} of {market['bar_size']}"),
        ("Bars per year", f"{market['bars_per_year']:,.0f}"),
        ("Closes", "from {} to {}".format(*closes)),
        ("Rows dropped", f"{market['rows_dropped']:,}"),
    ]
    findings = [finding.message for finding in market["findings"]]
    if rest := findings[_MOST_FINDINGS:]:
        findings[_MOST_FINDINGS:] = [f"{len(rest):,} more, which --json lists."]
    return render(
        [
            Facts(facts, market["name"]),
            *([Bullets("Notes", market["notes"])] if market["notes"] else []),
            Bullets("What looks wrong", findings) if findings else Text("Nothing looks wrong."),
        ]
    )
