"""Webhooks. Each receives the event types that it asked for, at least once, in the order of each stream."""

import random
import secrets
import time
from collections.abc import Sequence

import msgspec

from sabot import canonical
from sabot.app.money.wallets import require_reachable
from sabot.app.operators.house import commit_once
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal
from sabot.house.events import WebhookAdded, WebhookRemoved
from sabot.house.idempotency import Idempotency
from sabot.log.lines import Record, event_of
from sabot.log.streams import HOUSE
from sabot.log.times import show_moment
from sabot.remote import webhooks as protocol
from sabot.store.derived.house import read_setting, read_settings
from sabot.store.log.freeze import admit
from sabot.store.log.idempotency import recall
from sabot.store.log.streams import Stream, sizes_at_one_instant
from sabot.store.unlogged.webhooks import Deliveries, Failure

MAX_WEBHOOKS = 20
FIRST_DELAY_MS = 1000
MAX_DELAY_MS = 3_600_000
TURN_SECONDS = 2


def _secret(service: Service, operator: str, webhook: WebhookAdded) -> bytes:
    return service.secrets.derive("webhook", operator, webhook.webhook, secret_id=webhook.secret_id)


def list_webhooks(service: Service, operator: str) -> list[WebhookAdded]:
    return read_settings(service.store, operator, "webhook", WebhookAdded)


def add_webhook(
    service: Service, caller: Caller, url: str, events: Sequence[str], idempotency: Idempotency | None
) -> tuple[WebhookAdded, str]:
    """Add a webhook that receives events from now on. Returns the webhook and its secret."""
    store, operator = service.store, caller.operator
    require_reachable(service, url)
    if recall(store, operator, idempotency) is None and len(list_webhooks(service, operator)) >= MAX_WEBHOOKS:
        raise Refusal(Code.TOO_MANY, f"the operator has {MAX_WEBHOOKS} webhooks")
    name = secrets.token_hex(16)
    added = WebhookAdded(name, url, tuple(events), service.secrets.secret_id, caller.key_id)
    append = service.append_for(caller, idempotency)
    for stream, size in sizes_at_one_instant(store, operator)[1].items():
        append.write("ZADD", append.keys.delivered, str(size), f"{name} {stream}")
    commit_once(append, added)
    if seq := recall(store, operator, idempotency):
        added = event_of(Stream(store, operator, HOUSE).record(seq), WebhookAdded)
    return added, protocol.show_secret(_secret(service, operator, added))


def _find(service: Service, caller: Caller, name: str) -> WebhookAdded:
    if found := read_setting(service.store, caller.operator, f"webhook:{name}", WebhookAdded):
        return found
    raise Refusal(Code.WEBHOOK_NOT_FOUND, f"there is no webhook {name}", "webhook")


def remove_webhook(service: Service, caller: Caller, name: str, idempotency: Idempotency | None) -> None:
    if recall(service.store, caller.operator, idempotency) is None:
        removed = WebhookRemoved(_find(service, caller, name).webhook, caller.key_id)
        commit_once(service.append_for(caller, idempotency), removed)
        _hurry(service, caller, name)


def retry_webhook(service: Service, caller: Caller, name: str) -> None:
    _hurry(service, caller, _find(service, caller, name).webhook)


def _hurry(service: Service, caller: Caller, name: str) -> None:
    deliveries = Deliveries(service.store, caller.operator)
    deliveries.mark(
        (each for each, failure in deliveries.failures().items() if failure.webhook == name), at_once=True
    )


def list_failures(service: Service, caller: Caller) -> list[Failure]:
    return list(Deliveries(service.store, caller.operator).failures().values())


def announce(service: Service, operator: str, stream: str) -> None:
    """Schedule a delivery to each webhook, because the stream has new events."""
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
        if webhook and record.event.type in webhook.events:
            if error := _send(service, operator, webhook, stream_name, record):
                attempts = 1 + (earlier.attempts if (earlier := deliveries.failures().get(name)) else 0)
                backoff_ms = min(FIRST_DELAY_MS << min(attempts - 1, 20), MAX_DELAY_MS)
                retry_at = service.store.now_ms(operator) + int(backoff_ms * random.uniform(0.8, 1))
                deliveries.fail(name, Failure(webhook_id, stream_name, record.seq, attempts, error, retry_at))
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


def _send(service: Service, operator: str, webhook: WebhookAdded, stream: str, record: Record) -> str | None:
    data = {"operator": operator, "stream": stream, "event": msgspec.Raw(record.line)}
    body = msgspec.json.encode({"type": record.event.type, "timestamp": show_moment(record.at), "data": data})
    message_id = "msg_" + canonical.digest([webhook.webhook, stream, record.seq])[:32]
    try:
        secret = _secret(service, operator, webhook)
        return protocol.send(webhook.url, secret, message_id, body, service.settings.allowed_networks)
    except Refusal as refusal:
        return str(refusal)
