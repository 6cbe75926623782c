"""Requests and runs audits on the server. Such an audit is the house's own check, not an independent one."""

import secrets
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from sabot import canonical
from sabot.app.history.exports import take_manifest
from sabot.app.history.periods import slices_of, take_period
from sabot.app.history.store_audit import StoreAudit
from sabot.app.operators.authentication import keyless_caller
from sabot.app.operators.house import list_currencies
from sabot.app.service import Caller, Service
from sabot.audit.explain.search import Period
from sabot.audit.verdict import verdict
from sabot.errors import Code, Refusal
from sabot.house.currencies import EXPONENTS
from sabot.house.idempotency import Idempotency
from sabot.lab.facts import Facts
from sabot.lab.report import PeriodReport
from sabot.lab.reporter import Reporter
from sabot.lab.scope import Scope
from sabot.log.lines import decode_line
from sabot.log.manifest import SignedManifest
from sabot.log.notes import Note
from sabot.log.streams import HOUSE, table_of
from sabot.log.times import parse_zone
from sabot.store.derived.tables import load_table
from sabot.store.derived.usage import read_days
from sabot.store.log.append import Repeat
from sabot.store.log.streams import Stream
from sabot.store.unlogged.audits import AuditRequest, Audits, StoredAudit

REPORT = "sabot/audit/v1"
MAX_ATTEMPTS = 3


def request_audit(
    service: Service, caller: Caller, request: AuditRequest, idempotency: Idempotency | None
) -> StoredAudit:
    request.time_zone = request.time_zone or read_days(service.store, caller.operator).time_zone
    if request.table:
        load_table(service.store, caller.operator, request.table)
    audit_id = canonical.digest(idempotency)[:32] if idempotency else secrets.token_hex(16)
    with suppress(Repeat):
        Audits(service.store, caller.operator).add(audit_id, request, idempotency)
    return read_audit(service, caller, audit_id)


def read_audit(service: Service, caller: Caller, audit_id: str) -> StoredAudit:
    if found := Audits(service.store, caller.operator).read(audit_id):
        return found
    raise Refusal(Code.AUDIT_NOT_FOUND, f"there is no audit {audit_id}", "audit")


def list_audits(service: Service, caller: Caller) -> list[StoredAudit]:
    audits = Audits(service.store, caller.operator)
    return list(filter(None, map(audits.read, audits.ids())))


def result_of(stored: StoredAudit) -> Any:
    """The verdict inside the signed report."""
    return msgspec.json.decode(stored.report.split("\n")[4]) if stored.report else None


def read_figures(service: Service, caller: Caller, audit_id: str) -> PeriodReport:
    stored = read_audit(service, caller, audit_id)
    if figures := Audits(service.store, caller.operator).read_figures(audit_id):
        # An earlier version did not compress it, and stored none of the members below.
        report = msgspec.json.decode(
            figures if figures.startswith(b"{") else zlib.decompress(figures), type=PeriodReport
        )
        report.table, report.operator = stored.request.table, caller.operator
        report.made_at = report.made_at or stored.requested_at
        report.exponents = report.exponents or {
            code: exponent
            for code, exponent in list_currencies(service, caller).items()
            if code not in EXPONENTS
        }
        return report
    raise Refusal(Code.AUDIT_NOT_DONE, f"audit {audit_id} is {stored.status}", "audit")


def run_audit(service: Service, operator: str, audit_id: str) -> None:
    audits = Audits(service.store, operator)
    stored = audits.read(audit_id)
    if stored is None or stored.report:
        audits.finish(audit_id)
    elif stored.attempts >= MAX_ATTEMPTS:
        audits.finish(audit_id, status="failed")
    else:
        audits.begin(audit_id)
        caller = keyless_caller(service.store, operator)
        audits.finish(audit_id, status="done", **_replay(service, caller, stored, audits))


def _learn_house(
    service: Service, caller: Caller, facts: Facts, before_each_page: Callable[[], None]
) -> None:
    """An audit of a period or a table does not read all of the house stream, but its report needs the settings."""
    house, origin = (
        Stream(service.store, caller.operator, HOUSE),
        service.origin(caller.operator, caller.epoch, HOUSE),
    )
    for page in house.pages(0, house.size()):
        before_each_page()
        for line in page:
            facts.on_record(str(origin), decode_line(line))


def _replay(
    service: Service, caller: Caller, stored: StoredAudit, audits: Audits
) -> dict[str, str | bytes | int]:
    request = stored.request
    period = Period(request.start or 0, Period().end if request.end is None else request.end)
    manifest = take_manifest(service, caller) if period == Period() else take_period(service, caller, *period)
    scope = Scope(period, parse_zone(request.time_zone), request.player_id, table=request.table)
    reporter = Reporter(scope, facts := Facts(request.player_id))
    signed = None if scope.table else SignedManifest(Note.parse(service.signer.sign(manifest.text)), manifest)
    check = StoreAudit(service.store, caller.operator, [service.signer.verifier_key], [reporter])

    def show_progress() -> None:
        audits.show_progress(stored.audit, check.audit.report.checked["events"], total)

    def is_wanted(stream: str) -> bool:
        return scope.has_table(table_of(stream))

    total = 0
    if manifest.start or scope.table:
        _learn_house(service, caller, facts, show_progress)
    if manifest.start:
        slices = []
        for each in slices_of(service, caller, manifest, is_wanted):
            slices.append(each)
            total += each.header.last_seq - each.header.first_seq + 1
            show_progress()
        audit = check.run_period(slices, signed, show_progress)
    else:
        streams = {of.stream: each for of, each in manifest.streams.items() if is_wanted(of.stream)}
        total = sum(each.size for each in streams.values())
        notes = {name: service.signer.sign(each.text) for name, each in streams.items()}
        audit = check.run(notes, signed, service.settings.bet_key_seconds * 1000, show_progress)
    figures = reporter.finish(audit.report, made_at=service.store.now_ms(caller.operator))
    result = canonical.encode(verdict(audit)).decode()
    lines = (REPORT, manifest.origin.prefix, stored.audit, manifest.at, result)
    return {
        "report": service.signer.sign("".join(f"{line}\n" for line in lines)),
        # It has a row for each player, and stays in Redis for a month.
        "figures": zlib.compress(msgspec.json.encode(figures)),
        "checked": audit.report.checked["events"],
        "total": total,
    }
