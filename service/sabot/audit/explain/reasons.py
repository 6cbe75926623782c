"""The rules in words: why a hand drew or stood, and how a wager's payout comes about."""

from collections.abc import Callable, Sequence

from sabot import canonical
from sabot.game.cards import VALUE, total
from sabot.game.coup import Coup, is_natural
from sabot.game.drawing import Drawing
from sabot.game.payouts import odds_paid, paying_line
from sabot.game.rules import Rules
from sabot.house.currencies import in_major_units
from sabot.table.events import LimitsChanged, ShoeEnded
from sabot.table.limits import Limits
from sabot.table.solo import GAME


def explain_draws(drawing: Drawing, coup: Coup) -> list[str]:
    player, banker = total(coup.player[:2]), total(coup.banker[:2])
    naturals = [
        f"{name} has a natural {total(hand)}"
        for name, hand in (("Player", coup.player), ("Banker", coup.banker))
        if is_natural(hand)
    ]
    if naturals:
        return [f"{' and '.join(naturals)}, so neither hand draws."]
    if len(coup.player) == 3:
        row = drawing.banker_if_player_drew[str(banker)]
        rule = f"draws against {_listed(row)}" if row else "never draws"
        banker_reason = f"Player's third card counts {VALUE[coup.player[2]]}, and on {banker} Banker {rule}"
    else:
        banker_reason = f"when Player stands, Banker draws on {_listed(drawing.banker_if_player_stood)}"
    return [
        f"Player {_action(coup.player, player)}: Player draws on {_listed(drawing.player)}.",
        f"Banker {_action(coup.banker, banker)}: {banker_reason}.",
    ]


def explain_result(coup: Coup) -> str:
    low, high = sorted((total(coup.player), total(coup.banker)))
    return f"Tie on {high}." if coup.winner == "tie" else f"{coup.winner.title()} wins, {high} to {low}."


def explain_wager(
    rules: Rules,
    coup: Coup | None,
    spot: str,
    stake: int,
    currency: str,
    money: Callable[[int], str] | None = None,
) -> str:
    """`money` writes amounts, for a caller that knows the exponent of an operator's own currency."""
    money = money or (lambda amount: in_major_units(amount, currency))
    staked = money(stake)
    if coup is None:
        return f"the round is void, so {staked} is returned"
    odds = odds_paid(rules, coup, spot)
    if odds is None:
        on_tie = spot in ("player", "banker") and coup.winner == "tie"
        return f"loses {staked}" + (f" (this table's ties are {rules.ties!r})" if on_tie else "")
    line = paying_line(rules, coup, spot)
    how = "" if line in (None, "win") else f" ({str(line).replace('_', ' ')})"
    if odds.wins == 0:
        return f"{staked} is returned{how or ' on a tie'}"
    payout = odds.payout(stake)
    rounded = ", rounded down" if stake * odds.wins % odds.per else ""
    return (
        f"wins{how} {staked} x {odds.wins}/{odds.per} = {money(payout - stake)}{rounded};"
        f" with the stake {money(payout)}"
    )


def explain_limits(limits: Limits) -> str:
    return f"The limits have changed since the shuffle. This round's are, in minor units: {_shown(limits)}"


def explain_change(event: LimitsChanged | ShoeEnded) -> str:
    """For a change that comes while a round is under way."""
    if isinstance(event, ShoeEnded):
        return (
            f"Key {event.by} ends shoe {event.shoe} early, so this round is its last. Reason: {event.reason}"
        )
    who = (
        "The table takes its game's new limits" if event.by == GAME else f"Key {event.by} changes the limits"
    )
    return f"{who}. This round keeps its own. From the next they are, in minor units: {_shown(event.limits)}"


def _shown(limits: Limits) -> str:
    return canonical.encode(limits).decode()


def _action(hand: Sequence[str], first_total: int) -> str:
    return f"has {first_total} and " + (f"draws {hand[2]}" if len(hand) == 3 else "stands")


def _listed(values: Sequence[int]) -> str:
    """`0-7, 9`."""
    ranges: list[list[int]] = []
    for value in values:
        if ranges and ranges[-1][-1] == value - 1:
            ranges[-1].append(value)
        else:
            ranges.append([value])
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in ranges) or "nothing"
