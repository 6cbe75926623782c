"""Gives each request an id, times it and logs it."""

import logging
import os
import random
import re
import time

from flask import Flask, Response, g, request
from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.metrics_core import Metric
from prometheus_client.multiprocess import MultiProcessCollector

from sabot.app.diagnostics import request_id

ID_HEADER = "X-Request-Id"

# Accepts a UUID or a trace id, but none of Sabot's keys or tokens, so that no secret is logged by mistake.
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9.:=-]{0,63}")
_METHODS = frozenset({"GET", "HEAD", "POST", "OPTIONS"})
_BUCKETS = (0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)

log = logging.getLogger("sabot.request")


class Observer:
    def __init__(self, app: Flask, timed: bool) -> None:
        """Create this before registering any other hook, so that it sees each reply in its final form."""
        self._timed = timed
        self._seconds = Histogram(
            "sabot_request_duration_seconds",
            "Time until a reply begins, by route template.",
            ["method", "route", "status"],
            buckets=_BUCKETS,
            registry=CollectorRegistry(),
        )
        app.before_request(self._begin)
        app.after_request(self._end)
        app.teardown_request(self._forget)

    def latencies(self) -> list[Metric]:
        """Return the latency metrics. They cover all API processes if those share a metrics folder."""
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            return list(MultiProcessCollector(None).collect())  # type: ignore[no-untyped-call]
        return list(self._seconds.collect())

    def count_refusal(self, method: str, why: str, status: int) -> None:
        """Count a request that was refused before it reached Flask."""
        if self._timed:
            self._seconds.labels(method if method in _METHODS else "other", why, status).observe(0)

    def _begin(self) -> None:
        g.began, given = time.perf_counter(), request.environ.get("HTTP_X_REQUEST_ID", "")
        request_id.set(given if _ID.fullmatch(given) else f"{random.getrandbits(128):032x}")

    def _end(self, response: Response) -> Response:
        response.headers.add(ID_HEADER, request_id.get() or "")
        if not (self._timed or log.isEnabledFor(logging.INFO)):
            return response
        seconds, status = time.perf_counter() - g.began, response.status_code
        # Record no text that the caller chose. It could be a secret, and a label must have few values.
        method = request.method if request.method in _METHODS else "other"
        route = request.url_rule.rule.replace("<", "{").replace(">", "}") if request.url_rule else "unmatched"
        if self._timed:
            self._seconds.labels(method, route, status).observe(seconds)
        if log.isEnabledFor(logging.INFO):
            fields = {"method": method, "route": route, "status": status}
            fields["duration_ms"] = round(seconds * 1000, 2)
            fields["operator"] = g.caller.operator if "caller" in g else None
            log.info("request", extra={"fields": fields})
        return response

    def _forget(self, _: BaseException | None) -> None:
        request_id.set(None)
