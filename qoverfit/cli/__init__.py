"""The `qoverfit` command. A subcommand's module is imported only when it is needed."""

from importlib import import_module
from typing import Any

import click

from qoverfit import __version__
from qoverfit.cli.output import note
from qoverfit.errors import InputError

_COMMANDS = (
    "analyze",
    "backtest",
    "audit",
    "inspect",
    "compare",
    "ledger",
    "holdout",
    "complexity",
    "strategies",
    "new",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"qoverfit.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            note(f"Error: {error}")
            ctx.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="qoverfit")
def main() -> None:
    """Search a trading rule's parameters, then find out whether the winner is real."""
