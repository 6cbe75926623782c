"""Advances a timed table, and deals a round that was left open at a player's own table.

Each step checks the table's version, so two clocks never take the same step.
"""

from contextlib import suppress
from functools import partial

from sabot.app.service import Service
from sabot.app.tables.beacons import would_wait_for_the_clock
from sabot.app.tables.commands import carry_out, do_duties
from sabot.errors import Code, Refusal
from sabot.event import Event
from sabot.log.lines import decode_line
from sabot.store.derived.tables import Snapshot, append_events, clear_alarm, read_seed_hashes
from sabot.store.log.append import Conflict
from sabot.table import commands
from sabot.table.dealer import Dealer
from sabot.table.solo import LEFT_OPEN_MS


def advance_table(service: Service, operator: str, table_id: str) -> Snapshot:
    """Do the table's duties, which include closing on time and dealing. Then open the next round if it is due.

    Returns the table as it was after the duties and before the opening.
    """

    def is_due(seen: Snapshot) -> bool:
        return (
            seen.table.status == "active"
            and seen.table.round.phase == "over"
            and seen.now >= seen.opens_at
            and not would_wait_for_the_clock(service, seen)
        )

    def shuffle(seen: Snapshot, dealer: Dealer) -> list[Event]:
        seed_hashes = partial(read_seed_hashes, service.store, seen)
        return commands.shuffle_if_needed(seen.table, dealer, seed_hashes) if is_due(seen) else []

    def open_(seen: Snapshot, dealer: Dealer) -> list[Event]:
        return commands.open_round(seen.table, dealer, seen.now) if is_due(seen) else []

    if (before := do_duties(service, operator, table_id)).table.player_id:
        return _deal_if_left_open(service, before)
    if not is_due(before):
        if before.table.status != "active" and before.table.round.phase == "over":
            clear_alarm(service.store, before)
        return before
    try:
        carry_out(service, operator, table_id, None, open_, prepare=shuffle)
    except Refusal as refusal:
        # The alarm stays, so the table opens by itself once play is resumed.
        if refusal.code != Code.PLAY_SUSPENDED:
            raise
    return before


def _deal_if_left_open(service: Service, seen: Snapshot) -> Snapshot:
    if (number := seen.table.open_round) is None:
        clear_alarm(service.store, seen)
    elif seen.now >= decode_line(seen.opened_line).at + LEFT_OPEN_MS:
        with suppress(Conflict):
            append_events(service.store, seen, commands.close_betting(seen.table, number))
        return do_duties(service, seen.operator, seen.table.id)
    return seen
