"""`sabot case`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import click
import msgspec
from msgspec.structs import replace

from sabot import canonical, ids
from sabot.auditor.bundles import Member
from sabot.auditor.cases import case_from_exports
from sabot.auditor.documents import members_of, reading
from sabot.cli.inputs import key_option, load_keys
from sabot.cli.outcome import json_option, say, say_result
from sabot.cli.papers import show_paper
from sabot.cli.sources import Matching, connect
from sabot.errors import Unusable, as_unusable
from sabot.files import require_parent, write_durably
from sabot.house.wallet import bets_behind
from sabot.log.case_file import TRANSACTION, CaseFile
from sabot.log.cosignatures import NO_WITNESSES
from sabot.log.documents import open_document
from sabot.log.export import Export
from sabot.log.papers import open_paper
from sabot.log.receipts import Receipt
from sabot.remote.client import is_url
from sabot.table.events import BetPlaced

_STAFF_DATA = (
    "It is for staff: it can hold their reasons, key ids and max_loss. Read it before you pass it on."
)


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--bet", type=Matching(ids.BET_ID, "32 hex digits"), help="The bet's id.")
@click.option(
    "--transaction", type=Matching(TRANSACTION, "a UUID in lower case"), help="A wallet's transaction."
)
@click.option("--receipt", metavar="PATH", help="The bet's receipt, which goes into the file too.")
@click.option(
    "--out", "-o", type=click.Path(dir_okay=False, path_type=Path), help="By default, case-BET.json."
)
@click.option(
    "--staff", is_flag=True, help="From a server: keep staff's data, so that the log proves every line."
)
@key_option(required=False)
@json_option
def case(
    sources: tuple[str, ...],
    bet: str | None,
    transaction: str | None,
    receipt: str | None,
    out: Path | None,
    staff: bool,
    keys: tuple[str, ...],
    as_json: bool,
) -> int:
    """Put one bet's whole story and its proof into a small file. With --key, also check it and tell it.

    A source is a server's URL with SABOT_API_KEY, or an operator's exports.
    """
    if sum(each is not None for each in (bet, transaction, receipt)) != 1:
        raise click.UsageError("give one of --bet, --transaction and --receipt")
    trusted, note, is_server = load_keys(keys), None, any(map(is_url, sources))
    if out:
        require_parent(out)
    if receipt is not None:
        bet, note = _bet_of_receipt(receipt)
    if is_server:
        made = _from_server(sources, bet or transaction or "", staff)
    else:
        made = _from_exports(sources, [bet] if bet else bets_behind(transaction or ""))
    made, path = replace(made, receipt=note), out or Path(f"case-{made.case}.json")
    write_durably(path, canonical.encode(made) + b"\n")
    wrote = f"Wrote {path}." + (f" {_STAFF_DATA}" if staff or not is_server else "")
    if not trusted:
        say_result(as_json, {"file": str(path)}, wrote, "It is not checked yet: use sabot verify with --key.")
        return 0
    if not as_json:
        say(wrote)
    return show_paper(made, trusted, NO_WITNESSES, as_json, False, file=str(path))


def _bet_of_receipt(name: str) -> tuple[str, str]:
    with reading(name) as file:
        paper = open_paper(file)
        if not isinstance(paper, Receipt) or not isinstance(bet := paper.records[1].event, BetPlaced):
            raise Unusable("it is not the receipt of a bet")
    return bet.bet, str(paper.note)


def _from_server(sources: Sequence[str], name: str, staff: bool) -> CaseFile:
    if len(sources) > 1:
        raise click.UsageError("give one server's URL, or only files")
    reply = connect(sources[0]).get(f"/v1/bets/{name}/case", staff="true" if staff else None)
    with as_unusable(msgspec.ValidationError, prefix="the server's answer is no case file: "):
        return msgspec.convert(reply, CaseFile)


@contextmanager
def _export(member: Member) -> Iterator[Export]:
    with member.open() as file:
        if not isinstance(document := open_document(file), Export):
            raise Unusable("it changed while it was read")
        yield document


def _from_exports(sources: Sequence[str], bets: Sequence[str]) -> CaseFile:
    exports = []
    with ExitStack() as cleanup:
        for member in members_of(sources, cleanup):
            if member.is_pipe:
                raise Unusable("an export is read twice, so it cannot come from a pipe")
            with member.open() as file:
                if isinstance(document := open_document(file), Export):
                    exports.append((document.signed.origin, partial(_export, member)))
        return case_from_exports(exports, bets)
