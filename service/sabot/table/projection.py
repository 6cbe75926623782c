"""A round as its readers see it, projected from its events."""

from typing import Literal

from msgspec.structs import replace

from sabot.event import Event, Value
from sabot.game.coup import Coup, Winner
from sabot.table import events as e


class Totals(Value, frozen=True):
    bets: int = 0
    staked: int = 0
    paid: int = 0


class RoundRecord(Value, frozen=True):
    opened: e.RoundOpened
    opened_at: int
    status: Literal["open", "closed", "resolved", "settled", "voided"] = "open"
    coup: Coup = Coup()
    winner: Winner | None = None
    void_reason: str | None = None
    abandoned: bool = False
    closed_at: int | None = None
    ended_at: int | None = None
    # By currency. Present once every bet has been paid or refunded.
    totals: dict[str, Totals] | None = None
    beacon_signature: str | None = None
    # Only if staff chose one.
    public_reason: e.PublicReason | None = None


def project(record: RoundRecord, event: Event, at: int) -> RoundRecord:
    """Apply one of the events between a round's opening and its end."""
    if getattr(event, "round", None) != record.opened.round:
        return record
    match event:
        case e.BettingClosed():
            return replace(record, status="closed", closed_at=at)
        case e.BeaconReceived():
            return replace(record, beacon_signature=event.signature)
        case e.CardDrawn(to="player" | "banker" as side):
            return replace(record, coup=record.coup.with_card(side, event.card))
        case e.RoundResolved():
            return replace(record, status="resolved", winner=event.winner, ended_at=at)
        case e.RoundVoided() | e.RoundAbandoned():
            abandoned = isinstance(event, e.RoundAbandoned)
            return replace(
                record,
                status="voided",
                void_reason=event.reason,
                public_reason=event.public_reason,
                abandoned=abandoned,
                ended_at=at,
            )
    return record


def add_to_totals(totals: dict[str, Totals], bet: e.BetPlaced, payout: int) -> dict[str, Totals]:
    before = totals.get(bet.currency, Totals())
    return totals | {bet.currency: Totals(before.bets + 1, before.staked + bet.stake, before.paid + payout)}


def settled(record: RoundRecord, totals: dict[str, Totals]) -> RoundRecord:
    return replace(record, status="voided" if record.status == "voided" else "settled", totals=totals)
