"""The options that say how to read prices, shared by every command that takes them."""

import click

from qoverfit.cli.options import grouped


def column_pairs(
    _: click.Context, __: click.Parameter, given: tuple[str, ...]
) -> dict[str, str] | None:
    for text in given:
        if "=" not in text:
            raise click.BadParameter(f"{text!r} is not ROLE=NAME, such as close=Last.")
    return dict(text.split("=", 1) for text in given) or None


OPTIONS = {
    "symbol": click.option("--symbol", help="The symbol to take from a file of several."),
    "start": click.option("--start", metavar="DATE", help="Leave out bars before this."),
    "end": click.option("--end", metavar="DATE", help="Leave out bars after this."),
    "resample": click.option(
        "--resample", metavar="SPAN", help="Join bars into coarser ones: 4h, 1d, 1w, 1mo."
    ),
    "columns": click.option(
        "--column",
        "columns",
        metavar="ROLE=NAME",
        multiple=True,
        callback=column_pairs,
        help="Which column is the time, open, high, low, close, volume or symbol. Repeatable.",
    ),
    "date_format": click.option(
        "--date-format", metavar="FORMAT", help="dmy, mdy, ymd, or a format such as %d/%m/%Y."
    ),
    "timezone": click.option(
        "--timezone", metavar="ZONE", help="The zone of stamps without an offset.  [default: UTC]"
    ),
}

reading_options = grouped("reading", **OPTIONS)
