"""Every column that a section can have. Its name is that of the figure in JSON."""

from sabot.lab.sections import Column, Kind

_NAMES: dict[Kind, str] = {
    "money": """
        placed_stakes staked paid house_result commission cancelled_stakes voided_stakes open_stakes deposited withdrawn
        adjusted owed_to_wallet balances in_play total amount threshold large_wager large_win large_transaction change
        balance would_have_paid house_saved at_stake
    """,
    "count": "placed bets cancelled voided open rounds wagers round seq entry adjustment count",
    "number": "deviations",
    "percent": "actual_return exact_return low high",
    "moment": "at since until available_since",
    "day": "day",
    "prose": "rules reason before after detail message",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_TITLES = {
    "at": "Time",
    "player_id": "Player",
    "placed": "Bets placed",
    "bets": "Bets",
    "cancelled": "Bets cancelled",
    "voided": "Bets voided",
    "open": "Bets open",
    "low": "Band from",
    "high": "Band to",
    "by_name": "Key's name",
    "message": "What",
    "attributable": "Signed by the house",
    "deviations": "Standard deviations",
}

PLAY = """
    bets staked paid house_result commission placed placed_stakes cancelled cancelled_stakes voided voided_stakes open
    open_stakes
"""
CASHIER = "deposited withdrawn adjusted"
HOLDINGS = "currency balances in_play owed_to_wallet total"
ABOUT_FIGURES = (
    "Bets placed are the settled bets, and those cancelled, voided or still open. Paid includes the stakes of winning"
    " bets, and what is owed to a remote wallet."
)
ABOUT_HOLDINGS = "At the end of the period. A remote wallet's balances are not in it."


def columns(names: str) -> list[Column]:
    """`names` has spaces between them."""
    return [
        Column(name, _TITLES.get(name, name.replace("_", " ").capitalize()), _KINDS.get(name, "text"))
        for name in names.split()
    ]
