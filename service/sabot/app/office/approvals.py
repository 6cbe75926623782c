"""What takes two admins. One requests it, and it happens in the append in which another grants it."""

import secrets
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from sabot.app.bets import complaints
from sabot.app.bets.lookup import read_bet
from sabot.app.office.thresholds import set_thresholds
from sabot.app.operators.authentication import key_is_current
from sabot.app.operators.protection import change_protection
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.house import approvals as a
from sabot.house.events import KeyIssued, ProtectionChanged
from sabot.house.granting import must_be_older, subject_of
from sabot.house.idempotency import Idempotency
from sabot.log.lines import Record, decode_line, event_of
from sabot.log.streams import HOUSE
from sabot.store.derived.approvals import guard_waiting, read_approval, waiting_seqs
from sabot.store.derived.house import add_to_house, read_protections
from sabot.store.derived.tables import IDEMPOTENCY_SECONDS
from sabot.store.log.append import Append, Repeat
from sabot.store.log.idempotency import recall
from sabot.store.log.streams import Stream

MAX_WAITING = 1000


class _Decided(Exception):
    """Another admin was quicker."""


def _heading(caller: Caller, reason: str) -> tuple[str, str, str]:
    return secrets.token_hex(16), caller.key_id, reason


def _earlier(service: Service, caller: Caller, idempotency: Idempotency | None) -> Record | None:
    seq = recall(service.store, caller.operator, idempotency)
    return Stream(service.store, caller.operator, HOUSE).record(seq) if seq else None


def _ask(service: Service, caller: Caller, request: a.Request, idempotency: Idempotency | None) -> Record:
    if earlier := _earlier(service, caller, idempotency):
        return earlier
    if len(waiting_seqs(service.store, caller.operator)) >= MAX_WAITING:
        raise Refusal(Code.TOO_MANY, f"{MAX_WAITING} requests are waiting for approval")
    append = add_to_house(service.append_for(caller, idempotency), [request])
    append.remember(IDEMPOTENCY_SECONDS)
    try:
        return decode_line(append.commit()[0])
    except Repeat as repeat:
        return Stream(service.store, caller.operator, HOUSE).record(repeat.seq)


def request_adjustment(
    service: Service, caller: Caller, bet: str, amount: int, reason: str, idempotency: Idempotency | None
) -> Record:
    placed = read_bet(service, caller, bet).placed
    request = a.AdjustmentRequested(
        *_heading(caller, reason), placed.bet, placed.player_id, placed.currency, amount
    )
    return _ask(service, caller, request, idempotency)


def request_correction(
    service: Service,
    caller: Caller,
    player_id: str,
    until: int | None,
    reason: str,
    idempotency: Idempotency | None,
) -> Record:
    """Only the operator's exclusion can be corrected. The player's own is kept apart from it, and stays."""
    if earlier := _earlier(service, caller, idempotency):
        return earlier
    held = read_protections(service.store, caller.operator, [player_id])[player_id]
    if not held.excluded_until:
        detail = "the operator has not excluded this player, and a player's own exclusion is never corrected"
        raise (
            Refusal(Code.EXCLUSION_STANDS, detail, "player_id")
            if held.own_exclusion
            else invalid("player_id", "is not excluded")
        )
    if until is not None and not service.store.now_ms(caller.operator) < until < held.excluded_until:
        raise invalid(
            "until", "must be in the future and before the exclusion's end; null lifts the exclusion"
        )
    request = a.CorrectionRequested(*_heading(caller, reason), player_id, held.excluded_until, until)
    return _ask(service, caller, request, idempotency)


def request_cap(
    service: Service,
    caller: Caller,
    currency: str,
    adjustment_cap: int | None,
    reason: str,
    idempotency: Idempotency | None,
) -> Record:
    return _ask(
        service, caller, a.CapRequested(*_heading(caller, reason), currency, adjustment_cap), idempotency
    )


def decide(service: Service, caller: Caller, decision: a.Decision) -> Record:
    """Grant or refuse a request, and return the decision as logged. The same decision again changes nothing."""
    if isinstance((found := _find(service, caller, decision.approval)).event, a.Request):
        with suppress(_Decided):
            _carry_out(service, caller, found, decision)
        found = _find(service, caller, decision.approval)
    if type(found.event) is not type(decision):
        raise Refusal(Code.APPROVAL_CLOSED, f"the request has an {found.event.type} already", "approval")
    return found


def _find(service: Service, caller: Caller, approval: str) -> Record:
    if found := read_approval(service.store, caller.operator, approval):
        return found
    raise Refusal(Code.APPROVAL_NOT_FOUND, f"there is no request {approval}", "approval")


def _carry_out(service: Service, caller: Caller, asked: Record, decision: a.Decision) -> None:
    request = event_of(asked, a.Request)

    def log(append: Append) -> str:
        guard_waiting(append, request.approval, asked.seq, _Decided())
        if isinstance(decision, a.ApprovalGranted):
            _require_grantable(service, caller, asked)
        add_to_house(append, [decision])
        return request.approval

    if isinstance(decision, a.ApprovalRefused):
        log(append := service.append_for(caller, None))
        append.commit()
    elif isinstance(request, a.AdjustmentRequested):
        key = f"\napproval {request.approval}"
        complaints.adjust(service, caller, request.bet, request.amount, request.reason, key, log)
    elif isinstance(request, a.CorrectionRequested):
        corrected = partial(replace, excluded_until=request.until)
        change_protection(
            service, caller, request.player_id, lambda it, _: corrected(it), request.reason, None, log
        )
    elif isinstance(request, a.CapRequested):
        changes = {"adjustment_cap": request.adjustment_cap}
        set_thresholds(service, caller, request.currency, changes, request.reason, None, log)


def _require_grantable(service: Service, caller: Caller, asked: Record) -> None:
    request, house = event_of(asked, a.Request), Stream(service.store, caller.operator, HOUSE)
    since = {
        subject_of(each.event)
        for each in house.search([KeyIssued, ProtectionChanged], asked.seq, house.size())
    }
    key, *exclusion = must_be_older(request, caller.key_id)
    if request.by == caller.key_id or key in since:
        detail = "another admin must grant this, with a key that is older than the request"
        raise Refusal(Code.SECOND_ADMIN_NEEDED, detail, "Authorization")
    # A decision that came first has changed the exclusion too, and the caller must hear of that decision.
    if _find(service, caller, request.approval).seq != asked.seq:
        raise _Decided
    if since.intersection(exclusion):
        raise Refusal(
            Code.APPROVAL_CLOSED, "the exclusion has changed since the request; refuse it", "approval"
        )
    if not key_is_current(service.store, caller.operator, request.by):
        raise Refusal(Code.APPROVAL_CLOSED, "the key that made the request has ended; refuse it", "approval")
