"""`GET /metrics`, for Prometheus. It shows every operator, so it has a token of its own."""

import hmac
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from flask import Flask, Response, request
from prometheus_client import generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily, Metric

from sabot.api.observing import Observer
from sabot.app.monitoring.deployment_metrics import Survey, Surveyor
from sabot.app.monitoring.program import Program, last_daily_check, matches
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.errors import Code, Refusal
from sabot.store.connection import StoreError
from sabot.store.unlogged.backups import backup_state

_TEXT_FORMAT = "text/plain; version=0.0.4; charset=utf-8"
# How often a scrape reads the program's files.
_PROGRAM_SECONDS = 300
# The name after `sabot_`, the field that it shows, and its help.
_OF_SERVERS = (
    ("store_memory_bytes", "used_bytes", "Memory that counts against maxmemory."),
    ("store_max_memory_bytes", "max_bytes", "maxmemory; 0 is no limit."),
    ("store_replicas", "replicas", "Replicas that are online."),
    ("store_clock_skew_seconds", "clock_skew_seconds", "The server's clock less this host's."),
)
_OF_OPERATORS = (
    ("settlement_lag_seconds", "settlement_lag_seconds", "Since the oldest unpaid round ended."),
    ("checkpoint_age_seconds", "checkpoint_age_seconds", "Age of the oldest event in no checkpoint."),
    ("beacon_wait_seconds", "beacon_wait_seconds", "Since the oldest awaited beacon was due."),
    ("log_ahead_seconds", "log_ahead_seconds", "The log's time less the server's clock."),
    ("wallet_transfers_stuck", "stuck_transfers", "Wins and rollbacks that wait for a person."),
    ("wallet_transfers_failing", "failing_transfers", "Wins and rollbacks that are being sent again."),
    ("events_in_redis", "events_in_redis", "Events that are not archived."),
    ("longest_stream_in_redis", "longest_in_redis", "The most events that one stream has in Redis."),
)


@dataclass
class _Collected:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


def serve_metrics(app: Flask, service: Service, observer: Observer, program: Program) -> None:
    surveyor = Surveyor(service.store, service.settings.witnesses)

    @app.get("/metrics")
    def metrics() -> Response:
        _require_token(service.settings.metrics_token)
        gauges = [
            *_gauges(surveyor.survey(), service.settings),
            *_program_gauges(service, program),
            *_backup_gauges(service),
        ]
        collected = _Collected([*observer.latencies(), *gauges])
        return Response(generate_latest(collected), content_type=_TEXT_FORMAT)


def _require_token(token: str | None) -> None:
    if token is None:
        raise Refusal(Code.ROUTE_NOT_FOUND, "metrics are off; set SABOT_METRICS_TOKEN to turn them on")
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    matches = hmac.compare_digest(given.strip().encode(errors="replace"), token.encode())
    if not (matches and scheme.lower() == "bearer"):
        raise Refusal(Code.UNAUTHORIZED, "must be Bearer and then SABOT_METRICS_TOKEN", "Authorization")


def _gauge(name: str, text: str, labels: str, rows: Iterable[tuple[Iterable[str], float]]) -> Metric:
    gauge = GaugeMetricFamily(f"sabot_{name}", text, labels=labels.split())
    for values, number in rows:
        gauge.add_metric(list(values), number)
    return gauge


def _program_gauges(service: Service, program: Program) -> Iterator[Metric]:
    daily = last_daily_check(service.store)
    checks = {"api": program.check_on_demand(_PROGRAM_SECONDS), "worker": daily}
    yield _gauge(
        "program_matches",
        "Whether the program's files have the expected digest.",
        "process",
        (([process], matches(check)) for process, check in checks.items() if check),
    )
    if daily:
        age = max(time.time() - daily.at / 1000, 0)
        yield _gauge("program_check_age_seconds", "Since a worker last checked its files.", "", [([], age)])


def _backup_gauges(service: Service) -> Iterator[Metric]:
    with suppress(StoreError):
        age, has_failed = backup_state(service.store)
        yield _gauge("backup_age_seconds", "Since the last backup of every operator.", "", [([], age)])
        yield _gauge(
            "backup_failed", "Whether the last backup failed or left one out.", "", [([], has_failed)]
        )


def _gauges(survey: Survey, settings: Settings) -> Iterator[Metric]:
    """Yield every gauge. A value that is unknown is left out, and never reported as zero."""
    servers = {name: each for name, each in survey.servers.items() if each}
    read = {name: each for name, each in survey.operators.items() if each}
    known = {name: each for name, each in read.items() if not each.is_rebuilding}
    yield _gauge(
        "store_up", "Whether the primary answers.", "server", (([s], s in servers) for s in survey.servers)
    )
    for name, field, text in _OF_SERVERS:
        yield _gauge(name, text, "server", (([s], getattr(each, field)) for s, each in servers.items()))
    if survey.clock_steps is not None:
        yield _gauge("clock_steps", "The clock_change incidents on record.", "", [([], survey.clock_steps)])
    if survey.replicas_wanted is not None:
        yield _gauge("store_replicas_wanted", "SABOT_REPLICAS.", "", [([], survey.replicas_wanted)])
    yield _gauge(
        "operator_up", "Whether it can be read.", "operator", (([o], o in read) for o in survey.operators)
    )
    yield _gauge(
        "operator_frozen",
        "Whether the operator is frozen (reason held) or rebuilding.",
        "operator reason",
        (
            ([operator, reason], is_so)
            for operator, each in read.items()
            for reason, is_so in (("held", bool(each.frozen)), ("rebuilding", each.is_rebuilding))
        ),
    )
    for name, field, text in _OF_OPERATORS:
        yield _gauge(name, text, "operator", (([o], getattr(each, field)) for o, each in known.items()))
    yield _gauge(
        "unsettled_money",
        "Stakes that are neither settled nor refunded, in the minor unit.",
        "operator currency",
        (([o, code], amount) for o, each in known.items() for code, amount in each.unsettled.items()),
    )
    yield _gauge(
        "return_drift_deviations",
        "Recent actual return less the exact one, in standard deviations.",
        "operator table currency",
        (([o, *where], drift) for o, each in known.items() for where, drift in each.return_drift.items()),
    )
    if settings.witnesses:
        witnesses = [([o, label], its) for o, each in known.items() for label, its in each.witnesses.items()]
        yield _gauge(
            "witness_lag_seconds",
            "Age of the oldest event or anchor that the witness has not cosigned.",
            "operator witness",
            ((labels, each.lag_seconds) for labels, each in witnesses),
        )
        yield _gauge(
            "witness_trouble",
            "Why the witness's last call failed, or `state_lost` for a day after it has lost its state.",
            "operator witness reason",
            (
                ([*labels, reason], 1)
                for labels, each in witnesses
                for reason in filter(None, (each.trouble, "state_lost" if each.has_forgotten else None))
            ),
        )
    if settings.archive:
        yield _gauge("archive_up", "Whether it can be read.", "", [([], survey.external_ages is not None)])
        yield _gauge("archive_file_events", "SABOT_ARCHIVE_EVENTS.", "", [([], settings.archive_events)])
        yield _gauge(
            "kept_checkpoint_age_seconds",
            "Age of the oldest event in no external checkpoint.",
            "operator",
            (([o], age) for o, age in (survey.external_ages or {}).items() if o in known),
        )
