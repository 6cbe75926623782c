"""Opening, dealing, voiding and reading rounds."""

import time
from contextlib import ExitStack
from functools import partial

from sabot.app.quotas import Quotas, this_thread
from sabot.app.service import Caller, Service
from sabot.app.tables.beacons import deal_with_beacon, require_beacon_unknown
from sabot.app.tables.commands import carry_out, do_duties, game_for
from sabot.errors import Code, Refusal
from sabot.event import Event
from sabot.house.idempotency import Idempotency
from sabot.log.lines import event_of
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.tables import Snapshot, load_table, read_seed_hashes
from sabot.table import commands
from sabot.table.dealer import Dealer
from sabot.table.events import PublicReason, RoundOpened
from sabot.table.projection import RoundRecord
from sabot.table.solo import is_own

WAIT_SECONDS = 5
# A waiting request occupies a thread. Above any of these quotas, a request gets the current state at once.
MAX_WAITING, OPERATOR_WAITING, PLAYER_WAITING = 72, 24, 2

_POLL_SECONDS = 0.02
_waiting = Quotas(Code.TOO_MANY, "requests waiting")


def open_round(
    service: Service, caller: Caller, table_id: str, idempotency: Idempotency | None
) -> RoundRecord:
    # `scopes.py` keeps a session from the own tables of others.
    if caller.session and not is_own(table_id):
        raise Refusal(Code.FORBIDDEN, "a session may open rounds only at its own table", "Authorization")

    def shuffle(seen: Snapshot, dealer: Dealer) -> list[Event]:
        commands.require_untimed(seen.table)
        if seen.table.player_id:
            commands.require_active(game_for(service, seen))
        return commands.shuffle_if_needed(seen.table, dealer, partial(read_seed_hashes, service.store, seen))

    def open_(seen: Snapshot, dealer: Dealer) -> list[Event]:
        return commands.open_round(seen.table, dealer, seen.now)

    player_id = caller.session.player_id if caller.session else None
    seq = carry_out(service, caller.operator, table_id, idempotency, open_, shuffle, player_id)
    record = Rounds(service.store, caller.operator, table_id).stream.record(seq)
    return RoundRecord(event_of(record, RoundOpened), record.at)


def deal_round(
    service: Service,
    caller: Caller,
    table_id: str,
    number: int,
    idempotency: Idempotency | None,
    player_id: str | None = None,
) -> RoundRecord:
    def close(seen: Snapshot, _: Dealer) -> list[Event]:
        events = commands.close_betting(seen.table, number, player_id)
        if not events:
            _require_dealt(read_round(service, caller, table_id, number))
        return events

    carry_out(service, caller.operator, table_id, idempotency, close, player_id=player_id)
    do_duties(service, caller.operator, table_id)
    return _require_dealt(read_round(service, caller, table_id, number))


def _require_dealt(record: RoundRecord) -> RoundRecord:
    if record.status == "voided":
        raise Refusal(Code.ROUND_VOIDED, f"round {record.opened.round} was voided", "round")
    if record.status == "closed" and record.opened.beacon_round:
        raise Refusal(Code.ROUND_NOT_DEALT, f"round {record.opened.round} waits for its beacon", "round")
    if record.status == "closed":
        raise Refusal(
            Code.SECRET_LOST, "the shoe's master secret is lost, so the round can only be abandoned"
        )
    return record


def void_round(
    service: Service,
    caller: Caller,
    table_id: str,
    number: int,
    reason: str,
    idempotency: Idempotency | None,
    public_reason: PublicReason | None = None,
) -> RoundRecord:
    def void(seen: Snapshot, _: Dealer) -> list[Event]:
        is_over = commands.phase_of(seen.table, number) == "over"
        if is_over and read_round(service, caller, table_id, number).status == "voided":
            return []
        require_beacon_unknown(seen, Code.ROUND_NOT_VOIDABLE)
        return commands.void_round(seen.table, number, reason, caller.key_id, public_reason)

    carry_out(service, caller.operator, table_id, idempotency, void)
    return read_round(service, caller, table_id, number)


def abandon_round(
    service: Service,
    caller: Caller,
    table_id: str,
    number: int,
    reason: str,
    idempotency: Idempotency | None,
    public_reason: PublicReason | None = None,
) -> RoundRecord:
    def abandon(seen: Snapshot, _: Dealer) -> list[Event]:
        record = read_round(service, caller, table_id, number)
        if record.abandoned:
            return []
        return commands.abandon_round(
            seen.table, number, reason, caller.key_id, record.closed_at or seen.now, seen.now, public_reason
        )

    # Try once more to deal the round. Abandon it only if that is still impossible.
    deal_with_beacon(service, load_table(service.store, caller.operator, table_id))
    carry_out(service, caller.operator, table_id, idempotency, abandon)
    do_duties(service, caller.operator, table_id)
    return read_round(service, caller, table_id, number)


def read_round(service: Service, caller: Caller, table_id: str, number: int) -> RoundRecord:
    return Rounds(service.store, caller.operator, table_id).read([number])[0]


def wait_until_settled(service: Service, caller: Caller, table_id: str, record: RoundRecord) -> RoundRecord:
    """Return the round when the workers have settled it, or in its current state after `WAIT_SECONDS`."""
    deadline = time.monotonic() + WAIT_SECONDS
    with ExitStack() as slots:
        try:
            slots.enter_context(
                _waiting.acquire(caller.quotas(MAX_WAITING, OPERATOR_WAITING, PLAYER_WAITING))
            )
        except Refusal:
            return record
        while record.totals is None and time.monotonic() < deadline:
            this_thread.step_aside()
            time.sleep(_POLL_SECONDS)
            record = read_round(service, caller, table_id, record.opened.round)
        return record


def list_rounds(
    service: Service, caller: Caller, table_id: str, after: int, limit: int
) -> tuple[list[RoundRecord], int | None]:
    latest = load_table(service.store, caller.operator, table_id).table.round.number
    last = min(after + limit, latest)
    records = Rounds(service.store, caller.operator, table_id).read(list(range(after + 1, last + 1)))
    return records, last if last < latest else None
