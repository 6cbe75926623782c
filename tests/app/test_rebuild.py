import json

import pytest

from sabot.app.bets import cancelling
from sabot.app.bets.settlement import BETS_PER_APPEND, settle_table
from sabot.app.monitoring.doctor import examine
from sabot.app.recovery.rebuild import rebuild
from sabot.app.tables import rounds, tables
from sabot.app.tables.clock import advance_table
from sabot.app.tables.seats import change_seating
from sabot.errors import Refusal, Unusable
from sabot.store.keyspace import Keys
from sabot.store.recovery.rebuild import Rebuild
from sabot.table import seats
from sabot.table.limits import Limits
from tests.support.dumps import dump


@pytest.fixture
def busy(desk):
    """Settled, voided, half-settled and open rounds, with seats, seeds, cancellations and a timed table."""
    desk.table(limits=Limits(max=10**6, max_loss=10**6), seats=3)
    desk.table("timed", betting_seconds=600)
    advance_table(desk.service, desk.operator, "timed")
    desk.deposit("ann", 10**6)
    desk.do(change_seating, "t", lambda seating: seats.sit(seating, "ann", None), None)
    for number, count in enumerate((2, 2, BETS_PER_APPEND + 60, 3), 1):
        desk.open()
        placed = [desk.bet(number, "ann", {"banker": 10 + n}).bet for n in range(count)]
        desk.do(cancelling.cancel_bet, placed[1], None)
        desk.do(tables.add_client_seed, "t", str(number), None, None)
        if number < 4:
            desk.do(rounds.void_round, "t", 2, "why", None) if number == 2 else desk.deal(number)
        if number < 3:
            desk.work()
    settle_table(desk.service, desk.operator, "t", seconds=0)
    desk.exports()
    return desk


def comparable(client):
    """Without what a rebuild rightly changes: versions, marks, and the order of keys. Returns are in no log."""
    state = {
        key: value for key, value in dump(client).items() if ":mark" not in key and ":returns:" not in key
    }
    for key, value in state.items():
        if ":table:" in key and ":log:" not in key and "hash" in value:
            value["hash"]["state"] = json.loads(value["hash"]["state"])
            for field in ("version", "incarnation", *["settled"] * key.endswith("timed")):
                value["hash"].pop(field, None)
        if key.endswith("}:house"):
            value["hash"].pop("generation", None)
        if ":retry:" in key:
            value["expires_at"] = client.pexpiretime(key)
    return state


def test_everything_but_the_log_can_be_thrown_away(busy, deployed, server):
    before = comparable(server.client)
    server.client.delete(*(key for key in before if ":log:" not in key))
    assert [operator for operator, *_ in rebuild(deployed)] == [busy.operator]
    assert comparable(server.client) == before
    busy.deal(4)
    busy.work()
    assert busy.findings() == []
    assert server.client.hget(Keys(busy.operator).accounts("ann"), "EUR:pending") == b"0"


def test_what_was_tampered_with_is_put_right_and_the_open_round_goes_on(busy, deployed, server):
    before, keys = comparable(server.client), Keys(busy.operator)
    server.client.hincrby(keys.accounts("ann"), "EUR:balance", 5)
    server.client.hset(keys.accounts("eve"), "EUR:balance", 5)
    server.client.hset(keys.house, "key:stolen", "admin")
    server.client.hset(keys.tree("table/t"), "edge", "rubbish")
    list(rebuild(deployed, busy.operator))
    assert comparable(server.client) == before
    assert busy.bet(4, "ann", {"tie": 1}).round == 4


def test_an_interrupted_rebuild_leaves_the_operator_frozen_until_one_finishes(busy, deployed):
    with pytest.raises(KeyboardInterrupt), Rebuild(busy.store, busy.operator, 1).rebuilding():
        raise KeyboardInterrupt
    with pytest.raises(Refusal, match="frozen"):
        busy.deposit("ann", 1)
    list(rebuild(deployed))
    assert busy.deposit("ann", 1) > 0


def test_a_rebuild_that_stalled_past_its_lock_cannot_undo_later_play(busy, server):
    stalled, before = Rebuild(busy.store, busy.operator, 1), busy.balance("ann")
    finish = stalled.derivation.finish

    def stall():
        server.client.delete(Keys(busy.operator).rebuilding)
        busy.rebuild()
        busy.deposit("ann", 7)
        finish()

    stalled.derivation.finish = stall
    with pytest.raises(Unusable, match="lost its lock"), stalled.rebuilding():
        stalled.run(stalled.streams())
    assert (busy.balance("ann"), busy.server_audit()) == (before + 7, [])


def test_the_doctor_sees_that_an_operator_s_settings_are_lost(desk, deployed, server):
    server.client.delete(Keys(desk.operator).house)
    (check,) = [each for each in examine(deployed) if each.subject == f"operator {desk.operator}"]
    assert (check.level, "sabot rebuild" in check.advice) == ("fault", True)


def test_nothing_is_deleted_for_a_log_with_a_hole(busy, deployed, server):
    server.client.xdel(Keys(busy.operator).stream("table/t"), "7-0")
    before = dump(server.client)
    with pytest.raises(Unusable, match="lacks event 7"):
        list(rebuild(deployed))
    assert dump(server.client) == before
