"""The command group. Each command's module is imported only when it is wanted, so `verify` loads no server."""

from importlib import import_module
from typing import cast

import click

from sabot.cli.outcome import run

_MODULES = {
    "demo": "demo",
    "up": "up",
    "verify": "verify",
    "verifier": "verifier",
    "replay": "replay",
    "export": "export",
    "checkpoints": "checkpoints",
    "report": "report",
    "rng": "rng",
    "coup": "coup",
    "odds": "odds",
    "simulate": "simulate",
    "roads": "roads",
    "wallet": "wallet",
    "init": "production",
    "operator": "production",
    "serve": "production",
    "rebuild": "maintenance",
    "rotate": "maintenance",
    "doctor": "doctor",
    "backup": "recovery",
    "restore": "recovery",
    "promote": "recovery",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        return cast(click.Command, getattr(import_module(f"sabot.cli.{_MODULES[cmd_name]}"), cmd_name))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sabot-baccarat")
def sabot() -> None:
    """Punto Banco whose every card and cent can be re-derived offline.

    Exit status: 0 all is well, 1 a discrepancy, 2 the call or the file cannot be used.
    """


def main() -> None:
    run(sabot, "sabot")
