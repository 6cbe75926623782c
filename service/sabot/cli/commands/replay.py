"""`sabot replay`."""

from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import Path
from uuid import UUID

import click
import msgspec

from sabot import ids
from sabot.audit.explain.extent import Extent
from sabot.audit.explain.search import Complaint, Period, Search
from sabot.audit.explain.story import Story
from sabot.audit.verdict import verdict
from sabot.auditor.downloads import REFUSALS_FILE
from sabot.cli.inputs import audit_files, key_option
from sabot.cli.narration import narrate
from sabot.cli.outcome import DISCREPANCY, json_option, say, say_json
from sabot.cli.sources import (
    Matching,
    chosen_period,
    fetch_for,
    local,
    period_options,
    player_option,
    table_option,
)
from sabot.cli.verdicts import describe
from sabot.errors import Unusable
from sabot.files import read_json
from sabot.log.times import parse_zone, show_moment
from sabot.remote.client import is_url
from sabot.table.betting import RefusedBet

MAX_REFUSALS_BYTES = 256 << 20


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@key_option()
@click.option("--round", "number", type=click.IntRange(1, ids.MAX_INTEGER), metavar="N", help="This round.")
@table_option
@click.option("--bet", type=Matching(ids.BET_ID, "32 lower-case hex digits"), help="The round of this bet.")
@click.option("--transaction", type=click.UUID, help="The round of a remote wallet's debit, win or rollback.")
@player_option
@period_options
@json_option
def replay(
    sources: tuple[str, ...],
    keys: tuple[str, ...],
    number: int | None,
    table: str | None,
    bet: str | None,
    transaction: UUID | None,
    player: str | None,
    start: str | None,
    end: str | None,
    tz: str,
    as_json: bool,
) -> int:
    """Find a coup by round, bet, player or time, re-derive it, and tell it step by step.

    Sources are as for `verify`. They are verified on the way, and any finding gives exit status 1.
    """
    complaint = Complaint(
        table, number, bet, player, chosen_period(start, end, tz), str(transaction) if transaction else None
    )
    if not (number or bet or transaction or player or complaint.period != Period()):
        raise click.UsageError(
            "say what to find: --round, --bet, --transaction, --player, or --from and --to"
        )
    search, extent, is_one = Search(complaint), Extent(), bool(number or bet or transaction)
    with local(sources, fetch_for(complaint)) as names:
        audit, refusals = audit_files(names, keys, [search, extent]), _refusals(names, complaint)
    stories, passes = search.stories(extent.cut_rounds(audit.report)), audit.report.passes()
    not_covered = extent.why_not_covered(complaint.period, audit.report, parse_zone(tz), table)
    # A debit that never became a bet has no round to tell.
    unplaced = list(search.transfers.values()) if (bet or transaction) and not stories else []
    if is_one and not stories and not unplaced and passes:
        wanted = f"bet {bet}" if bet else f"transaction {transaction}" if transaction else f"round {number}"
        raise Unusable(
            f"the log has no {wanted} that matches among its {audit.report.checked['rounds']} round(s)"
            + ("; it may be outside these files" if audit.report.coverage == "partial" else "")
            + (f"; the period is not covered: {not_covered}" if not_covered else "")
        )
    if is_one and len(tables := sorted({story.stream.rpartition("/")[2] for story in stories})) > 1:
        raise Unusable(
            f"{len(tables)} tables have a round {number}; choose one with --table: {', '.join(tables[:10])}"
        )
    if player and any(map(is_url, sources)):
        say(
            "The server said which rounds this player bet in. To rule out others, search a full export.",
            err=True,
        )
    if as_json:
        found = (
            msgspec.to_builtins(stories[0])
            if is_one and stories
            else {"rounds": stories, "refusals": refusals, "wallet": unplaced}
        )
        say_json(found | verdict(audit) | {"covered": not_covered is None, "not_covered": not_covered})
    else:
        if not passes:
            say(
                "WARNING: the log fails verification. Below is what its links and rules give; see the findings."
            )
        say(*(f"At the wallet: {each}" for each in unplaced))
        if not_covered:
            say(f"This period is not covered: {not_covered}.", "")
        elif not stories:
            say("No round matches.", "")
        say(*_tell(stories, refusals, parse_zone(tz)))
        # A pass for other times would read as a pass for the period that was asked about.
        if stories or not passes or not not_covered:
            say(*describe(audit))
    return 0 if passes else DISCREPANCY


def _refusals(names: Sequence[str], complaint: Complaint) -> list[RefusedBet]:
    files = [path for name in names if complaint.player_id and (path := Path(name) / REFUSALS_FILE).is_file()]
    return [
        each
        for path in files
        for each in read_json(path, list[RefusedBet], MAX_REFUSALS_BYTES)
        if each.player_id == complaint.player_id
        and complaint.period.holds(each.at)
        and complaint.table in (None, each.table)
    ]


def _tell(stories: list[Story], refusals: list[RefusedBet], zone: tzinfo) -> Iterator[str]:
    for story in stories:
        yield from (*narrate(story, zone), "")
    if refusals:
        yield "Refused bets, by the operator's word alone: these are not in the signed log"
        for each in refusals:
            wagers = ", ".join(f"{stake} on {spot}" for spot, stake in each.wagers.items())
            where = f"table {each.table} round {each.round}"
            yield f"  {show_moment(each.at, zone)} {where}: {wagers} (minor units): {each.code}"
        yield ""
