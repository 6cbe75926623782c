"""Options that several commands share."""

import os
import re
from fractions import Fraction
from pathlib import Path

import click
from click.decorators import FC

from sabot.app.service_links import is_service_link
from sabot.app.settings import Settings
from sabot.ids import CURRENCY
from sabot.lab.scope import LargeWins
from sabot.stack.folder import DataFolder


class _PortOption(click.Option):
    """Ignores the URL that Kubernetes puts in the same variable for a Service named `sabot`."""

    def resolve_envvar_value(self, ctx: click.Context) -> str | None:
        value = super().resolve_envvar_value(ctx)
        return None if value and is_service_link(str(self.envvar), value) else value


host = click.option("--host", default="127.0.0.1", envvar="SABOT_HOST", help="Address to listen on.")
port = click.option(
    "--port",
    cls=_PortOption,
    type=click.IntRange(0, 65535),
    default=8416,
    envvar="SABOT_PORT",
    help="0 picks a free one.",
)
processes = click.option("--processes", type=click.IntRange(1, 256), default=2, help="API processes.")
accept_unsafe_store = click.option(
    "--accept-unsafe-store", is_flag=True, help="Run on a Redis that could lose or evict writes."
)
secrets_lost = click.option(
    "--secrets-lost",
    is_flag=True,
    help="Replace secrets of which every copy is gone. Read docs/recovery.md first.",
)
keep = click.option(
    "--keep",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    required=True,
    help="One folder for each operator.",
)


def _large_wins(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> LargeWins:
    amounts = {}
    for each in given:
        if not (
            found := re.fullmatch(rf"(?:({CURRENCY})=)?([0-9]{{1,30}}(?:\.[0-9]{{1,18}})?)", each.strip())
        ):
            raise click.BadParameter("must be an amount in major units, such as 1000, EUR=500 or BTC=0.05")
        amounts[found[1]] = Fraction(found[2])
    return amounts


large_win = click.option(
    "--large-win",
    metavar="[CURRENCY=]N",
    multiple=True,
    callback=_large_wins,
    help="In major units, beyond the stake. May repeat. By default the operator's logged threshold, or 1000.",
)
strict = click.option(
    "--strict", is_flag=True, help="Fail if the coverage is partial, or anything unchecked is not routine."
)


def store(command: FC) -> FC:
    """Add the two options that `chosen_settings` takes."""
    data = click.option(
        "--data", type=click.Path(path_type=Path), help="Use the running `sabot up` of this folder."
    )
    return data(accept_unsafe_store(command))


def production_settings(accept_unsafe_store: bool) -> Settings:
    if accept_unsafe_store:
        # Set it in the environment, because API processes and jobs read their settings only from there.
        os.environ["SABOT_ACCEPT_UNSAFE_STORE"] = "1"
    return Settings.from_environment()


def chosen_settings(data: Path | None, accept_unsafe_store: bool) -> Settings:
    if data:
        return Settings.from_environment(**DataFolder(data).variables())
    return production_settings(accept_unsafe_store)
