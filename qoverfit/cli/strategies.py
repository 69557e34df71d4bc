"""`qoverfit strategies`."""

import click

from qoverfit.cli.output import show


@click.command("strategies")
@click.argument("prices", required=False)
def command(prices: str | None) -> None:
    """List the bundled rules and models, with their grids.

    A default grid depends on the bar size and the length of the history. It is shown for PRICES,
    or else for the hourly and the daily demo prices.
    """
    from qoverfit.engine.catalogue import bundled_names, bundled_rule
    from qoverfit.engine.grid import build_grid
    from qoverfit.learning.catalogue import NAMES
    from qoverfit.market.prices import read_market
    from qoverfit.report.console import render
    from qoverfit.report.model import Facts

    sources = {prices: prices} if prices else {"hourly": "btc", "daily": "nasdaq"}
    clocks = {label: read_market(source).clock for label, source in sources.items()}
    blocks = []
    for rule in map(bundled_rule, bundled_names()):
        grids = {label: build_grid(rule, clock).values for label, clock in clocks.items()}
        facts = []
        for name in rule.grid:
            spelled = {label: ", ".join(map(str, grid[name])) for label, grid in grids.items()}
            if len(set(spelled.values())) == 1:
                facts.append((name, spelled.popitem()[1]))
            else:
                facts += [(f"{name} ({label})", values) for label, values in spelled.items()]
        blocks.append(Facts(facts, f"{rule.name}: {rule.summary.replace('`', '')}"))
    show(render([*blocks, Facts(list(NAMES.items()), "Models, refitted walking forward:")]))
    show("\nAny grid may also hold the engine's own: hold, stop, target, trail and side.")
