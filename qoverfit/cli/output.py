"""Results go to standard output, and everything else to standard error."""

import json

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
