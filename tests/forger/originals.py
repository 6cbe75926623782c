"""Three small honest operators, played through the server's use cases. A log is a dict of event lists by stream.

The tests forge a saved sample, so that a seed always gives the same forgery. `python -m tests.forger.originals` writes
it again.
"""

import json
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from sabot.app.bets.cancelling import cancel_bet
from sabot.app.bets.complaints import adjust
from sabot.app.money import cashier
from sabot.app.operators import credentials, house
from sabot.app.operators.protection import change_protection
from sabot.app.recovery.deployment import initialise
from sabot.app.recovery.promotion import promote
from sabot.app.recovery.rotation import rotate_master_secret, rotate_signing_key
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.app.tables import administration, rounds
from sabot.app.tables.clock import advance_table
from sabot.app.tables.commands import do_duties
from sabot.app.tables.seats import change_seating
from sabot.app.tables.tables import add_client_seed
from sabot.errors import Refusal
from sabot.house.events import MoneyWithdrawn
from sabot.store.log.freeze import freeze
from sabot.store.unlogged.sessions import Session
from sabot.table import administration as status
from sabot.table import seats
from sabot.table.limits import Limits
from sabot.table.protection import LimitName, OwnExclusion, PlayerLimits, exclude_self, set_own_limits
from tests.support import peers
from tests.support.desk import Desk
from tests.support.processes import RedisServer
from tests.support.waiting import until

SAMPLE = Path(__file__).with_name("originals.json")
MAX_STAKE = 500
_SHORT = {"decks": 6, "burn": False}
_LIMITS = Limits(min=10, max=MAX_STAKE)


def record():
    """Returns each operator's log by its id."""
    with (
        closing(RedisServer()) as redis,
        tempfile.TemporaryDirectory() as folder,
        peers.wallet(cents=900) as wallet,
    ):
        settings = Settings(redis.url, redis.url, Path(folder, "secrets"), allowed_networks=peers.LOOPBACK)
        initialise(settings, "test")
        ledger, remote, alone = (Desk(Service(settings), name) for name in ("ledger", "remote", "alone"))
        play_solo_games(alone)
        _play_with_ledger(ledger)
        remote.connect(wallet)
        _play_with_wallet(remote)
        for rotate in (rotate_signing_key, rotate_master_secret, rotate_signing_key):
            rotate(settings)
        return {
            desk.operator: {
                stream: [json.loads(line) for line in export.splitlines()[1:]]
                for stream, export in Desk(Service(settings), desk.operator, desk.keys).exports().items()
            }
            for desk in (ledger, remote, alone)
        }


def _play_round(desk, table, is_void=False):
    """Unless the coup is a tie, one bet wins and one loses. A third is cancelled."""
    number = desk.open(table)
    desk.bet(number, "ann", {"banker": 100}, table)
    desk.bet(number, "bo", {"player": 60, "tie": 20}, table)
    if is_void:
        desk.do(rounds.void_round, table, number, "misdeal", None)
    else:
        desk.do(cancel_bet, desk.bet(number, "ann", {"tie": 40}, table).bet, None)
        desk.deal(number, table)
    desk.work(table)


def _protect(desk, player, **changes):
    desk.do(change_protection, player, lambda before, _: replace(before, **changes), "asked", None)


def _start_epoch(desk):
    desk.exports()
    freeze(desk.store, desk.operator, "failover")
    promote(desk.service, desk.operator, "failover")


def _play_with_ledger(desk):
    for player in ("ann", "bo", "cy"):
        desk.deposit(player, 5000)
    _protect(desk, "ann", limits={"EUR": PlayerLimits(stake={"week": 4000}, loss={"day": 3000})})
    desk.do(house.add_currency, "chips", 0, None)
    desk.table("a", _SHORT, _LIMITS, seats=3)
    desk.do(add_client_seed, "a", "lucky", None, None)
    for player in ("ann", "bo"):
        desk.do(change_seating, "a", lambda seating, each=player: seats.sit(seating, each, None), None)
    _play_round(desk, "a", is_void=True)
    _play_round(desk, "a")
    for is_suspended in (True, False):
        desk.do(house.switch_play, is_suspended, "incident", None)
    desk.table("timed", _SHORT, _LIMITS, betting_seconds=1, pause_seconds=0)
    advance_table(desk.service, desk.operator, "timed")
    bet = desk.bet(1, "cy", {"player": 200}, "timed").bet
    desk.bet(1, "ann", {"banker": 200}, "timed")
    until(lambda: do_duties(desk.service, desk.operator, "timed").table.round.phase == "over")
    desk.work("timed")
    desk.do(adjust, bet, 25, "slow video", "sorry")
    for command in (status.pause, status.resume):
        desk.do(administration.change_status, "timed", command, "break", None)
    _protect(desk, "cy", excluded_until=desk.store.now_ms(desk.operator) + 10**10)
    desk.do(cashier.transfer, MoneyWithdrawn, "cy", "EUR", 1000, "out")
    key, _ = desk.do(credentials.issue_key, "admin", None, None)
    desk.do(credentials.revoke_key, key.key_id, None)
    _start_epoch(desk)
    desk.do(
        administration.change_rules, "a", administration.RuleChange({}, Limits(min=5, max=MAX_STAKE)), None
    )
    _play_round(desk, "a")


def _play_with_wallet(desk):
    _protect(desk, "bo", limits={"EUR": PlayerLimits(stake={"day": 4000})})
    for table in ("a", "b"):
        desk.table(table, _SHORT, _LIMITS)
    _play_round(desk, "a", is_void=True)
    desk.send()
    _start_epoch(desk)
    _play_round(desk, "b")
    desk.do(administration.change_status, "b", status.close, "done", None)
    number = desk.open("a")
    with suppress(Refusal):
        # More than the wallet holds, so the debit is aborted.
        desk.bet(number, "cy", {"banker": MAX_STAKE, "tie": MAX_STAKE}, "a")
    desk.send()
    desk.bet(number, "ann", {"banker": 100}, "a")


def _set_own_limit(desk, kind, amount):
    def change(before, now):
        return set_own_limits(before, {LimitName("EUR", kind, "month"): amount}, now, now + house.DECISION_MS)

    session = Session("ann", "EUR", 0, "", None)
    change_protection(desk.service, desk.caller._replace(session=session), "ann", change, None, None)


def play_solo_games(desk):
    """Own tables, names, a time zone, and what players set for themselves."""

    def play_round(player):
        table = desk.own_table(player)
        desk.bet(number := desk.open(table), player, {"player": 60, "banker": 100}, table)
        desk.deal(number, table)
        desk.work(table)
        return table

    desk.do(house.set_time_zone, "Europe/Copenhagen", "licence", None)
    desk.do(house.configure_page, {"help_url": "https://help.example/", "reality_check_minutes": 30}, None)
    for kind, amount in (("deposit", 9000), ("stake", 4000), ("stake", 5000)):
        _set_own_limit(desk, kind, amount)
    desk.table("solo", _SHORT | {"shuffle_every_coup": True}, _LIMITS, solo=True, name="Privé")
    for player in ("ann", "bo"):
        desk.deposit(player, 5000)
        play_round(player)
    desk.protect("bo", lambda before, now: exclude_self(before, OwnExclusion("break", now + 10**8), now, ""))
    desk.do(administration.rename_table, "solo", "Salon", None)
    _start_epoch(desk)
    desk.do(
        administration.change_rules, "solo", administration.RuleChange({}, Limits(min=5, max=MAX_STAKE)), None
    )
    table = play_round("ann")
    desk.do(administration.change_status, "solo", status.close, "done", None)
    desk.work(table)


if __name__ == "__main__":
    SAMPLE.write_text(json.dumps(record(), separators=(",", ":")).replace('{"at":', '\n{"at":') + "\n")
