"""What each event adds to the derived keys. The append and the rebuild both use these functions."""

from collections.abc import Sequence
from typing import Protocol

import msgspec

from sabot import canonical
from sabot.event import Event
from sabot.house import approvals
from sabot.house import events as house
from sabot.house import wallet as w
from sabot.house.adjustments import owing_after
from sabot.house.anchors import StreamsAnchored
from sabot.house.idempotency import Idempotency
from sabot.log.lines import Record, event_of
from sabot.log.streams import ANCHORS, table_stream
from sabot.store.derived.usage import days_version
from sabot.store.keyspace import Keys
from sabot.store.log.append import LINE, SEQ, Spliced
from sabot.table import events as e
from sabot.table.days import Days
from sabot.table.projection import RoundRecord
from sabot.table.protection import Protection
from sabot.table.solo import GAME, LEFT_OPEN_MS
from sabot.table.state import Table

# If a debit is still `requested` after this long, its process is presumed dead and it is rolled back.
ABANDONED_DEBIT_MS = 8000

_PAUSE_BEGINS = (e.TableOpened, e.TableResumed, e.RoundResolved, e.RoundVoided, e.RoundAbandoned)


class Writer(Protocol):
    """Receives writes to derived keys. A `Spliced` argument takes its value from the current event."""

    keys: Keys

    def write(self, command: str, key: str, *arguments: str | Spliced) -> None: ...


def index_house_event(writer: Writer, event: Event) -> None:
    def keep(field: str, value: str | None = None) -> None:
        writer.write("HSET", writer.keys.house, field, value or canonical.encode(event).decode())

    match event:
        case house.OperatorCreated():
            keep("epoch", "1")
            if event.sandbox:
                keep("sandbox", "1")
        case house.LogResumed():
            keep("epoch", str(event.epoch))
        case house.KeyIssued():
            keep(f"key:{event.key_id}")
        case house.KeyNamed():
            keep(f"name:{event.key_id}")
        case house.ThresholdsSet():
            keep(f"thresholds:{event.currency}")
        case approvals.Request():
            writer.write("HSET", writer.keys.approvals, f"waiting:{event.approval}", SEQ)
        case approvals.Decision():
            writer.write("HDEL", writer.keys.approvals, f"waiting:{event.approval}")
            writer.write("HSET", writer.keys.approvals, f"decided:{event.approval}", SEQ)
        case house.KeyRevoked():
            keep(f"expires:{event.key_id}", str(event.expires_at))
        case house.CurrencyAdded():
            keep(f"currency:{event.currency}")
        case house.WalletConfigured():
            keep("wallet")
            keep("remote", "1")
        case house.WebhookAdded():
            keep(f"webhook:{event.webhook}")
        case house.WebhookRemoved():
            writer.write("HDEL", writer.keys.house, f"webhook:{event.webhook}")
        case house.TimeZoneSet():
            keep("days", canonical.encode(days := Days(event.time_zone, event.offsets)).decode())
            keep("days_version", days_version(days))
        case house.PageConfigured():
            keep("page")
        case house.PlaySuspended():
            keep("suspended", "1")
        case house.PlayResumed():
            writer.write("HDEL", writer.keys.house, "suspended")
        case house.ProtectionChanged() if event.after == Protection():
            writer.write("HDEL", writer.keys.protection, event.player_id)
        case house.ProtectionChanged():
            writer.write(
                "HSET", writer.keys.protection, event.player_id, canonical.encode(event.after).decode()
            )
        case house.TableRegistered() if event.by == GAME:
            writer.write("ZADD", writer.keys.own_tables, Spliced("", "at"), table_stream(event.table))
        case house.TableRegistered():
            writer.write("ZADD", writer.keys.tables, "0", event.table)


def index_anchor_event(writer: Writer, event: Event) -> None:
    if isinstance(event, StreamsAnchored):
        for stream, head in event.streams.items():
            writer.write("HSET", writer.keys.anchored, stream, str(head.size))
    if isinstance(event, StreamsAnchored | house.LogResumed):
        writer.write("HSET", writer.keys.anchored, ANCHORS, SEQ)


def index_adjustment(writer: Writer, event: house.Adjustment) -> None:
    match owing_after(event, 0):
        case _, True:
            writer.write("HSET", writer.keys.owed_adjustments, SEQ, event.bet)
        case seq, False:
            writer.write("HDEL", writer.keys.owed_adjustments, str(seq))


def index_wallet_event(writer: Writer, event: w.WalletEvent) -> None:
    keys, bet = writer.keys, event.bet
    match event:
        case w.DebitRequested():
            writer.write("HSET", keys.debits, bet, canonical.encode(event).decode())
            writer.write("HSET", keys.debit_states, bet, "requested")
            writer.write("HSET", keys.debit_keys, *Idempotency.from_logged(event.request))
            writer.write("ZADD", keys.debits_due, Spliced("", "at", ABANDONED_DEBIT_MS), bet)
        case w.DebitReceived():
            writer.write("HSET", keys.debit_states, bet, "placed")
            writer.write("ZREM", keys.debits_due, bet)
        case w.CreditQueued(call="win"):
            writer.write("HSET", keys.debit_states, bet, f"win {event.amount}")
            writer.write("ZADD", keys.debits_due, Spliced("", "at"), bet)
        case w.CreditQueued() | w.DebitAborted(rollback=str()):
            writer.write("HSET", keys.debit_states, bet, "rollback")
            writer.write("ZADD", keys.debits_due, Spliced("", "at"), bet)
        case _:
            for key in (keys.debits, keys.debit_states, keys.debit_attempts):
                writer.write("HDEL", key, bet)
            writer.write("ZREM", keys.debits_due, bet)
    if isinstance(event, w.TransferClosed) and event.by:
        writer.write("HSET", keys.debits_closed_by_hand, bet, event.by)
    if isinstance(event, w.DebitReceived | w.DebitAborted):
        writer.write("HDEL", keys.debit_keys, Idempotency.from_logged(event.request).key_hash)


def count_usage(writer: Writer, bet: e.BetPlaced, day: int, **changes: int) -> None:
    """Update a player's daily totals. This is done even without a limit, so a later limit counts earlier play."""
    key = writer.keys.usage(day)
    for what, change in changes.items():
        if change:
            writer.write("HINCRBY", key, f"{bet.player_id} {bet.currency} {what}", str(change))


def index_bet(writer: Writer, table_id: str, bet: e.BetPlaced, day: int) -> None:
    writer.write("HSET", writer.keys.bets, bet.bet, Spliced(f"{table_id} ", "seq"))
    writer.write("ZADD", writer.keys.history(bet.player_id), "0", Spliced("", "stamp", 0, f":{bet.bet}"))
    count_usage(writer, bet, day, staked=bet.stake)


def index_outcome(
    writer: Writer, table_id: str, placed: Record, days: Days, payout: int, is_refund: bool
) -> None:
    """Index the current event, which settles or cancels the bet `placed`."""
    bet = event_of(placed, e.BetPlaced)
    writer.write("HSET", writer.keys.bets, bet.bet, Spliced(f"{table_id} {placed.seq} ", "seq"))
    count_usage(writer, bet, days.of(placed.at), staked=-bet.stake * is_refund, paid=payout * (not is_refund))


def index_table_event(writer: Writer, event: Event, after: Table) -> None:
    keys = writer.keys
    table, landmarks = keys.table(after.id), keys.landmarks(after.id)
    match event:
        case e.ShoeCommitted():
            writer.write("HSET", landmarks, f"committed:{event.shoe}", SEQ)
            writer.write("DEL", keys.client_seeds(after.id))
        case e.ClientSeedAdded():
            writer.write("HSET", keys.client_seeds(after.id), SEQ, event.seed_hash)
        case e.ShoeShuffled():
            writer.write("HSET", landmarks, f"shuffled:{event.shoe}", SEQ)
            writer.write("HSET", landmarks, f"rounds_before:{event.shoe}", str(after.round.number))
        case e.ShoeRetired():
            writer.write("HSET", landmarks, f"retired:{event.shoe}", SEQ)
        case e.RoundOpened():
            writer.write("HSET", landmarks, f"opened:{event.round}", SEQ)
            writer.write("HSET", table, "opened_line", LINE)
        case e.BettingClosed():
            writer.write("HSET", landmarks, f"closed:{event.round}", SEQ)
        case e.RoundResolved() | e.RoundVoided() | e.RoundAbandoned():
            writer.write("HSET", landmarks, f"ended:{event.round}", SEQ)
            writer.write("DEL", keys.tallies(after.id))
            writer.write("SREM", keys.expected, keys.tallies(after.id))
            writer.write("HDEL", table, "waiting_for")


def index_settled_round(writer: Writer, table_id: str, record: RoundRecord) -> None:
    writer.write("HSET", writer.keys.landmarks(table_id), f"settled:{record.opened.round}", SEQ)
    _save_projection(writer, table_id, record)


def index_late_payout(writer: Writer, table_id: str, bet_id: str, record: RoundRecord) -> None:
    writer.write("HDEL", writer.keys.unpaid(table_id), bet_id)
    writer.write("HSET", writer.keys.repaired(table_id), str(record.opened.round), SEQ)
    writer.write("HSET", writer.keys.table(table_id), "paid_late", SEQ)
    _save_projection(writer, table_id, record)


def _save_projection(writer: Writer, table_id: str, record: RoundRecord) -> None:
    encoded = msgspec.json.encode(record).decode()
    writer.write("HSET", writer.keys.rounds(table_id), str(record.opened.round), encoded)


def save_state(writer: Writer, after: Table, version: int) -> None:
    state, open_round = msgspec.json.encode(after).decode(), str(after.open_round or "")
    writer.write(
        "HSET", writer.keys.table(after.id), "state", state, "version", str(version), "open_round", open_round
    )


def set_alarm(writer: Writer, events: Sequence[Event], after: Table) -> None:
    alarms = writer.keys.alarms
    if after.player_id and after.round.phase != "open":
        writer.write("ZREM", alarms, after.id)
    elif after.player_id and any(isinstance(event, e.RoundOpened) for event in events):
        writer.write("ZADD", alarms, Spliced("", "at", LEFT_OPEN_MS), after.id)
    if not after.betting_seconds:
        return
    if awaited := after.awaited_beacon:
        writer.write("ZADD", alarms, str(awaited.due_at), after.id)
    elif after.round.phase != "over":
        writer.write("ZADD", alarms, str(after.round.closes_at), after.id)
    elif after.status != "active":
        writer.write("ZREM", alarms, after.id)
    elif any(isinstance(event, _PAUSE_BEGINS) for event in events):
        pause_ends = Spliced("", "at", (after.pause_seconds or 0) * 1000 if after.round.number else 0)
        writer.write("HSET", writer.keys.table(after.id), "opens_at", pause_ends)
        writer.write("ZADD", alarms, pause_ends, after.id)
