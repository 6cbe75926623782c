"""Describes a round's events one by one, with the rules that apply. It does not verify the log."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from sabot.audit.explain.reasons import (
    explain_change,
    explain_draws,
    explain_limits,
    explain_result,
    explain_wager,
)
from sabot.audit.explain.story import ShownHand, show_hand
from sabot.game.coup import Coup
from sabot.game.payouts import Paytable
from sabot.game.rules import Rules
from sabot.log.lines import Record
from sabot.table import events as e
from sabot.table.projection import RoundRecord

_ORDINALS = {1: "first", 2: "second", 3: "third"}


class Step(Struct):
    seq: int
    at: int
    type: str
    line: str
    # None for an event type that has no description.
    says: str | None
    reasons: list[str]
    # The hands once the event has happened.
    player: ShownHand
    banker: ShownHand


class Working(Struct):
    """How a wager's payout is calculated. Both fields are None if the round has not ended or the bet was cancelled."""

    arithmetic: str | None = None
    due: int | None = None


def tell_steps(rules: Rules, whole: Coup, records: Iterable[Record]) -> Iterator[Step]:
    coup, untold = Coup(), explain_draws(rules.drawing, whole) if whole.size >= 4 else []
    for record in records:
        event, reasons = record.event, list[str]()
        if isinstance(event, e.CardDrawn) and event.to != "burn":
            coup = coup.with_card(event.to, event.card)
            if coup.size > 4:
                # No event records that a hand stands, so that reason is shown with the next event.
                count = 1 if event.to == "player" else len(untold)
                reasons, untold = untold[:count], untold[count:]
        elif isinstance(event, e.RoundResolved):
            reasons = untold
        elif isinstance(event, e.RoundOpened) and event.limits:
            reasons = [explain_limits(event.limits)]
        hands = show_hand(coup.player), show_hand(coup.banker)
        yield Step(
            record.seq, record.at, event.type, record.line.decode(), _say(record, coup), reasons, *hands
        )


def _say(record: Record, coup: Coup) -> str | None:
    match event := record.event:
        case e.RoundOpened():
            return f"Betting opens. The next card is number {event.position} of shoe {event.shoe}."
        case e.BetPlaced():
            return f"{event.player_id} places the bet."
        case e.BetCancelled():
            return f"{event.player_id} cancels the bet."
        case e.LimitsChanged() | e.ShoeEnded():
            return explain_change(event)
        case e.BettingClosed():
            return "Betting closes."
        case e.BeaconReceived():
            return f"Beacon {event.beacon_round} arrives. Its randomness goes into each card of this coup."
        case e.CardDrawn(to="player" | "banker" as side):
            return f"{side.title()}'s {_ORDINALS.get(len(coup.hand(side)), 'extra')} card is {event.card}."
        case e.RoundResolved():
            if event.winner != coup.winner:
                return f"{explain_result(coup)} But the log gives the result as {event.winner}."
            return explain_result(coup)
        case e.RoundVoided() | e.RoundAbandoned():
            how = event.type.removeprefix("round_")
            return f"The round is {how} by key {event.by} before any card. Reason: {event.reason}"
        case e.BetSettled():
            return f"The bet of {event.player_id} is settled{' late' if event.late else ''}."
        case e.RoundSettled():
            return "Every bet of the round is settled."
    return None


def work_out(
    rules: Rules, round_: RoundRecord, bet: e.BetPlaced, money: Callable[[int], str]
) -> dict[str, Working]:
    if round_.ended_at is None:
        return {spot: Working() for spot in bet.wagers}
    coup = round_.coup if round_.winner else None
    # An auditor may open a round because of a finding, so the bet may be on a spot that has no odds.
    offered = {spot: stake for spot, stake in bet.wagers.items() if spot in rules.pays}
    return {spot: Working("the table has no such spot") for spot in bet.wagers} | {
        spot: Working(explain_wager(rules, coup, spot, offered[spot], bet.currency, money), due)
        for spot, due in Paytable(rules, coup).payouts(offered).items()
    }
