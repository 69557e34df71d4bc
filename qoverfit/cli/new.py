"""`qoverfit new`."""

import re
import shlex
from keyword import iskeyword
from pathlib import Path

import click

from qoverfit.cli.output import show
from qoverfit.errors import InputError

_STARTER = '''\
import qoverfit as qo


# The keywords are the grid to search. `hold`, `stop`, `target`, `trail` and `side` are applied by
# the engine, so the function does not take them. A window is a number of bars or a span: "5d".
@qo.strategy(trend=[50, 100], drop=[0.01, 0.02, 0.04], lookback=[3, 5, 10], hold=[5, 10, 20])
def {name}(bars, trend, drop, lookback):
    """Buy a dip, but only while the price is above its moving average."""
    # Return the position wanted at each close: True or 1 for long, -1 for short, 0 for flat.
    # It is filled at the next open. Use arrays such as bars.close, or bars.frame for pandas.
    rising = bars.close > bars.sma(trend)
    return rising & (bars.change(lookback) < -drop)
'''


@click.command("new")
@click.argument("file", type=click.Path(path_type=Path))
def command(file: Path) -> None:
    """Write a working rule to FILE, as a start for your own."""
    if file.suffix != ".py":
        file = file.parent / f"{file.name}.py"
    name = re.sub(r"\W+", "_", file.stem)
    if not name.isidentifier() or iskeyword(name) or name == "qo":
        name = "rule"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as starter:
            starter.write(_STARTER.format(name=name))
    except OSError as error:
        raise InputError(f"Cannot create {file}: {error.strerror}. Choose another name.") from None
    show(f"Wrote {file}. Try it: qoverfit analyze nasdaq --strategy {shlex.quote(str(file))}")
