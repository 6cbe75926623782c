"""Seats, and the shoe that passes round them. Who holds it has no effect on the cards."""

from collections.abc import Collection
from functools import reduce

from msgspec.structs import replace

from sabot.errors import Code, Refusal, invalid
from sabot.event import Event, Value
from sabot.table import events as e


class Seating(Value, frozen=True):
    seats: int
    players: dict[int, str] = {}
    holder: int | None = None

    def seat_of(self, player_id: str) -> int | None:
        return next((seat for seat, seated in self.players.items() if seated == player_id), None)


def evolve_seating(seating: Seating, event: e.SeatEvent) -> Seating:
    if isinstance(event, e.PlayerSeated):
        return replace(seating, players=seating.players | {event.seat: event.player_id})
    if isinstance(event, e.PlayerLeft):
        players = {seat: seated for seat, seated in seating.players.items() if seat != event.seat}
        return replace(seating, players=players, holder=seating.holder if seating.holder in players else None)
    return replace(seating, holder=event.seat)


def not_seated(player_id: str) -> Refusal:
    return Refusal(Code.NOT_SEATED, f"{player_id} has no seat at this table", "player_id")


def sit(seating: Seating, player_id: str, seat: int | None) -> list[Event]:
    """Seat a player in the given seat, or in the lowest free one. The first player to sit gets the shoe."""
    if seat is not None and seat > seating.seats:
        raise invalid("seat", f"this table has {seating.seats} seats")
    if own := seating.seat_of(player_id):
        if seat in (None, own):
            return []
        raise Refusal(Code.ALREADY_SEATED, f"{player_id} is in seat {own}", "player_id")
    free = [number for number in range(1, seating.seats + 1) if number not in seating.players]
    if not free:
        raise Refusal(Code.TABLE_FULL, f"all {seating.seats} seats are taken", "player_id")
    if seat in seating.players:
        raise Refusal(Code.SEAT_TAKEN, f"seat {seat} is taken", "seat")
    seated = e.PlayerSeated(seat or free[0], player_id)
    return [seated] if seating.holder else [seated, e.ShoePassed(seated.seat, player_id, "first_seated")]


def leave(seating: Seating, player_id: str) -> list[Event]:
    """Free a player's seat. Bets that the player has placed stay in play."""
    seat = seating.seat_of(player_id)
    if seat is None:
        return []
    hands_on = seat == seating.holder and len(seating.players) > 1
    return [e.PlayerLeft(seat, player_id), *(shoe_moves_on(seating, "holder_left") if hands_on else [])]


def unseat(seating: Seating, player_ids: Collection[str]) -> list[Event]:
    """Free several seats. The holder leaves last, so that the shoe passes to none of these players."""
    events: list[Event] = []
    for player_id in sorted(player_ids, key=lambda each: seating.seat_of(each) == seating.holder):
        events += (left := leave(seating, player_id))
        seating = reduce(evolve_seating, (each for each in left if isinstance(each, e.SeatEvent)), seating)
    return events


def require_holder(seating: Seating, player_id: str) -> int:
    """Refuse a player who does not hold the shoe. Returns the holder's seat."""
    if seating.holder is None or seating.players[seating.holder] != player_id:
        raise Refusal(Code.NOT_SHOE_HOLDER, f"{player_id} does not hold the shoe", "player_id")
    return seating.holder


def pass_shoe(seating: Seating, player_id: str) -> list[Event]:
    require_holder(seating, player_id)
    return shoe_moves_on(seating, "passed")


def shoe_moves_on(seating: Seating | None, reason: e.PassReason) -> list[Event]:
    """Pass the shoe to the next occupied seat. After the last seat comes the first."""
    if seating is None or (holder := seating.holder) is None:
        return []
    seat = min(seating.players, key=lambda each: (each <= holder, each))
    return [e.ShoePassed(seat, seating.players[seat], reason)]
