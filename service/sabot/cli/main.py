"""The command group. Each command's module is imported only when it is wanted, so `verify` loads no server."""

from importlib import import_module
from typing import cast

import click

from sabot.cli.outcome import run

# Each has a module of its name in `commands`. `--help` lists them in this order.
_COMMANDS = (
    "demo up verify verifier case replay export checkpoints nightly report rng coup odds simulate roads wallet witness"
    " init operator serve rebuild rotate doctor digest backup restore promote"
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS.split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return cast(click.Command, getattr(import_module(f"sabot.cli.commands.{cmd_name}"), cmd_name))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="sabot-baccarat")
def sabot() -> None:
    """Punto Banco whose every card and cent can be re-derived offline.

    Exit status: 0 all is well, 1 a discrepancy, 2 the call or the file cannot be used.
    """


def main() -> None:
    run(sabot, "sabot")
