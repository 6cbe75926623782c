"""Checks a deployment, and says what to fix. It writes nothing."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

from msgspec import Struct

from sabot.app.monitoring.operator_metrics import external_checkpoint_age, operator_vitals
from sabot.app.monitoring.witness_metrics import WitnessVitals
from sabot.app.recovery.deployment import check_secrets, check_store
from sabot.app.service import open_queue_server, open_store
from sabot.app.settings import Settings
from sabot.errors import Refusal, Unusable
from sabot.log.cosignatures import ROUNDING_MS, SKEW_MS
from sabot.log.streams import ANCHORS, Origin
from sabot.store.connection import Store, StoreError
from sabot.store.derived.anchors import latest_anchor
from sabot.store.health import inspection
from sabot.store.health.server_requirements import hazards, read_settings
from sabot.store.keyspace import PLAY_QUEUE
from sabot.store.log.freeze import frozen_for, reason_to_freeze, require_generation, require_settings, stopped
from sabot.store.node import Node
from sabot.store.registry import list_operators
from sabot.store.unlogged.deployment import check_archive, has_archive, read_epoch, read_identity

_MAX_SKEW_SECONDS = 2
_MAX_LAG_SECONDS = 30
_MAX_EXTERNAL_AGE_SECONDS = 120
_MOST_MEMORY = 0.8
# Settings of Redis that should be "no", with the risk of each.
_ADVISED = {
    "aof-load-truncated": "after a crash it could keep half a transaction",
    "cluster-require-full-coverage": "one dead shard would stop all operators",
}

Level = Literal["ok", "warning", "fault"]
_Problems = Iterator[tuple[Level, str]]


class Check(Struct):
    subject: str
    level: Level
    # What is wrong and how to fix it.
    advice: str | None = None


def _checked(subject: str, problems: Callable[[], _Problems]) -> list[Check]:
    found: list[Check] = []
    try:
        found += (Check(subject, level, advice) for level, advice in problems())
    except (Unusable, Refusal) as error:
        found.append(Check(subject, "fault", str(error)))
    except (StoreError, OSError) as error:
        found.append(Check(subject, "fault", f"{error}. Check that it runs, and the setting that names it"))
    return found or [Check(subject, "ok")]


def examine(settings: Settings) -> Iterator[Check]:
    store = open_store(settings)
    yield from (reached := _checked("store", partial(_store, store, settings)))
    yield from _checked("queue and workers", partial(_queue, settings))
    if reached[-1].level == "fault":
        return
    for node in store.topology.primaries():
        yield from _checked(f"server {node.address}", partial(_server, store, node, settings))
    yield from _checked("secrets", partial(_secrets, store, settings))
    yield from _checked("archive", partial(_archive, store))
    for operator in list_operators(store):
        yield from _checked(f"operator {operator}", partial(_operator, store, operator, settings))


def _store(store: Store, settings: Settings) -> _Problems:
    check_store(store, settings)
    if store.topology.fails_over and not store.replicas:
        yield (
            "warning",
            "writes wait for no replica, so a failover freezes its operators. Unset SABOT_REPLICAS",
        )


def _privacy(node: Node) -> _Problems:
    if not node.address.startswith("/") and inspection.takes_strangers(node):
        yield "warning", "it takes clients without a password. Set requirepass, or an ACL"
    if not (node.uses_tls or inspection.is_local(node)):
        yield "warning", "it is reached over the network in the clear. Use rediss://"


def _server(store: Store, node: Node, settings: Settings) -> _Problems:
    info = node.info()
    if found := hazards(node, settings.vouch_for_fsync):
        yield "warning", f"it could lose writes: {'; '.join(found)}. Change its configuration"
    if info.get("evicted_keys"):
        yield "fault", "it has evicted keys since it started. Run `sabot rebuild`, and then restart it"
    given = read_settings(node, *_ADVISED) or {}
    for name, risk in _ADVISED.items():
        if given.get(name) == "yes" and (node.is_in_cluster or not name.startswith("cluster")):
            yield "warning", f"{risk}. Set {name} no"
    if info.get("connected_slaves") and not (store.replicas or store.topology.fails_over):
        yield "warning", "writes do not wait for its replica, so a failover freezes. Set SABOT_REPLICAS=1"
    if (replicas := info.get("connected_slaves", 0)) < store.replicas:
        yield "fault", f"it has {replicas} replicas and writes wait for {store.replicas}. Start another"
    if replicas > store.replicas > 0:
        yield (
            "warning",
            f"writes wait for {store.replicas} of {replicas} replicas, so a split can lose bets. See docs/redis.md",
        )
    if "err" in (info.get("aof_last_write_status"), info.get("aof_last_bgrewrite_status")):
        yield "fault", "it failed to write its append-only file. Free some of its disk"
    if (most := info.get("maxmemory")) and info["used_memory"] > _MOST_MEMORY * most:
        yield "fault", f"it has used {info['used_memory'] / most:.0%} of maxmemory. Raise that"
    if (skew := abs(node.redis.time()[0] + 0.5 - time.time())) > _MAX_SKEW_SECONDS:
        yield (
            "warning",
            f"its clock and this host's differ by {skew:.0f} s. See docs/clocks.md before you restart anything",
        )
    yield from _privacy(node)


def _queue(settings: Settings) -> _Problems:
    queue = open_queue_server(settings)
    if queue.is_in_cluster:
        yield "fault", "the queue is on a Cluster. Set SABOT_QUEUE_URL to a plain Redis"
    elif not inspection.live_workers(queue, PLAY_QUEUE):
        yield "fault", "no worker runs, so nothing is paid. Start sabot-worker"
    if settings.queue_url != settings.redis_url:
        yield from _privacy(queue)


def _secrets(store: Store, settings: Settings) -> _Problems:
    check_secrets(store, settings)
    yield from ()


def _archive(store: Store) -> _Problems:
    if identity := read_identity(store):
        check_archive(store, identity.name)
    if store.archive and not has_archive(store):
        yield "warning", "it is not in use yet. Start the API or a worker with this SABOT_ARCHIVE"
    if not store.archive:
        yield (
            "warning",
            "there is none, so history fills Redis and a store that went back goes unnoticed. Set SABOT_ARCHIVE",
        )


def _operator(store: Store, operator: str, settings: Settings) -> _Problems:
    if missing := list(inspection.missing_log_files(store, operator)):
        yield (
            "fault",
            f"the archive lacks {len(missing)} files, such as {missing[0]}. Put them back, or restore",
        )
    if inspection.missing_index_files(store, operator):
        yield "fault", f"the archive lacks index files. Run `sabot rebuild {operator}`"
    if reason := frozen_for(store, operator) or reason_to_freeze(store, operator):
        raise stopped(operator, f"{reason}. See docs/recovery.md")
    require_generation(store, operator)
    require_settings(store, operator)
    vitals = operator_vitals(store, operator, settings.witnesses)
    uses_archive = store.archive and has_archive(store)
    if uses_archive and external_checkpoint_age(store, operator) > _MAX_EXTERNAL_AGE_SECONDS:
        yield "fault", "its checkpoints do not reach the archive. Check that the workers can write there"
    if (lag := max(vitals.settlement_lag_seconds, vitals.checkpoint_age_seconds)) > _MAX_LAG_SECONDS:
        yield (
            "fault",
            f"its settlement or signing is {lag:.0f} s behind. Read the workers' logs, or add workers",
        )
    if vitals.beacon_wait_seconds > _MAX_LAG_SECONDS:
        yield (
            "fault",
            "a round waits for its beacon. Read its table's waiting_for, and check SABOT_BEACON_RELAYS",
        )
    if vitals.stuck_transfers:
        yield "fault", f"{vitals.stuck_transfers} wallet transfers are stuck. See GET /v1/wallet/transfers"
    if vitals.witnesses and (identity := read_identity(store)):
        # It raises if the anchored sizes are lost.
        latest_anchor(store, operator)
        origin = Origin(identity.name, operator, read_epoch(store, operator) or 1, ANCHORS)
        for label, each in vitals.witnesses.items():
            yield from _witness(f"the witness {label}", each, f"{origin} {identity.verifier_key}")


def _witness(name: str, vitals: WitnessVitals, log: str) -> _Problems:
    advice = {
        "unknown_origin": f"does not know this operator or its new epoch (404). Tell it of the log `{log}`",
        "unknown_key": f"does not know the signing key (403), as after a rotation. Tell it of the log `{log}`",
        "inconsistent": f"has cosigned another history: {vitals.detail}. See docs/witnesses.md",
        "unreachable": f"cannot be reached: {vitals.detail}. Check its address in SABOT_WITNESSES",
        "bad_answer": f"answers wrongly: {vitals.detail}. Check its address and key in SABOT_WITNESSES",
    }
    is_late = vitals.lag_seconds > _MAX_LAG_SECONDS
    if vitals.trouble:
        yield (
            "warning" if vitals.trouble == "unreachable" and not is_late else "fault",
            f"{name} {advice[vitals.trouble]}",
        )
    elif is_late:
        yield (
            "fault",
            f"{name} is {vitals.lag_seconds:.0f} s behind. Check that the workers have SABOT_WITNESSES too",
        )
    if vitals.has_forgotten:
        yield "warning", f"{name} had lost its state within the last day. Tell whoever runs it"
    # Its time is rounded down, and was taken a little before the store's.
    if not -2 * ROUNDING_MS - SKEW_MS <= vitals.ahead_ms <= SKEW_MS:
        yield (
            "warning",
            f"the clock of {name} is {vitals.ahead_ms / 1000:+.0f} s from the store's. Run NTP on both",
        )
