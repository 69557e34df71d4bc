"""Results go to standard output, and everything else to standard error."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from qoverfit._text import printable


def show(text: str) -> None:
    click.echo(printable(text))


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def show_json(data: object) -> None:
    """Print strict JSON, with null for what is undefined."""
    from qoverfit._plain import plain

    click.echo(json.dumps(plain(data), indent=2, allow_nan=False))


def present(
    result: Any,
    as_json: bool,
    reports: Sequence[Path] = (),
    tables: Mapping[Path | None, str] | None = None,
    describe: Callable[[Any], str] = str,
) -> None:
    """Print a result, then write its reports, and each named table to its CSV file."""
    if as_json:
        show_json(result.to_dict())
    else:
        show(describe(result))
    for path, name in (tables or {}).items():
        if path is None:
            continue
        from qoverfit.report.export import write_csv

        if (table := getattr(result, name)) is None:
            note(f"Did not write {path}: {result.skipped[name]}")
        else:
            write_csv(table, path)
            note(f"Wrote {path}")
    for path in reports:
        result.report(path)
        note(f"Wrote {path}")
