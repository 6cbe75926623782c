"""The commands of play. Each function returns the events of one append, or raises a `Refusal`."""

from collections.abc import Callable

from sabot import canonical
from sabot.errors import Code, Refusal
from sabot.event import Event
from sabot.game.shoe import burn_count, hash_client_seed, mix_salt
from sabot.table import events as e
from sabot.table.administration import require_not_closed
from sabot.table.dealer import Dealer
from sabot.table.public import public_limits
from sabot.table.seats import Seating, require_holder
from sabot.table.solo import require_playable
from sabot.table.state import LiveShoe, Table, hash_beacons

MAX_CLIENT_SEEDS = 1000


def add_client_seed(table: Table, seed: str, commitment: str | None) -> list[Event]:
    require_not_closed(table)
    require_playable(table)
    shoe = table.waiting.committed
    if commitment not in (None, shoe.commitment):
        raise Refusal(Code.COMMITMENT_OUTDATED, f"the next shoe's is {shoe.commitment}", "commitment")
    if table.waiting.client_seeds >= MAX_CLIENT_SEEDS:
        raise Refusal(
            Code.TOO_MANY_CLIENT_SEEDS,
            f"shoe {shoe.shoe} already has {MAX_CLIENT_SEEDS} client seeds",
            "seed",
        )
    return [e.ClientSeedAdded(shoe.shoe, hash_client_seed(seed).hex())]


def shuffle_if_needed(table: Table, dealer: Dealer, seed_hashes: Callable[[], list[str]]) -> list[Event]:
    """Shuffle the waiting shoe if no shoe is live. This fixes the salt, and must be a separate append.

    If the burn were in the same append, a concurrent client seed could make Redis refuse it. The new salt could
    give a shorter burn, and links already sent to Redis as burn cards would then belong to the first coup.
    """
    require_active(table)
    require_playable(table)
    if table.live_shoe:
        return []
    if table.player_id and not table.waiting.client_seeds:
        raise Refusal(
            Code.CLIENT_SEED_NEEDED, f"give shoe {table.shoes} a client seed of the player's", "table"
        )
    shoe = table.waiting.committed
    salt = mix_salt(bytes.fromhex(shoe.commitment), map(bytes.fromhex, seed_hashes()))
    return [
        e.ShoeShuffled(shoe.shoe, shoe.decks, salt.hex(), table.rules, table.limits),
        dealer.commit(shoe.shoe + 1, table.rules.decks),
    ]


def require_active(table: Table) -> None:
    require_not_closed(table)
    if table.status == "paused":
        raise Refusal(Code.TABLE_PAUSED, f"table {table.id} is paused", "table")


def require_untimed(table: Table) -> None:
    if table.betting_seconds:
        raise Refusal(Code.TABLE_IS_TIMED, f"table {table.id} opens and deals its rounds by itself", "table")


def seating_of(table: Table) -> Seating:
    require_not_closed(table)
    if table.seating is None:
        raise Refusal(Code.TABLE_HAS_NO_SEATS, f"table {table.id} has no seats", "table")
    return table.seating


def open_round(table: Table, dealer: Dealer, now: int) -> list[Event]:
    """Open betting on the live shoe, after the burn if the shoe is new."""
    require_active(table)
    if table.round.phase != "over":
        raise Refusal(Code.ROUND_IN_PLAY, f"round {table.round.number} has not been dealt or voided")
    shoe = table.live
    burned = _burn(shoe, dealer) if shoe.rules.burn and shoe.drawn == 0 else []
    closes_at = now + table.betting_seconds * 1000 if table.betting_seconds else None
    chain = shoe.rules.beacon
    opened = e.RoundOpened(
        round=table.round.number + 1,
        shoe=shoe.committed.shoe,
        commitment=shoe.committed.commitment,
        salt=shoe.salt,
        position=shoe.drawn + len(burned) + 1,
        rules_hash=canonical.digest(shoe.rules),
        closes_at=closes_at,
        beacon_round=chain.round_for(closes_at or 0) if chain else None,
        beacons_hash=hash_beacons(shoe.beacons) if chain else None,
        limits=shoe.changed_limits and public_limits(shoe.limits),
    )
    return [*burned, opened]


def _burn(shoe: LiveShoe, dealer: Dealer) -> list[e.CardDrawn]:
    burned = []
    for position, card, link in dealer.next_cards(shoe):
        burned.append(e.CardDrawn(shoe.committed.shoe, position, card, link, "burn"))
        if position == burn_count(burned[0].card):
            break
    return burned


def phase_of(table: Table, number: int) -> str:
    if number > table.round.number:
        raise Refusal(Code.ROUND_NOT_FOUND, f"table {table.id} has no round {number}", "round")
    return table.round.phase if number == table.round.number else "over"


def close_betting(table: Table, number: int, player_id: str | None = None) -> list[Event]:
    """Close betting on a round. A duty deals the cards once this event is durable."""
    if phase_of(table, number) != "open":
        return []
    require_untimed(table)
    require_playable(table, player_id)
    if player_id and not table.player_id:
        return [e.BettingClosed(number, require_holder(seating_of(table), player_id))]
    return [e.BettingClosed(number)]


def void_round(
    table: Table, number: int, reason: str, by: str, public_reason: e.PublicReason | None = None
) -> list[Event]:
    """Call off an open round; settlement then returns every stake."""
    if phase_of(table, number) != "open":
        raise Refusal(Code.ROUND_NOT_VOIDABLE, f"betting on round {number} has closed", "round")
    return [e.RoundVoided(number, reason, by, public_reason)]


def abandon_round(
    table: Table,
    number: int,
    reason: str,
    by: str,
    closed_at: int,
    now: int,
    public_reason: e.PublicReason | None = None,
) -> list[Event]:
    """Give up a round that is still closed after the table has done its duties, and so cannot be dealt."""
    if phase_of(table, number) != "closed":
        raise Refusal(Code.ROUND_NOT_ABANDONABLE, f"round {number} is not waiting for its cards", "round")
    stuck_since = max(closed_at, awaited.due_at) if (awaited := table.awaited_beacon) else closed_at
    wait_ms = stuck_since + table.live.rules.abandon_after_seconds * 1000 - now
    if wait_ms > 0:
        raise Refusal(Code.ROUND_NOT_ABANDONABLE, f"round {number} can be abandoned in {wait_ms} ms", "round")
    return [e.RoundAbandoned(number, reason, by, public_reason)]
