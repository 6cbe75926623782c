"""What only a report on one player needs."""

from collections import Counter
from copy import copy
from dataclasses import replace

from sabot.audit.checks.observer import ReplayedRound
from sabot.lab.facts import Facts
from sabot.lab.report import Measure
from sabot.table.protection import KINDS, UNPROTECTED, nested, own_limits_at


def as_played_by(player_id: str, round_: ReplayedRound) -> ReplayedRound:
    """The round without the bets of the other players."""
    bets, staked = copy(round_.bets), Counter[str]()
    bets.bets = {name: bet for name, bet in bets.bets.items() if bet.placed.player_id == player_id}
    bets.cancelled = [bet for bet in bets.cancelled if bet.player_id == player_id]
    for bet in bets.standing():
        staked[bet.currency] += bet.stake
    bets.staked = dict(staked)
    return replace(round_, bets=bets)


def measures_at(facts: Facts, at: int) -> list[Measure] | None:
    """The player's exclusions and limits in force. None if the sources do not show them."""
    earlier = [event.after for since, event in facts.protections if since <= at]
    if not (earlier or facts.knows_house):
        return None
    now, measures = earlier[-1] if earlier else UNPROTECTED, []
    if (now.excluded_until or 0) > at:
        measures.append(Measure("operator", "exclusion", now.excluded_until))
    if now.own_exclusion and now.own_exclusion.until > at:
        measures.append(Measure("player", now.own_exclusion.kind, now.own_exclusion.until))
    if now.suspended:
        measures.append(Measure("operator", "suspension"))
    return measures + [
        Measure(
            "operator" if limits is now.limits else "player", f"{kind}_limit", None, currency, span, amount
        )
        for limits in (now.limits, nested(own_limits_at(now, at)))
        for currency, each in limits.items()
        for kind in KINDS
        for span, amount in getattr(each, kind).items()
    ]
