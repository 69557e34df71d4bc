"""`qoverfit complexity`."""

from functools import wraps
from pathlib import Path
from typing import Any

import click

from qoverfit.cli import options
from qoverfit.cli.output import present
from qoverfit.cli.reading import reading_options

_settings = options.grouped(
    "settings",
    strategy=click.option(
        "--strategy",
        metavar="NAME|FILE.py[:NAME]",
        help="A bundled model or rule, or your own.  [default: ridge]",
    ),
    grid=options.grid_option("A rule's grid, or the values of a model's parameter to trace."),
    cv=click.option(
        "--cv",
        type=click.Choice(["walk-forward", "k-fold", "combinatorial"]),
        help="How a model's rows are split; all are purged.  [default: walk-forward]",
    ),
    folds=click.option("--folds", type=int, help="Folds of that split.  [default: 5]"),
    repeats=click.option("--repeats", type=int, help="Refits behind a model's bias and variance."),
    cost_bps=click.option("--cost-bps", type=float, help="Cost of each fill.  [default: 5]"),
    seed=click.option("--seed", type=int, help="Seeds every random draw.  [default: 0]"),
)


def _examples_need_no_ledger(command: options.Command) -> options.Command:
    @wraps(command)
    def run(no_ledger: bool, **values: Any) -> Any:
        return command(no_ledger=no_ledger or values["example"] is not None, **values)

    return run


@click.command("complexity")
@click.argument("prices", nargs=-1)
@_settings
@click.option(
    "--example",
    type=click.Choice(["polynomial", "knn", "shrinkage", "ensembles", "double-descent"]),
    help="Reproduce a classic result on made-up data instead.",
)
@click.option("--workers", type=int, help="Threads.  [default: every core]")
@options.report_option
@options.json_option
@_examples_need_no_ledger
@options.ledger_options
@reading_options
def command(
    prices: tuple[str, ...],
    settings: dict[str, Any],
    example: str | None,
    workers: int | None,
    reports: tuple[Path, ...],
    as_json: bool,
    recording: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Show where more freedom stops paying, for a model or a rule.

    A model gets its complexity and learning curves, its bias, variance and drift, and a test of
    double descent. A rule gets its winner's Sharpe ratio in and out of sample as the search grows.
    PRICES is a file, or the demo prices nasdaq (the default) or btc.
    """
    from qoverfit.study import complexity

    if example is None:
        found = complexity.complexity(
            list(prices) or "nasdaq", workers=workers, reading=reading, **settings, **recording
        )
    elif prices or settings or reading:
        raise click.UsageError("An example has its own data and model. Give --example alone.")
    else:
        found = complexity.complexity_example(example, workers)
    present(found, as_json, reports)
