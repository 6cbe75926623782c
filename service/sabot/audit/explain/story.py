"""Describes one round for the staff who handle disputes. Every card and amount is recomputed."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from sabot.audit.checks.bets import ReplayedBet
from sabot.audit.checks.observer import ReplayedCard, ReplayedRound
from sabot.audit.explain.reasons import (
    explain_change,
    explain_draws,
    explain_limits,
    explain_result,
    explain_wager,
)
from sabot.audit.explain.telling import Teller
from sabot.game.cards import total
from sabot.game.coup import Hand, Winner
from sabot.house.events import Adjustment, BalanceAdjusted
from sabot.log.lines import Record, event_of
from sabot.table.events import BeaconReceived


class ShownHand(Struct):
    cards: Hand
    total: int | None


def show_hand(hand: Hand) -> ShownHand:
    return ShownHand(hand, total(hand) if hand else None)


class ToldAdjustment(Struct):
    seq: int
    at: int
    type: str
    amount: int
    by: str
    says: str


class ToldBet(Struct):
    bet: str
    player_id: str
    currency: str
    seq: int
    placed_at: int
    wagers: dict[str, int]
    arithmetic: dict[str, str]
    # What the rules give, and what the log says was paid. Either is None until there is one.
    payout: int | None
    paid: int | None
    # Paid only after its round was settled.
    late: bool
    cancelled: bool
    # The credits to the player's account. The steps also have reversals, and what is owed at a remote wallet.
    adjustments: list[BalanceAdjusted]
    adjustment_steps: list[ToldAdjustment]
    # All adjustments, less their reversals.
    compensation: int
    # The state of the bet's transfer at a remote wallet.
    wallet: str | None


class Proof(Struct):
    commitment: str
    committed_seq: int | None
    client_seeds: int
    salt: str
    cards: list[ReplayedCard]
    seed: str | None
    beacon: BeaconReceived | None


class Story(Struct):
    stream: str
    round: int
    shoe: int
    status: str
    opened_at: int
    closed_at: int | None
    player: ShownHand
    banker: ShownHand
    winner: Winner | None
    steps: list[str]
    # The round's own limits, and what an admin changed while it was under way.
    changes: list[str]
    bets: list[ToldBet]
    proof: Proof
    # The round goes on after the slice ends, so `status` and `paid` are only what the slice shows.
    beyond_slice: bool = False


def tell(
    round_: ReplayedRound,
    bet_ids: Iterable[str],
    adjustments: Mapping[str, list[Record]],
    transfers: Mapping[str, str],
    beyond_slice: bool = False,
) -> Story:
    shoe, resolved = round_.shoe.shoe, round_.status == "resolved"
    return Story(
        stream=round_.stream,
        round=round_.number,
        shoe=round_.shoe.number,
        status="settled" if resolved and round_.is_settled else round_.status,
        opened_at=round_.opened_at,
        closed_at=round_.closed_at,
        player=show_hand(round_.coup.player),
        banker=show_hand(round_.coup.banker),
        winner=round_.coup.winner if resolved else None,
        steps=_steps(round_),
        changes=[
            *([explain_limits(round_.new_limits)] if round_.new_limits else []),
            *map(explain_change, round_.changes),
        ],
        bets=[
            _tell_bet(round_, round_.bets.bets[each], adjustments.get(each, []), transfers.get(each))
            for each in bet_ids
        ],
        proof=Proof(
            commitment=shoe.committed.commitment,
            committed_seq=shoe.committed_seq,
            client_seeds=len(shoe.seed_hashes),
            salt=round_.shoe.salt.hex(),
            cards=round_.cards,
            seed=shoe.seed.hex() if shoe.seed else None,
            beacon=round_.beacon,
        ),
        beyond_slice=beyond_slice,
    )


def _steps(round_: ReplayedRound) -> list[str]:
    if round_.void:
        how = round_.void.type.removeprefix("round_")
        return [f"The round was {how} by key {round_.void.by} before any card. Reason: {round_.void.reason}"]
    if round_.status != "resolved" or round_.coup.size < 4:
        return ["The coup has not been dealt in this export."]
    return [*explain_draws(round_.shoe.rules.drawing, round_.coup), explain_result(round_.coup)]


def _tell_bet(
    round_: ReplayedRound, bet: ReplayedBet, adjustments: list[Record], wallet: str | None
) -> ToldBet:
    placed, owed = bet.placed, None if bet.cancelled else round_.bets.owed(bet.placed)
    coup = round_.coup if round_.coup.size >= 4 else None
    teller, steps = Teller(adjustments), [event_of(each, Adjustment) for each in adjustments]
    return ToldBet(
        bet=placed.bet,
        player_id=placed.player_id,
        currency=placed.currency,
        seq=bet.seq,
        placed_at=bet.at,
        wagers=placed.wagers,
        arithmetic={
            spot: explain_wager(round_.shoe.rules, coup, spot, placed.wagers[spot], placed.currency)
            for spot in owed or ()
        },
        payout=None if owed is None else sum(owed.values()),
        paid=bet.settled.payout if bet.settled else bet.cancelled.refund if bet.cancelled else None,
        late=bool(bet.settled and bet.settled.late),
        cancelled=bet.cancelled is not None,
        adjustments=[each for each in steps if type(each) is BalanceAdjusted],
        adjustment_steps=[
            ToldAdjustment(
                record.seq, record.at, step.type, step.amount, step.by, teller.tell_adjustment(step)
            )
            for record, step in zip(adjustments, steps, strict=True)
        ],
        compensation=sum(each.sign * each.amount for each in steps),
        wallet=wallet or (placed.transaction and "unknown without the cashier's export"),
    )
