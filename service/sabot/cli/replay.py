"""`sabot replay`."""

from collections.abc import Iterator

import click
import msgspec

from sabot.app.periods import show_moment
from sabot.audit.report import Report
from sabot.audit.rounds import ReplayedRound
from sabot.audit.story import Proof, Story, ToldBet, tell
from sabot.cli.inputs import audit_files, key_option
from sabot.cli.outcome import DISCREPANCY, json_option, say, say_json
from sabot.cli.verify import describe, verdict
from sabot.errors import Unusable
from sabot.house.currencies import in_major_units


@click.command()
@click.argument("file")
@click.option(
    "--round", "number", type=click.IntRange(min=1), metavar="N", required=True, help="The round to tell."
)
@key_option
@json_option
def replay(file: str, number: int, keys: tuple[str, ...], as_json: bool) -> int:
    """Re-derive one coup from an export and tell it step by step.

    The whole export is verified on the way, and any finding in it gives exit status 1.
    """
    story, report = replay_round(file, number, keys)
    if story is None and report.passes():
        raise Unusable(f"{file} has no round {number}; it holds {report.checked['rounds']} round(s)")
    if as_json:
        say_json((msgspec.to_builtins(story) if story else {}) | verdict(report))
    else:
        say(
            *(narrate(story, report) if story else [f"Round {number} cannot be told."]), "", *describe(report)
        )
    return 0 if report.passes() else DISCREPANCY


def replay_round(file: str, number: int, keys: tuple[str, ...]) -> tuple[Story | None, Report]:
    found: list[ReplayedRound] = []
    report = audit_files(
        [file], keys, lambda round_: found.append(round_) if round_.number == number else None
    )
    return tell(found[0]) if found else None, report


def narrate(story: Story, report: Report) -> Iterator[str]:
    if not report.passes():
        yield "WARNING: this export fails verification. Below is what its links and rules give; see the findings."
    yield f"Round {story.round} of {story.stream}, shoe {story.shoe}: {story.status}"
    closed = f", closed {show_moment(story.closed_at)}" if story.closed_at else ""
    yield f"Betting opened {show_moment(story.opened_at)}{closed}"
    yield ""
    yield "The coup"
    for name, hand in (("Player", story.player), ("Banker", story.banker)):
        if hand.cards:
            yield f"  {name}  {' '.join(hand.cards):<9} total {hand.total}"
    yield from (f"  {step}" for step in story.steps)
    yield ""
    yield "The bets" if story.bets else "No bets were placed."
    for bet in story.bets:
        yield from _narrate_bet(bet)
    yield ""
    yield from _narrate_proof(story.proof)


def _narrate_bet(bet: ToldBet) -> Iterator[str]:
    def money(amount: int) -> str:
        return f"{in_major_units(amount, bet.currency)} {bet.currency}"

    if bet.paid is None:
        outcome = "not yet settled"
    elif bet.cancelled:
        outcome = f"cancelled while betting was open, {money(bet.paid)} refunded"
    elif bet.paid == bet.payout or bet.payout is None:
        outcome = f"paid {money(bet.paid)}"
    else:
        outcome = f"WRONGLY paid {money(bet.paid)} instead of {money(bet.payout)}"
    yield f"  {bet.player_id}, bet {bet.bet} at {show_moment(bet.placed_at)}: {outcome}"
    for spot, stake in bet.wagers.items():
        arithmetic = bet.arithmetic.get(spot, "taken back" if bet.cancelled else "undecided")
        yield f"    {money(stake)} on {spot}: {arithmetic}"


def _narrate_proof(proof: Proof) -> Iterator[str]:
    yield "The proof"
    yield f"  Commitment  {proof.commitment}  logged as event {proof.committed_seq}"
    yield f"  Salt        {proof.salt}  from it and {proof.client_seeds} client seed(s)"
    for card in proof.cards:
        yield f"  Card {card.position:<6} {card.link}  gives {card.card} to {card.to.title()}"
    if proof.cards:
        yield "  Hashing a card's link once for each place in the shoe leads back to the commitment."
    yield f"  Seed        {proof.seed or 'not in this export; each link proves its card without it'}"
