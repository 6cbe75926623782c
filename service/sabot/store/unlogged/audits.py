"""Audits that were requested over HTTP: the request, progress and result of each."""

from typing import Any, Literal

import msgspec

from sabot.errors import Code, Refusal
from sabot.house.idempotency import Idempotency
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append, Spliced

KEPT_SECONDS = 30 * 86_400
MAX_KEPT = 200
MAX_UNFINISHED = 5
# An audit that reports no progress for this long is started again.
LEASE_MS = 15_000


class AuditRequest(msgspec.Struct):
    table: str | None = None
    player_id: str | None = None
    start: int | None = None
    end: int | None = None
    # Empty asks for the operator's, which is filled in before the request is stored.
    time_zone: str = ""


class StoredAudit(msgspec.Struct):
    audit: str
    request: AuditRequest
    requested_at: int
    status: Literal["queued", "running", "done", "failed"]
    attempts: int
    events_checked: int
    events_total: int | None
    # The signed note, once it is done.
    report: str | None


class Audits:
    def __init__(self, store: Store, operator: str) -> None:
        self._store = store
        self._operator = operator
        self._keys = Keys(operator)

    @property
    def _redis(self) -> Any:
        return self._store.of(self._operator)

    def add(self, audit_id: str, request: AuditRequest, idempotency: Idempotency | None) -> None:
        """Raises `Repeat` for a request that was made before."""
        append, key = Append(self._store, self._operator, None, idempotency), self._keys.audit(audit_id)
        too_many = Refusal(Code.TOO_MANY_AUDITS, f"{MAX_UNFINISHED} audits are already waiting or running")
        append.expect_fewer(self._keys.audit_marks, MAX_UNFINISHED, too_many)
        append.write("HSET", key, "request", msgspec.json.encode(request).decode(), "at", Spliced("", "at"))
        append.write("PEXPIREAT", key, Spliced("", "at", KEPT_SECONDS * 1000))
        append.write("ZADD", self._keys.audits, Spliced("", "at"), audit_id)
        append.write("ZADD", self._keys.audit_marks, "0", audit_id)
        append.remember(86_400)
        append.commit()
        for old in self._redis.zrange(self._keys.audits, 0, -MAX_KEPT - 1):
            self._redis.delete(self._keys.audit(old.decode()))
            self._redis.zrem(self._keys.audits, old)

    def read(self, audit_id: str) -> StoredAudit | None:
        names = ("request", "at", "status", "attempts", "checked", "total", "report")
        request, at, status, attempts, checked, total, report = self._redis.hmget(
            self._keys.audit(audit_id), names
        )
        if request is None:
            return None
        return StoredAudit(
            audit=audit_id,
            request=msgspec.json.decode(request, type=AuditRequest),
            requested_at=int(at),
            status=status.decode() if status else "queued",
            attempts=int(attempts or 0),
            events_checked=int(checked or 0),
            events_total=int(total) if total else None,
            report=report.decode() if report else None,
        )

    def read_figures(self, audit_id: str) -> bytes | None:
        return self._redis.hget(self._keys.audit(audit_id), "figures") or None

    def ids(self) -> list[str]:
        return [each.decode() for each in self._redis.zrange(self._keys.audits, 0, -1)]

    def begin(self, audit_id: str) -> None:
        self._redis.hincrby(self._keys.audit(audit_id), "attempts")

    def show_progress(self, audit_id: str, checked: int, total: int) -> None:
        """Save an audit's progress and renew its lease."""
        lease = {audit_id: self._store.now_ms(self._operator) + LEASE_MS}
        if self._redis.zadd(self._keys.audit_marks, lease, xx=True, ch=True) or not checked:
            progress = {"status": "running", "checked": checked, "total": total}
            self._redis.hset(self._keys.audit(audit_id), mapping=progress)

    def finish(self, audit_id: str, **fields: str | bytes | int) -> None:
        pipeline = self._redis.pipeline()
        if fields:
            pipeline.hset(self._keys.audit(audit_id), mapping=fields)
        pipeline.zrem(self._keys.audit_marks, audit_id).execute()
