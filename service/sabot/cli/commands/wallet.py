"""`sabot wallet`."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import click

from sabot.auditor.documents import reading
from sabot.cli.outcome import DISCREPANCY, json_option, say, say_result
from sabot.errors import Unusable, as_unusable
from sabot.files import write_durably
from sabot.house.wallet import to_wallet_units
from sabot.log.textfile import read_lines
from sabot.remote import wallet as protocol
from sabot.remote.dialects import DIALECTS, PROTOCOLS
from sabot.remote.outbound import ANYWHERE
from sabot.walletkit.books import Books, ValkyrieBooks
from sabot.walletkit.conformance import Conformance
from sabot.walletkit.server import FAULTS, WalletServer

T = TypeVar("T")

_header = click.option("--header", help="The signature's header. By default that of the protocol.")
_protocol = click.option(
    "--protocol", "named", type=click.Choice(PROTOCOLS), help="As in the wallet's settings. By default none."
)
_currency = click.option("--currency", default="EUR")


@click.group()
def wallet() -> None:
    """A reference wallet to develop against, and a check of your own."""


def _key(name: str, load: Callable[[bytes], T]) -> T:
    with reading(name) as file, as_unusable(ValueError):
        return load(b"\n".join(line for _, line in islice(read_lines(file), 500)))


def _faults(given: tuple[str, ...]) -> dict[str, float]:
    faults = {}
    for name, _, chance in (each.partition("=") for each in given):
        with suppress(ValueError):
            if name in FAULTS and 0 <= float(chance) <= 1:
                faults[name] = float(chance)
                continue
        raise Unusable(f"--fault takes NAME=CHANCE, from 0 to 1. The names are {', '.join(FAULTS)}")
    return faults


@wallet.command(epilog="\b\n" + "\n".join(f"{name}: the wallet {what}" for name, what in FAULTS.items()))
@click.option("--port", type=click.IntRange(0, 65535), default=8417)
@_currency
@click.option("--balance", type=click.IntRange(min=0), default=1000, help="Each player's, in major units.")
@click.option(
    "--public-key",
    metavar="PEM",
    help="Refuse calls that this key did not sign. Without it, none is checked.",
)
@_protocol
@_header
@click.option("--valkyrie", is_flag=True, help="Truncate balances, and forget a rollback that finds no bet.")
@click.option("--fault", "faults", metavar="NAME=CHANCE", multiple=True, help="Such as drop=0.1. May repeat.")
@click.option("--seed", type=int, help="For the faults.")
def serve(
    port: int,
    currency: str,
    balance: int,
    public_key: str | None,
    named: str | None,
    header: str | None,
    valkyrie: bool,
    faults: tuple[str, ...],
    seed: int | None,
) -> None:
    """Run the reference wallet on loopback, in memory. GET /books shows all that it holds."""
    books = (ValkyrieBooks if valkyrie else Books)(currency, to_wallet_units(balance, 0), named)
    with WalletServer(("127.0.0.1", port), books, _faults(faults), seed) as server:
        server.key = _key(public_key, protocol.load_public_key) if public_key else None
        server.header = header or server.header
        say(f"The reference wallet is on http://127.0.0.1:{server.server_port}. Ctrl-C stops it.")
        with suppress(KeyboardInterrupt):
            server.serve_forever()


@wallet.command()
@click.argument("path", type=click.Path(path_type=Path, dir_okay=False))
def keygen(path: Path) -> None:
    """Write a new RSA key to PATH, for `check`, and print its public half."""
    if path.exists():
        raise Unusable(f"{path} exists")
    write_durably(path, private := protocol.new_private_key())
    click.echo(protocol.public_pem(protocol.load_private_key(private)), nl=False)


@wallet.command()
@click.argument("url")
@click.option("--private-key", metavar="PEM", required=True, help="A key that the wallet trusts.")
@click.option("--player", required=True, help="A test player with at least ten major units.")
@click.option(
    "--token",
    envvar="SABOT_WALLET_TOKEN",
    required=True,
    help="That player's token; or set SABOT_WALLET_TOKEN.",
)
@click.option("--expired-token", help="An expired one of theirs, to check that wins are still paid.")
@_currency
@click.option("--game", default="sabot", help="A game_code that the wallet knows.")
@_protocol
@_header
@json_option
def check(
    url: str, private_key: str, named: str | None, header: str | None, as_json: bool, **account: Any
) -> int:
    """Say which rules of the protocol a wallet breaks. It moves the player's money, so use a test system."""
    key, dialect = _key(private_key, protocol.load_private_key), DIALECTS[named]
    client = protocol.WalletClient(url, key, ANYWHERE, header or dialect.header, dialect)
    verdicts = list(Conformance(client, **account).run())
    passed = not any(each.broken for each in verdicts)
    result = {"verdict": "pass" if passed else "fail", "rules": [each._asdict() for each in verdicts]}
    lines = (f"BROKEN  {rule}: {broken}" if broken else f"kept    {rule}" for rule, broken in verdicts)
    say_result(as_json, result, *lines)
    return 0 if passed else DISCREPANCY
