"""Cancels a bet while betting is open."""

from sabot.app.bets.lookup import BetView, read_bet
from sabot.app.contention import attempts
from sabot.app.service import Caller, Service
from sabot.app.tables.beacons import require_beacon_unknown
from sabot.app.tables.commands import load_for_betting, too_busy
from sabot.errors import Code, Refusal
from sabot.house.idempotency import Idempotency
from sabot.store.derived.placements import append_cancellation
from sabot.store.log.append import Conflict, Repeat
from sabot.store.log.idempotency import recall


def cancel_bet(service: Service, caller: Caller, bet_id: str, idempotency: Idempotency | None) -> BetView:
    """Cancel the bet and return it. A bet that is already cancelled is returned unchanged."""
    store, operator = service.store, caller.operator
    recall(store, operator, idempotency)
    for _ in attempts():
        view = read_bet(service, caller, bet_id)
        if caller.session and view.placed.currency != caller.session.currency:
            raise Refusal(Code.CURRENCY_NOT_ACCEPTED, f"the session is in {caller.session.currency}", "bet")
        if view.status == "cancelled":
            return view
        try:
            seen = load_for_betting(service, operator, view.table_id)
            require_beacon_unknown(seen)
            append_cancellation(store, seen, view.record, idempotency)
        except (Conflict, Repeat):
            continue
        except Refusal:
            # A duplicate request may have cancelled the bet just before betting closed.
            if read_bet(service, caller, bet_id).status != "cancelled":
                raise
    raise too_busy(view.table_id)
