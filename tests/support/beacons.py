"""A beacon table's log, and what a house might do to it."""

from functools import cache

from msgspec.structs import replace

from sabot.game.presets import build_rules
from tests.support import relay
from tests.support.logs import Play


@cache
def played():
    """A short shoe with a void, then one round of the next."""
    play = Play(replace(build_rules({"decks": 6, "cut_card": 240}), beacon=relay.CHAIN), betting_seconds=5)
    play.deposit("ann", 1_000_000)
    while play.table.shoes < 3:
        number = play.open()
        play.bet("ann", {"banker": 1000})
        play.void() if number == 3 else play.deal()
    return play


def _shifted(by):
    def forge(log):
        other = log.the("beacon_received", round=2)["data"]["beacon_round"] + by
        log.change("beacon_received", {"round": 2}, beacon_round=other, signature=relay.signature(other))

    return forge


def _reused(log):
    log.change("beacon_received", {"round": 2}, **log.the("beacon_received", round=1)["data"] | {"round": 2})


def _held_early(log):
    log.the("beacon_received", round=2)["at"] = log.the("betting_closed", round=2)["at"]


def _voided_once_known(log):
    log.put_new("round_voided", {"round": 2, "reason": "x", "by": "key"}, "beacon_received", round=2)


FORGERIES = {
    "forged": (
        lambda log: log.change("beacon_received", {"round": 2}, signature=relay.signature(1)),
        "wrong_beacon",
    ),
    "early": (_shifted(-1), "wrong_beacon_round"),
    "late": (_shifted(1), "wrong_beacon_round"),
    "reused": (_reused, "wrong_beacon_round"),
    "held before it was due": (_held_early, "beacon_too_soon"),
    "left out": (lambda log: log.drop("beacon_received", round=2), "beacon_missing"),
    "doubled": (lambda log: log.repeat("beacon_received", round=2), "misplaced_event"),
    "another promised": (
        lambda log: log.change("round_opened", {"round": 2}, beacon_round=1),
        "wrong_beacon_round",
    ),
    "another past": (
        lambda log: log.change("round_opened", {"round": 2}, beacons_hash="0" * 64),
        "wrong_beacon",
    ),
    "voided once known": (_voided_once_known, "late_void"),
}
