"""Which of the changes in blind.py no log can show.

Each rule takes the draft after the change. It returns the code in `cannot_prove` under which the change may pass, or
None if it must fail. The rules name each field and event type, and ask the verifiers nothing.
"""

import re
from itertools import pairwise
from math import inf

from sabot.table.state import MAX_OPENING_DELAY_MS
from tests.forger.draft import change_of

# The new value of a field that is removed.
GONE = object()

_TRANSFERS = ("money_deposited", "money_withdrawn")
_REQUESTS = ("adjustment_requested", "correction_requested", "cap_requested")
# Another event has the same `by`.
_PAIRED = ("rules_changed", "limits_changed", "table_reconfigured", "approval_granted")

# By code: the fields that nothing else in a log fixes, as patterns of "type.member.member".
_FREE_FIELDS = {
    "stated_reasons": (
        r"(round_voided|table_(paused|resumed|closed|reconfigured)|play_\w+|protection_changed|time_zone_set)\.reason",
        r"(shoe_ended|key_\w+|currency_added|thresholds_set|\w+_requested|approval_\w+)\.reason",
        r"log_resumed\.cause",
    ),
    "wallet_money": (r"bet_placed\.wallet_balance", r"debit_aborted\.cause"),
    # What staff may set as they like.
    "who_acted": (
        r"wallet_configured\.(url|signature_header|send_losses|public_key|sealed_key)",
        r"currency_added\.(currency|exponent)",
        r"key_revoked\.(key_id|expires_at)",
        r"protection_changed\.(player_id|after\.excluded_until)",
        r"table_opened\.(seats|pause_seconds|name)",
        r"(table_renamed|key_issued|key_named)\.name",
        r"key_named\.key_id",
        r"thresholds_set\.large_\w+",
        r"time_zone_set\.(time_zone|offsets)",
        r"page_configured\.(help_url|reality_check_minutes)",
        r"protection_changed\.after\.(raises|own_exclusion\.(kind|until))",
    ),
    # What only the holder of a secret can check.
    "unseen_history": (
        r"shoe_committed\.(nonce|secret_id)",
        r"master_secret_rotated\.secret_id",
        r"debit_requested\.sealed_token",
    ),
}
# By code: the events that no other event needs.
_FREE_EVENTS = {
    "who_acted": {
        "key_revoked",
        "key_named",
        "approval_refused",
        "currency_added",
        "protection_changed",
        "time_zone_set",
        "page_configured",
        "table_renamed",
        "master_secret_rotated",
        "signing_key_rotated",
    },
    "wallet_money": {"transfer_closed", "debit_aborted"},
}
# The server writes these again if it is asked twice, or is interrupted.
_MAY_REPEAT = {
    "key_revoked",
    "key_named",
    "play_suspended",
    "play_resumed",
    "wallet_configured",
    "time_zone_set",
    "page_configured",
    "table_renamed",
    "signing_key_rotated",
    "master_secret_rotated",
}
# The neighbours at a table that the server could have written the other way round, unless they are of one bet.
_MAY_SWAP = {
    ("bet_placed", "bet_placed"),
    ("bet_settled", "bet_settled"),
    ("client_seed_added", "player_seated"),
    ("player_seated", "shoe_shuffled"),
    ("round_settled", "round_opened"),
    ("round_settled", "table_paused"),
    ("round_settled", "table_closed"),
    ("round_settled", "rules_changed"),
    ("round_settled", "limits_changed"),
    ("round_settled", "shoe_ended"),
    ("round_settled", "shoe_shuffled"),
    ("bet_placed", "limits_changed"),
    ("limits_changed", "bet_placed"),
    ("bet_placed", "shoe_ended"),
    ("shoe_ended", "betting_closed"),
    ("shoe_committed", "limits_changed"),
    ("limits_changed", "client_seed_added"),
    ("shoe_retired", "bet_settled"),
    ("shoe_retired", "shoe_retired"),
}


def for_field(draft, event, field, old, new):
    kind, data = event["type"], event["data"]
    if field == f"{kind}.by":
        return "who_acted" if _may_act(draft, event) else None
    # Only the sender knows the idempotency key. With a remote wallet, the debit holds its hash too.
    if field == f"{kind}.request" and new is not GONE and (not draft.is_remote or "by" in data):
        return "who_acted" if new[32:] == old[32:] else None
    # The house need not have had a checkpoint, and the auditor need not have the key that signed it.
    if field == "log_resumed.checkpoint":
        return "unseen_history" if new is GONE or new.startswith(old.partition("\n\n")[0]) else None
    # A rotation of the first release has no endorsement.
    if field == "signing_key_rotated.endorsement":
        return "unseen_history" if new is GONE else None
    # A deadline is worked out a moment before its round opens.
    if field == "round_opened.closes_at" and new is not GONE:
        return "true_time" if abs(new - old) <= MAX_OPENING_DELAY_MS else None
    # Lost secrets give a new signing key with no event, so any key that the log has not seen is possible.
    if kind == "signing_key_rotated":
        named = [each["data"].get(name) for _, each in draft.all(kind) for name in ("before", "after")]
        return "unseen_history" if new is not GONE and named.count(new) == 1 else None
    if field == "key_issued.key_hash":
        return "who_acted" if new is not GONE and new[:16] == old[:16] else None
    if field == "key_issued.role":
        return None if draft.all(by=data["key_id"]) else "who_acted"
    # A player may have asked for any limit that is above all of their stakes.
    if field.startswith("protection_changed.after.limits."):
        stakes = [
            sum(e["data"]["wagers"].values()) for _, e in draft.all("bet_placed", player_id=data["player_id"])
        ]
        return "who_acted" if new is GONE or new >= sum(stakes) else None
    # A player may have lowered their own limit as far as they have used it, but never raised it at once.
    if field.startswith("protection_changed.after.own_limits.") and isinstance(new, int):
        of = "money_deposited" if ".deposit." in field else "bet_placed"
        used = sum(abs(change_of(e)) for _, e in draft.all(of, player_id=data["player_id"]))
        return "who_acted" if used <= new < old else None
    # Nothing follows from a request that is not granted.
    if kind in _REQUESTS and not draft.all("approval_granted", approval=data.get("approval")):
        return "who_acted" if field != f"{kind}.approval" or not draft.all(approval=old) else None
    # One admin may set a first cap, or lower one. The adjustments that follow must still fit.
    if field in ("thresholds_set.adjustment_cap", "thresholds_set.currency") and "approval" not in data:
        return "who_acted" if _no_cap_rises(draft) else None
    # A player may take any free seat. Another event with either number would fix the choice.
    if field == "player_seated.seat" and new is not GONE:
        is_free = not draft.all(seat=old) and len(draft.all(seat=new)) == 1
        seats = max(each["data"].get("seats", 0) for _, each in draft.all("table_opened"))
        return "who_acted" if is_free and 0 < new <= seats else None
    # No log shows whether the store restarted.
    if field == "shoe_retired.reason":
        return "stated_reasons" if new == "restart" else None
    # An aborted debit has no bet, so it could have been for any round that was opened.
    if field in ("debit_requested.round", "debit_requested.table") and draft.all(
        "debit_aborted", bet=data["bet"]
    ):
        tables = [name for name, _ in draft.all("round_opened", round=data.get("round"))]
        return "wallet_money" if f"table/{data.get('table')}" in tables else None
    # No card has yet tested the commitment of a waiting shoe.
    if field == "shoe_committed.commitment":
        stream = next(name for name, each in draft.all(kind) if each is event)
        is_used = any(
            name == stream for name, _ in draft.all("round_opened", "shoe_retired", shoe=data["shoe"])
        )
        return None if is_used or len(draft.all(kind, commitment=new)) > 1 else "unseen_history"
    return next(
        (code for code, fields in _FREE_FIELDS.items() if re.fullmatch("|".join(fields), field)), None
    )


def _no_cap_rises(draft):
    caps = {}
    for _, event in draft.all("thresholds_set"):
        currency, cap = event["data"].get("currency"), event["data"].get("adjustment_cap", inf)
        if cap > caps.get(currency, inf) and "approval" not in event["data"]:
            return False
        caps[currency] = cap
    return True


def _may_act(draft, event):
    kind, by = event["type"], event["data"].get("by")
    if by == "command-line":
        return kind in ("key_issued", "key_revoked", "table_paused")
    if kind.endswith(("_rotated", "_created")) or kind in _PAIRED:
        return False
    roles = ("admin", "integrator") if kind in (*_TRANSFERS, "protection_changed") else ("admin",)
    return any(
        key["data"]["role"] in roles and key["at"] <= event["at"]
        for _, key in draft.all("key_issued", key_id=by)
    )


def for_drop(draft, spot, place):
    kind, data, events = spot.event["type"], spot.event["data"], draft.streams[spot.stream]
    if kind in (*_TRANSFERS, "balance_adjusted", "adjustment_reversed") and "approval" not in data:
        return "bank_money"
    if kind in ("adjustment_owed", "reversal_owed", "adjustment_carried_out"):
        return None if "approval" in data else "wallet_money"
    if kind in (*_REQUESTS, "thresholds_set"):
        return None if "approval" in data and draft.all(approval=data["approval"]) else "who_acted"
    if kind == "key_issued":
        return None if draft.all(by=data["key_id"]) or draft.all(key_id=data["key_id"]) else "who_acted"
    # The log then ends a moment sooner.
    if place == len(events) and kind != "log_resumed" and "transaction" not in data:
        return "unseen_history"
    later = {each["type"] for each in events[place:]}
    # The house has a day to report its last round settled, and to reveal the seed of a shoe that is over.
    if kind == "round_settled" and later.isdisjoint(("bet_settled", "round_settled")):
        return "unseen_history"
    if kind == "shoe_retired" and data["reason"] in ("finished", "table_closed", "ended_early"):
        return None if "shoe_shuffled" in later else "unseen_history"
    if kind == "table_resumed":
        return None if "round_opened" in later else "who_acted"
    return next((code for code, kinds in _FREE_EVENTS.items() if kind in kinds), None)


def for_repeat(spot):
    kind, data = spot.event["type"], spot.event["data"]
    return (
        "who_acted" if kind in _MAY_REPEAT or (kind == "thresholds_set" and "approval" not in data) else None
    )


def for_copy(spot, other):
    # These name nothing of their own table.
    is_portable = spot.event["type"] in ("table_paused", "table_closed", "client_seed_added")
    return "who_acted" if is_portable and other.startswith("table/") else None


def for_swap(stream, first, second):
    kinds, one, other = (first["type"], second["type"]), first["data"], second["data"]
    if "operator_created" in kinds or kinds == ("play_suspended", "play_resumed"):
        return None
    # A request is held to the exclusion only when it is carried out.
    if kinds == ("protection_changed", "correction_requested"):
        return "true_time"
    if stream == "house":
        names = ("key_id", "player_id", "table", "approval")
        is_free = not any(name in one and one[name] == other.get(name) for name in names)
    elif stream == "cashier":
        # A bet's new adjustment need not wait until staff have carried out an older one.
        is_new = kinds == ("adjustment_carried_out", "adjustment_owed")
        is_free = is_new or "bet" not in one or one["bet"] != other.get("bet")
    else:
        is_free = kinds in _MAY_SWAP or ("log_resumed" in kinds and "table_opened" not in kinds)
    return "true_time" if is_free else None


def for_time(draft, spot):
    return "true_time" if _times_agree(draft, spot) else None


def _times_agree(draft, spot):
    """The stream and each account are still in order, and nothing is staked after a deadline."""
    events, data = draft.streams[spot.stream], spot.event["data"]
    entries = [e for _, e in draft.all(player_id=data.get("player_id")) if "ledger" in e]
    entries.sort(key=lambda each: each["ledger"]["entry"])
    if any(one["at"] > other["at"] for run in (events, entries) for one, other in pairwise(run)):
        return False
    deadlines = {e["data"]["round"]: e["data"]["closes_at"] for e in events if "closes_at" in e["data"]}
    return all(
        e["at"] < deadlines[e["data"]["round"]] for e in events if deadlines and e["type"] == "bet_placed"
    )
