"""Webhooks. Each receives the event types that it asked for, at least once, in the order of each stream."""

import random
import secrets
import time
from collections.abc import Sequence

import msgspec

from sabot import canonical
from sabot.app.bets.ended import BET_ENDINGS, rows_of
from sabot.app.money.wallets import require_reachable
from sabot.app.operators.house import commit_once
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.house.events import WebhookAdded, WebhookRemoved
from sabot.house.idempotency import Idempotency
from sabot.log.lines import Record, event_of
from sabot.log.streams import ANCHORS, HOUSE, table_of
from sabot.log.times import show_moment
from sabot.remote import webhooks as protocol
from sabot.store.derived.house import read_setting, read_settings
from sabot.store.log.freeze import admit, require_generation
from sabot.store.log.idempotency import recall
from sabot.store.log.streams import Stream, sizes_at_one_instant
from sabot.store.unlogged.webhooks import Deliveries, Failure

MAX_WEBHOOKS = 20
FIRST_DELAY_MS = 1000
MAX_DELAY_MS = 3_600_000
TURN_SECONDS = 2
# Not an event of the log: it is sent for each settlement or cancellation, and carries the bet's whole row.
BET_ENDED = "bet_ended"
# The last millisecond of the year 9999.
NEVER = 253_402_300_799_999


def _secret(service: Service, operator: str, webhook: WebhookAdded) -> bytes:
    return service.secrets.derive("webhook", operator, webhook.webhook, secret_id=webhook.secret_id)


def list_webhooks(service: Service, operator: str) -> list[WebhookAdded]:
    return read_settings(service.store, operator, "webhook", WebhookAdded)


def add_webhook(
    service: Service,
    caller: Caller,
    url: str,
    events: Sequence[str],
    idempotency: Idempotency | None,
    reason: str | None = None,
) -> tuple[WebhookAdded, str]:
    """Add a webhook that receives events from now on. Returns the webhook and its secret."""
    store, operator = service.store, caller.operator
    require_reachable(service, url)
    if recall(store, operator, idempotency) is None and len(list_webhooks(service, operator)) >= MAX_WEBHOOKS:
        raise Refusal(Code.TOO_MANY, f"the operator has {MAX_WEBHOOKS} webhooks")
    name = secrets.token_hex(16)
    added = WebhookAdded(name, url, tuple(events), service.secrets.secret_id, caller.key_id, reason)
    append = service.append_for(caller, idempotency)
    for stream, size in sizes_at_one_instant(store, operator)[1].items():
        if stream != ANCHORS:
            append.write("ZADD", append.keys.delivered, str(size), f"{name} {stream}")
    commit_once(append, added)
    if seq := recall(store, operator, idempotency):
        added = event_of(Stream(store, operator, HOUSE).record(seq), WebhookAdded)
    return added, protocol.show_secret(_secret(service, operator, added))


def _find(service: Service, caller: Caller, name: str) -> WebhookAdded:
    if found := read_setting(service.store, caller.operator, f"webhook:{name}", WebhookAdded):
        return found
    raise Refusal(Code.WEBHOOK_NOT_FOUND, f"there is no webhook {name}", "webhook")


def remove_webhook(
    service: Service, caller: Caller, name: str, idempotency: Idempotency | None, reason: str | None = None
) -> None:
    if recall(service.store, caller.operator, idempotency) is None:
        removed = WebhookRemoved(_find(service, caller, name).webhook, caller.key_id, reason)
        commit_once(service.append_for(caller, idempotency), removed)
        Deliveries(service.store, caller.operator).resume(name)


def retry_webhook(service: Service, caller: Caller, name: str) -> None:
    Deliveries(service.store, caller.operator).resume(_find(service, caller, name).webhook)


def list_failures(service: Service, caller: Caller) -> list[Failure]:
    return list(Deliveries(service.store, caller.operator).failures().values())


def announce(service: Service, operator: str, stream: str) -> None:
    """Schedule a delivery to each webhook, because the stream has new events. Anchors go to no webhook."""
    if stream == ANCHORS:
        return
    Deliveries(service.store, operator).mark(
        f"{each.webhook} {stream}" for each in list_webhooks(service, operator)
    )


def deliver(service: Service, operator: str, name: str) -> None:
    """Send a stream's new events to one webhook. `name` is the webhook's id, a space, and the stream's name.

    A failed event is retried without limit, and later events of its stream wait for it.
    """
    admit(service.store, operator)
    (webhook_id, stream_name), deliveries = name.split(" "), Deliveries(service.store, operator)
    webhook = read_setting(service.store, operator, f"webhook:{webhook_id}", WebhookAdded)
    stream, position = Stream(service.store, operator, stream_name), deliveries.position(name)
    deadline = time.monotonic() + TURN_SECONDS
    for record in stream.records(position, stream.durable_size()) if webhook else ():
        if webhook and (kinds := _kinds(webhook, record)):
            if deliveries.postpone_if_paused(name):
                return
            for place, kind in enumerate(kinds):
                if place:
                    deliveries.renew_lease(name)
                if outcome := _send(service, operator, webhook, stream_name, record, kind):
                    _retry_later(service, operator, name, record.seq, outcome)
                    return
            deliveries.advance(name, record.seq)
        position = record.seq
        if time.monotonic() > deadline:
            break
    deliveries.advance(name, position)
    deliveries.release(name)
    # Check the size after the release, so that an event announced in the meantime is not missed.
    if webhook and stream.size() > position:
        deliveries.mark([name])


def _kinds(webhook: WebhookAdded, record: Record) -> list[str]:
    """The types of the messages that an event gives this webhook."""
    given = [record.event.type, BET_ENDED] if isinstance(record.event, BET_ENDINGS) else [record.event.type]
    return [kind for kind in given if kind in webhook.events]


def _retry_later(service: Service, operator: str, name: str, seq: int, outcome: protocol.Undelivered) -> None:
    deliveries, (webhook_id, stream) = Deliveries(service.store, operator), name.split(" ")
    attempts = 1 + (earlier.attempts if (earlier := deliveries.failures().get(name)) else 0)
    backoff_ms = min(FIRST_DELAY_MS << min(attempts - 1, 20), MAX_DELAY_MS)
    now = service.store.now_ms(operator)
    # The receiver's wish holds for all of the webhook's streams.
    if (paused_until := NEVER if outcome.is_gone else now + outcome.pause_ms) > now:
        deliveries.pause(webhook_id, paused_until)
    retry_at = max(now + int(backoff_ms * random.uniform(0.8, 1)), paused_until)
    deliveries.fail(
        name, Failure(webhook_id, stream, seq, attempts, outcome.error, retry_at, outcome.is_gone)
    )


def _send(
    service: Service, operator: str, webhook: WebhookAdded, stream: str, record: Record, kind: str
) -> protocol.Undelivered | None:
    data: dict[str, object] = {"operator": operator, "stream": stream}
    identity = [webhook.webhook, stream, record.seq]
    try:
        if kind == BET_ENDED:
            generation = require_generation(service.store, operator)
            (data["bet"],) = rows_of(service.store, operator, generation, [(table_of(stream) or "", record)])
            identity.append(kind)
        else:
            data["event"] = msgspec.Raw(record.line)
        secret = _secret(service, operator, webhook)
    except Refusal as refusal:
        return protocol.Undelivered(str(refusal))
    body = msgspec.json.encode({"type": kind, "timestamp": show_moment(record.at), "data": data})
    message_id = "msg_" + canonical.digest(identity)[:32]
    return protocol.send(
        webhook.url,
        secret,
        message_id,
        body,
        service.settings.allowed_networks,
        service.settings.outbound_proxy,
    )
