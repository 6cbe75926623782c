"""Each kind of derived key is deleted in the middle of play.

Play must then give the same log and balances as if nothing had been lost, or be refused with the advice to
rebuild. After a rebuild all is right.
"""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from msgspec.structs import replace

from sabot.app.bets import cancelling, complaints, lookup
from sabot.app.money import cashier
from sabot.app.office import approvals, revenue
from sabot.app.operators.operators import create_operator, new_keys
from sabot.app.operators.protection import change_protection
from sabot.app.recovery.deployment import initialise
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.app.tables import tables
from sabot.app.tables.clock import advance_table
from sabot.errors import Code, Refusal
from sabot.store.derived.due_work import lease
from sabot.store.keyspace import Keys
from sabot.store.recovery.rescheduling import reschedule
from sabot.table.limits import Limits
from sabot.table.protection import PlayerLimits
from sabot_workers.jobs import catch_up_stream
from tests.support import peers
from tests.support.desk import Desk
from tests.support.processes import RedisServer

# An append cannot tell these from a player who has no such entry, so the audit on the server must find them.
FOUND_BY_THE_AUDIT = {"protection", "usage", "retry", "bets", "history", "shelved", "debits", "tables"}
FOUND_BY_THE_AUDIT |= {"approvals", "owed", "journal"}
# These exist only in a store that has left a bet unpaid, or has witnesses: see test_damaged.py and tests/witness.
KINDS = sorted(Keys.DERIVED - {"unpaid", "anchored", "anchors-due", "unanchored"} | {"house", "retry"})
# Random, or made from what is.
UNSTABLE = {"bet", "transaction", "sealed_token", "wallet_balance", "nonce"}


class Evening:
    """A ledger operator and a wallet's, each with archived rounds, an unpaid round and an open one."""

    def __init__(self, server, folder, wallet):
        self.client, self.folder, self.wallet = server.client, folder, wallet
        archive = {
            "archive": str(folder / "archive"),
            "archive_events": 256,
            "allowed_networks": peers.LOOPBACK,
        }
        initialise(settings := Settings(server.url, server.url, folder / "secrets.json", **archive))
        self.settings, self.keys, self.open_bets = settings, {}, {}
        for name in ("ledger", "wallet"):
            create_operator(
                Service(settings).store, name, self.keys.setdefault(name, new_keys(name)), sandbox=True
            )
            self._first_half(Desk(Service(settings), name, self.keys[name]))
        self._saved = {
            key: (max(self.client.pttl(key), 0), self.client.dump(key)) for key in self.client.scan_iter()
        }
        shutil.copytree(folder / "archive", folder / "saved")

    def _first_half(self, desk):
        if desk.operator == "wallet":
            desk.connect(self.wallet)
        for player in ("ann", "bo", "cy", "di") if desk.operator == "ledger" else ():
            desk.deposit(player, 100_000, key="first")
        desk.table("timed", betting_seconds=3600, sandbox_seed="timed")
        desk.table(rules={"shuffle_every_coup": True}, limits=Limits(max=200), sandbox_seed="t")
        desk.play(16, bets=4)
        desk.send()
        assert desk.archive()
        desk.do(change_protection, "cy", lambda it, _: replace(it, excluded_until=2**52), None, None)
        limits = {"EUR": PlayerLimits(stake={"month": 100})}
        desk.do(change_protection, "di", lambda it, _: replace(it, limits=limits), None, None)
        desk.bet(desk.open(), "di", {"tie": 100}, key="unpaid")
        desk.deal(17)
        desk.bet(desk.open(), "ann", {"player": 200}, key="open")
        self.open_bets[desk.operator] = desk.bet(18, "bo", {"tie": 5}, key="open").bet
        desk.do(tables.add_client_seed, "t", "seed", None, None)
        desk.do(complaints.adjust, self.open_bets[desk.operator], 5, "why", "sorry")
        desk.do(approvals.request_cap, "EUR", 5, "why", None)
        transactions_of(desk)
        placed_by_revenue(desk)

    def reset(self):
        self.client.flushall()
        for key, (ttl, value) in self._saved.items():
            self.client.restore(key, ttl, value)
        shutil.copytree(
            self.folder / "saved", self.folder / "archive", copy_function=_if_absent, dirs_exist_ok=True
        )
        self.wallet.apply = lambda call, request: {"status": "RS_OK", "request_uuid": request["request_uuid"]}
        return [Desk(Service(self.settings), name, keys) for name, keys in self.keys.items()]

    def second_half(self, desk):
        """Returns every answer and the log, and how often a rebuild was asked for."""
        steps = [
            lambda: desk.deposit("ann", 100_000, key="first"),
            lambda: desk.bet(18, "ann", {"player": 200}, key="open").round,
            lambda: desk.bet(18, "ann", {"player": 1}, key="over the table's limit").round,
            lambda: desk.bet(18, "cy", {"tie": 1}, key="excluded").round,
            lambda: desk.bet(18, "di", {"tie": 1}, key="over the player's limit").round,
            lambda: desk.do(cancelling.cancel_bet, self.open_bets[desk.operator], None).status,
            lambda: desk.bet(18, "bo", {"banker": 50}, key="new").round,
            lambda: work_off(desk),
            lambda: desk.deal(18).winner,
            lambda: desk.deal(desk.open()).winner,
            lambda: work_off(desk),
            lambda: len(desk.do(lookup.list_player_bets, "bo", (0, 2**53), None, 1000)[0]),
            lambda: transactions_of(desk),
            lambda: placed_by_revenue(desk),
            lambda: desk.operator == "ledger" and [desk.balance(each) for each in ("ann", "bo", "di")],
        ]
        answers, rebuilds = [], 0
        for step in steps:
            if (answer := answer_of(step)) == Code.REBUILD_NEEDED:
                rebuilds += 1 + len(desk.rebuild())
                answer = answer_of(step)
            answers.append(answer)
        return (answers, story(desk)), rebuilds


def _if_absent(source, target):
    return Path(target).exists() or shutil.copy(source, target)


def transactions_of(desk):
    return len(desk.do(cashier.list_transactions, "player ann", (0, 2**53), None, 1000, False)[0])


def placed_by_revenue(desk):
    today = datetime.now(UTC).date()
    return desk.do(revenue.read_revenue, today - timedelta(1), today + timedelta(2), (), {}).totals[0][
        "placed"
    ]


def answer_of(step):
    try:
        return step()
    except Refusal as refusal:
        return refusal.code


def work_off(desk):
    """What a worker does by itself: only what is scheduled."""
    reschedule(desk.store, desk.operator)
    for table in lease(desk.store, desk.operator, "alarms", 1000, 9)[0]:
        advance_table(desk.service, desk.operator, table)
    for stream in sorted(map(bytes.decode, desk.store.redis.zrange(Keys(desk.operator).marks, 0, -1))):
        catch_up_stream(desk.service, desk.operator, stream)
    desk.send()


def story(desk):
    """The log without its times and ids."""
    told = {}
    for stream, export in desk.exports().items():
        events = [json.loads(line) for line in export.splitlines()[1:]]
        stable = (
            {k: v for k, v in each["data"].items() if k not in UNSTABLE | {"closes_at"}} for each in events
        )
        told[stream] = [
            (each["type"], data, each.get("ledger")) for each, data in zip(events, stable, strict=True)
        ]
    return told


@pytest.fixture(scope="module")
def evening(tmp_path_factory):
    server = RedisServer()
    with peers.wallet() as wallet:
        evening = Evening(server, tmp_path_factory.mktemp("evening"), wallet)
        evening.unharmed = [evening.second_half(desk) for desk in evening.reset()]
        yield evening
    server.close()


def test_the_second_half_meets_every_rule(evening):
    for (answers, told), rebuilds in evening.unharmed:
        assert answers[2:5] == [Code.SPOT_LIMIT_REACHED, Code.PLAYER_EXCLUDED, Code.PLAYER_LIMIT_REACHED]
        assert (rebuilds, told["table/timed"][-1][0]) == (0, "round_opened")
        assert [kind for kind, *_ in told["table/t"]].count("round_settled") == 19


@pytest.mark.parametrize("kind", KINDS)
def test_a_lost_key_changes_no_answer_and_no_event(evening, kind):
    deleted = 0
    for desk, (unharmed, _) in zip(evening.reset(), evening.unharmed, strict=True):
        lost = [
            key
            for key in evening.client.keys(Keys(desk.operator).everything)
            if Keys.kind_of(key.decode()) == kind
        ]
        if not lost:
            continue
        deleted += evening.client.delete(*lost)
        if kind in FOUND_BY_THE_AUDIT:
            assert {each.partition(":")[0] for each in desk.server_audit()} == {"live_state_differs"}
            desk.rebuild()
        played, rebuilds = evening.second_half(desk)
        if kind == "table":
            # Without its state nobody knows whether Redis has restarted, so the open round is dealt as it stands.
            assert (rebuilds, played[0][2]) == (1, Code.BETTING_CLOSED)
        else:
            assert played == unharmed
        desk.rebuild()
        assert desk.server_audit() == []
    assert deleted
