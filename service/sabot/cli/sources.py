"""Lets a command take a server's URL in place of a file, by downloading into a temporary folder."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import click
from click.decorators import FC

from sabot import ids
from sabot.app.recovery.chain_names import FROZEN_CHAIN, is_chain, split_address
from sabot.audit.explain.search import Complaint, Period
from sabot.auditor import downloads
from sabot.cli.outcome import say
from sabot.errors import Unusable, as_unusable
from sabot.house.wallet import bets_behind
from sabot.log.streams import CASHIER, table_stream
from sabot.log.times import parse_moment, parse_zone
from sabot.remote.client import Client, Refused, is_url

Fetch = Callable[[Client, Path], object]


class Matching(click.ParamType[str]):
    def __init__(self, pattern: str, rule: str) -> None:
        self.name, self._pattern, self._rule = "ID", pattern, rule

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not re.fullmatch(self._pattern, value):
            self.fail(f"must be {self._rule}", param, ctx)
        return value


table_option = click.option("--table", type=Matching(ids.ID, ids.ID_RULE), help="Only this table.")
player_option = click.option(
    "--player", type=Matching(ids.PLAYER_ID, ids.PLAYER_ID_RULE), help="Only this player_id."
)


def period_options(command: FC) -> FC:
    zone = click.option("--tz", default="UTC", help="The time zone of times that name no offset.")
    return from_and_to(zone(command))


def from_and_to(command: FC) -> FC:
    start = click.option(
        "--from", "start", metavar="TIME", help="From this ISO 8601 date or time, or milliseconds since 1970."
    )
    end = click.option("--to", "end", metavar="TIME", help="Up to, but not at, this date or time.")
    return start(end(command))


def chosen_period(start: str | None, end: str | None, tz: str) -> Period:
    with as_unusable(ValueError, prefix="--tz "):
        zone = parse_zone(tz)
    with as_unusable(ValueError, prefix="--from "):
        first = max(parse_moment(start, zone), 0) if start else 0
    with as_unusable(ValueError, prefix="--to "):
        period = Period(first, max(parse_moment(end, zone), 0) if end else Period().end)
    if period.start >= period.end:
        raise Unusable("--to must be after --from: a period includes its start but not its end")
    return period


def connect(url: str) -> Client:
    key = os.environ.get("SABOT_API_KEY", "").strip()
    client = Client(url, key)
    if not key:
        raise Unusable("set SABOT_API_KEY to an auditor's API key to read from a server")
    return client


@contextmanager
def local(sources: Sequence[str], fetch: Fetch) -> Iterator[list[str]]:
    """The sources, with a folder of exports in place of each URL and incremental backup."""
    with ExitStack() as cleanup:
        names = list(sources)
        for index, source in enumerate(sources):
            if (is_backup := _has_increments(source)) or is_url(source):
                names[index] = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sabot-"))
                if is_backup:
                    _unpack(source, Path(names[index]))
                else:
                    fetch(connect(source), Path(names[index]))
        yield names


def _has_increments(source: str) -> bool:
    return bool(split_address(source)[1]) or (
        not is_url(source) and (is_chain(Path(source)) or is_chain(Path(source, FROZEN_CHAIN)))
    )


def _unpack(source: str, folder: Path) -> None:
    # This imports Redis's client, which other sources need not wait for.
    from sabot.app.recovery.reading import Backup

    say(*(backup := Backup(source)).warnings(), err=True)
    backup.write_exports(folder)


def fetch_all(table: str | None) -> Fetch:
    def fetch(client: Client, folder: Path) -> object:
        if table:
            return downloads.download_stream(client, table_stream(table), folder / "table.jsonl")
        return list(downloads.download_operator(client, folder))

    return fetch


def fetch_period(period: Period) -> Fetch:
    if period == Period():
        return fetch_all(None)
    return lambda client, folder: list(downloads.download_period(client, folder, period))


def fetch_for(complaint: Complaint) -> Fetch:
    """Only the shoes that the complaint is about, and the cashier for its adjustments."""

    def fetch(client: Client, folder: Path) -> None:
        spans: dict[str, list[int]] = {}
        for table, number in _rounds_in_question(client, complaint):
            spans.setdefault(downloads.checked_id(table), []).append(number)
        for table, numbers in spans.items():
            path = folder / downloads.file_name(stream := table_stream(table))
            downloads.download_stream(client, stream, path, first_round=min(numbers), last_round=max(numbers))
        if complaint.player_id:
            downloads.download_refusals(client, folder, complaint.period, complaint.player_id)
        if complaint.bet or complaint.transaction or complaint.player_id or spans:
            downloads.download_stream(client, CASHIER, folder / downloads.file_name(CASHIER))
        elif complaint.table:
            query = downloads.period_query(complaint.period)
            downloads.download_stream(client, table_stream(complaint.table), folder / "table.jsonl", **query)

    return fetch


def _rounds_in_question(client: Client, complaint: Complaint) -> list[tuple[str, int]]:
    if complaint.transaction:
        bets = []
        for candidate in bets_behind(complaint.transaction):
            with suppress(Refused):
                bets.append(client.get(f"/v1/bets/{candidate}"))
    elif complaint.bet:
        bets = [client.get(f"/v1/bets/{complaint.bet}")]
    elif complaint.player_id:
        path = f"/v1/players/{quote(complaint.player_id)}/bets"
        bets = list(client.pages(path, "bets", **downloads.period_query(complaint.period)))
    elif complaint.table:
        return [(complaint.table, complaint.round)] if complaint.round else []
    else:
        raise Unusable("with a server's URL, give --table, --bet or --player")
    return [(bet["table"], bet["round"]) for bet in bets if complaint.table in (None, bet["table"])]
