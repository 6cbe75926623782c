"""A round's story in words."""

from collections.abc import Iterator
from datetime import UTC, tzinfo

from sabot.audit.explain.story import Proof, Story, ToldBet
from sabot.house.currencies import in_major_units
from sabot.log.times import show_moment


def narrate(story: Story, zone: tzinfo = UTC) -> Iterator[str]:
    status = "it ends beyond this slice" if story.beyond_slice else story.status
    yield f"Round {story.round} of {story.stream}, shoe {story.shoe}: {status}"
    closed = f", closed {show_moment(story.closed_at, zone)}" if story.closed_at else ""
    yield f"Betting opened {show_moment(story.opened_at, zone)}{closed}"
    yield from story.changes
    yield ""
    yield "The coup"
    for name, hand in (("Player", story.player), ("Banker", story.banker)):
        if hand.cards:
            yield f"  {name}  {' '.join(hand.cards):<9} total {hand.total}"
    yield from (f"  {step}" for step in story.steps)
    yield ""
    yield (
        "The bets"
        if story.bets
        else "No bets are in this slice."
        if story.beyond_slice
        else "No bets were placed."
    )
    for bet in story.bets:
        yield from _narrate_bet(bet, zone, story.beyond_slice)
    yield ""
    yield from _narrate_proof(story.proof)


def _narrate_bet(bet: ToldBet, zone: tzinfo, beyond_slice: bool) -> Iterator[str]:
    def money(amount: int) -> str:
        return f"{in_major_units(amount, bet.currency)} {bet.currency}"

    if bet.paid is None:
        outcome = "its settlement is beyond this slice" if beyond_slice else "not yet settled"
    elif bet.cancelled:
        outcome = f"cancelled while betting was open, {money(bet.paid)} refunded"
    elif bet.paid == bet.payout or bet.payout is None:
        outcome = f"paid {money(bet.paid)}"
    else:
        outcome = f"WRONGLY paid {money(bet.paid)} instead of {money(bet.payout)}"
    yield f"  {bet.player_id}, bet {bet.bet} at {show_moment(bet.placed_at, zone)}: {outcome}"
    for spot, stake in bet.wagers.items():
        arithmetic = bet.arithmetic.get(spot, "taken back" if bet.cancelled else "undecided")
        yield f"    {money(stake)} on {spot}: {arithmetic}"
    if bet.late:
        yield "    Paid late: its round had been reported settled without this payout."
    if bet.wallet:
        yield f"    At the wallet: {bet.wallet}"
    for step in bet.adjustment_steps:
        yield f"    Later, at {show_moment(step.at, zone)}, by key {step.by}: {step.says}"
    if len(bet.adjustment_steps) > 1:
        yield f"    Adjustments less reversals: {money(bet.compensation)}"


def _narrate_proof(proof: Proof) -> Iterator[str]:
    yield "The proof"
    yield f"  Commitment  {proof.commitment}  logged as event {proof.committed_seq}"
    yield f"  Salt        {proof.salt}  from it and {proof.client_seeds} client seed(s)"
    if proof.beacon:
        yield f"  Beacon      {proof.beacon.signature}  its chain's round {proof.beacon.beacon_round}"
    for card in proof.cards:
        yield f"  Card {card.position:<6} {card.link}  gives {card.card} to {card.to.title()}"
    if proof.cards:
        yield "  Hashing a card's link once for each place in the shoe leads back to the commitment."
    yield f"  Seed        {proof.seed or 'not in this export; each link proves its card without it'}"
