"""What a table does when asked. Each function returns the events of one append, or refuses."""

from sabot import canonical
from sabot.errors import Code, Refusal
from sabot.event import Event
from sabot.game.rules import Rules
from sabot.game.shoe import burn_count, hash_client_seed, mix_salt
from sabot.table import events as e
from sabot.table.dealer import Dealer
from sabot.table.limits import Limits, check_limits
from sabot.table.state import LiveShoe, Table

MAX_CLIENT_SEEDS = 1000


def open_table(
    table_id: str, currency: str, rules: Rules, limits: Limits, dealer: Dealer
) -> tuple[e.TableOpened, e.ShoeCommitted]:
    check_limits(limits)
    return e.TableOpened(table_id, currency, rules, limits), dealer.commit(1, rules.decks)


def add_client_seed(table: Table, seed: str, commitment: str | None) -> list[Event]:
    shoe = table.waiting.committed
    if commitment not in (None, shoe.commitment):
        raise Refusal(Code.COMMITMENT_OUTDATED, f"the next shoe's is {shoe.commitment}", "commitment")
    if len(table.waiting.seed_hashes) >= MAX_CLIENT_SEEDS:
        raise Refusal(
            Code.TOO_MANY_CLIENT_SEEDS,
            f"shoe {shoe.shoe} already has {MAX_CLIENT_SEEDS} client seeds",
            "seed",
        )
    return [e.ClientSeedAdded(shoe.shoe, hash_client_seed(seed).hex())]


def shuffle_if_needed(table: Table, dealer: Dealer) -> list[Event]:
    """Fix the salt, in an append of its own.

    Were the burn sent with it, a racing client seed could refuse both and shorten the burn. Links already
    sent as burn cards would then belong to the first coup.
    """
    if table.live_shoe:
        return []
    shoe, seed_hashes = table.waiting.committed, table.waiting.seed_hashes
    salt = mix_salt(bytes.fromhex(shoe.commitment), map(bytes.fromhex, seed_hashes))
    return [
        e.ShoeShuffled(shoe.shoe, shoe.decks, salt.hex(), table.rules, table.limits),
        dealer.commit(shoe.shoe + 1, table.rules.decks),
    ]


def open_round(table: Table, dealer: Dealer) -> list[Event]:
    """Open betting on the live shoe, after the burn if the shoe is new."""
    if table.round.phase != "over":
        raise Refusal(Code.ROUND_IN_PLAY, f"round {table.round.number} has not been dealt or voided")
    shoe = table.live
    burned = _burn(shoe, dealer) if shoe.rules.burn and shoe.drawn == 0 else []
    opened = e.RoundOpened(
        round=table.round.number + 1,
        shoe=shoe.committed.shoe,
        commitment=shoe.committed.commitment,
        salt=shoe.salt,
        position=shoe.drawn + len(burned) + 1,
        rules_hash=canonical.digest(shoe.rules),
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


def close_betting(table: Table, number: int) -> list[Event]:
    """The cards follow as a duty, once this is durable."""
    return [e.BettingClosed(number)] if phase_of(table, number) == "open" else []


def void_round(table: Table, number: int, reason: str, by: str) -> list[Event]:
    """Call off an open round; settlement then returns every stake."""
    if phase_of(table, number) != "open":
        raise Refusal(Code.ROUND_NOT_VOIDABLE, f"betting on round {number} has closed", "round")
    return [e.RoundVoided(number, reason, by)]


def abandon_round(table: Table, number: int, reason: str, by: str, closed_for_ms: int) -> list[Event]:
    """Give up a round that is still closed after the table has done its duties, and so cannot be dealt."""
    if phase_of(table, number) != "closed":
        raise Refusal(Code.ROUND_NOT_ABANDONABLE, f"round {number} is not waiting for its cards", "round")
    wait_ms = table.live.rules.abandon_after_seconds * 1000 - closed_for_ms
    if wait_ms > 0:
        raise Refusal(Code.ROUND_NOT_ABANDONABLE, f"round {number} can be abandoned in {wait_ms} ms", "round")
    return [e.RoundAbandoned(number, reason, by)]
