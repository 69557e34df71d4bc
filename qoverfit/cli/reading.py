"""The options that say how to read prices, shared by every command that takes them."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

Command = Callable[..., Any]


def _pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> Any:
    for text in given:
        if "=" not in text:
            raise click.BadParameter(f"{text!r} is not ROLE=NAME, such as close=Last.")
    return dict(text.split("=", 1) for text in given) or None


_OPTIONS = {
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
        callback=_pairs,
        help="Which column is the time, open, high, low, close, volume or symbol. Repeatable.",
    ),
    "date_format": click.option(
        "--date-format", metavar="FORMAT", help="dmy, mdy, ymd, or a format such as %d/%m/%Y."
    ),
    "timezone": click.option(
        "--timezone", metavar="ZONE", help="The zone of stamps without an offset.  [default: UTC]"
    ),
}


def reading_options(command: Command) -> Command:
    """Add the options, and pass those given as `reading`: keywords for `read_market`."""

    @wraps(command)
    def gathered(*arguments: Any, **options: Any) -> Any:
        values = {name: options.pop(name) for name in _OPTIONS}
        reading = {name: value for name, value in values.items() if value is not None}
        return command(*arguments, reading=reading, **options)

    for option in reversed(_OPTIONS.values()):
        gathered = option(gathered)  # type: ignore[assignment]
    return gathered
