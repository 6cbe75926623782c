"""Five small honest operators, played through the server's use cases. A log is a dict of event lists by stream.

The tests forge a saved sample, so that a seed always gives the same forgery. `python -m tests.forger.originals` writes
it again.
"""

import json
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from sabot.app.bets.cancelling import cancel_bet
from sabot.app.bets.complaints import adjust, mark_carried_out, reverse
from sabot.app.money import cashier
from sabot.app.office import approvals
from sabot.app.office.thresholds import set_thresholds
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
from sabot.house.approvals import ApprovalGranted, ApprovalRefused
from sabot.house.events import MoneyWithdrawn
from sabot.store.log.freeze import freeze
from sabot.store.unlogged.sessions import Session
from sabot.table import administration as status
from sabot.table import seats
from sabot.table.limits import Limits, SpotLimits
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
        peers.wallet(cents=900) as other_wallet,
    ):
        settings = Settings(redis.url, redis.url, Path(folder, "secrets"), allowed_networks=peers.LOOPBACK)
        initialise(settings, "test")
        ledger, remote, alone = (Desk(Service(settings), name) for name in ("ledger", "remote", "alone"))
        play_solo_games(alone)
        _play_with_ledger(ledger)
        remote.connect(wallet)
        _play_with_wallet(remote)
        office, owing = (Desk(Service(settings), name) for name in ("office", "owing"))
        run_back_office(office)
        owing.connect(other_wallet)
        run_back_office_with_wallet(owing)
        for rotate in (rotate_signing_key, rotate_master_secret, rotate_signing_key):
            rotate(settings)
        return {
            desk.operator: {
                stream: [json.loads(line) for line in export.splitlines()[1:]]
                for stream, export in Desk(Service(settings), desk.operator, desk.keys).exports().items()
            }
            for desk in (ledger, remote, alone, office, owing)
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


def _second_admin(desk):
    view, key = desk.do(credentials.issue_key, "admin", None, None, "Night desk", "a new colleague")
    desk.do(credentials.name_key, view.key_id, "Bea", None, "her own key")
    return Desk(desk.service, desk.operator, {"admin": key})


def _decide(desk, request, decision=ApprovalGranted):
    desk.do(approvals.decide, decision(request.event.approval, desk.caller.key_id, "checked"))


def _play_one_bet(desk, table, wagers, meanwhile=lambda: None):
    """Returns the bet's id."""
    bet = desk.bet(number := desk.open(table), "ann", wagers, table).bet
    meanwhile()
    desk.deal(number, table)
    desk.work(table)
    return bet


def _run_floor(desk):
    """Limits that change within a shoe, and shoes that are ended early. Returns a bet's id."""

    def change_limits(table, **changes):
        desk.do(administration.change_limits, table, changes, "a quiet night", None)

    def end_shoe(table):
        desk.do(administration.end_shoe, table, None, "new rules", None)

    def lower_the_maximum():
        change_limits("a", max=200)
        desk.bet(1, "ann", {"player": 300}, "a")

    limits = replace(_LIMITS, max_loss=9000, spots={"big": SpotLimits(max=50)})
    desk.table("a", _SHORT | {"side_bets": ["big"]}, limits)
    bet = _play_one_bet(desk, "a", {"banker": 100}, lower_the_maximum)
    desk.do(administration.change_rules, "a", administration.RuleChange({"side_bets": []}, None), None)
    change_limits("a", max=800)
    _play_one_bet(desk, "a", {"banker": 600, "big": 50}, lambda: end_shoe("a"))
    _play_one_bet(desk, "a", {"player": 100})

    desk.table("solo", _SHORT, _LIMITS, solo=True)
    _play_one_bet(desk, own := desk.own_table("ann"), {"player": 20})
    change_limits("solo", min=5)
    _play_one_bet(desk, own, {"player": 5})
    end_shoe(own)
    desk.work(own)
    return bet


def run_back_office(desk):
    """The floor, adjustments under and past a cap, a reversal, and each thing that takes two admins."""
    second = _second_admin(desk)
    desk.do(house.add_currency, "chips", 0, None, "a promotion")
    desk.do(set_thresholds, "EUR", {"adjustment_cap": 100, "large_win": 5000}, "policy", None)
    desk.deposit("ann", 5000)
    bet = _run_floor(desk)
    _start_epoch(desk)
    desk.do(reverse, bet, desk.do(adjust, bet, 70, "slow video", "first").seq, "wrong bet")
    desk.do(adjust, bet, 100, "slow video", "second")
    _decide(second, desk.do(approvals.request_adjustment, bet, 900, "goodwill", None))
    _decide(desk, desk.do(approvals.request_adjustment, bet, 901, "a slip", None), ApprovalRefused)
    _decide(desk, second.do(approvals.request_cap, "EUR", 2000, "larger tables", None))
    desk.do(adjust, bet, 1000, "more goodwill", "third")
    desk.do(set_thresholds, "EUR", {"adjustment_cap": 1500}, "the auditor's advice", None)
    _protect(desk, "bo", excluded_until=desk.store.now_ms(desk.operator) + 10**10)
    _decide(second, desk.do(approvals.request_correction, "bo", None, "the wrong player", None))
    desk.deposit("bo", 100)
    desk.do(approvals.request_cap, "EUR", None, "no cap", None)


def run_back_office_with_wallet(desk):
    """Adjustments that are owed, carried out, cancelled and reversed. The desk has a wallet with 500 or more."""
    second = _second_admin(desk)
    desk.do(set_thresholds, "EUR", {"adjustment_cap": 100}, "policy", None)
    desk.table("a", _SHORT, _LIMITS)
    bet = _play_one_bet(desk, "a", {"banker": 100})
    desk.do(administration.change_limits, "a", {"min": 20}, "a busy night", None)
    _play_one_bet(desk, "a", {"player": 20})
    desk.do(administration.end_shoe, "a", None, "a player asked", None)
    desk.work("a")
    desk.send()
    desk.do(reverse, bet, desk.do(adjust, bet, 70, "slow video", "first").seq, "wrong bet")
    made = desk.do(adjust, bet, 100, "slow video", "second").seq
    _start_epoch(desk)
    desk.do(mark_carried_out, bet, made, "credit 4711")
    desk.do(mark_carried_out, bet, desk.do(reverse, bet, made, "paid twice").seq, "debit 4712")
    _decide(second, desk.do(approvals.request_adjustment, bet, 900, "goodwill", None))


if __name__ == "__main__":
    SAMPLE.write_text(json.dumps(record(), separators=(",", ":")).replace('{"at":', '\n{"at":') + "\n")
