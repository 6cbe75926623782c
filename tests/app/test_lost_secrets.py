import pytest

from sabot.app.recovery.deployment import initialise
from sabot.app.service import Service
from sabot.app.tables import rounds, tables
from sabot.errors import Refusal, Unusable
from sabot.store.keyspace import Keys
from tests.support.desk import Desk


def test_a_round_whose_secret_is_lost_is_abandoned_after_the_delay_and_the_audit_says_so(
    desk, deployed, server
):
    desk.table()
    desk.deposit("ann", 1000)
    desk.bet(desk.open(), "ann", {"player": 100})
    with pytest.raises(Refusal, match="not waiting for its cards"):
        desk.do(rounds.abandon_round, "t", 1, "no reason", None)
    deployed.secrets_file.unlink()
    with pytest.raises(Unusable, match="--secrets-lost"):
        initialise(deployed)
    initialise(deployed, secrets_lost=True)
    desk = Desk(Service(deployed), desk.operator, desk.keys)

    assert desk.do(tables.add_client_seed, "t", "seed", None, None).shoe == 3
    with pytest.raises(Refusal, match="has closed"):
        desk.bet(1, "ann", {"player": 100})
    with pytest.raises(Refusal, match="can only be abandoned"):
        desk.deal(1)
    with pytest.raises(Refusal, match="can be abandoned in"):
        desk.do(rounds.abandon_round, "t", 1, "disk lost", None)
    server.client.hincrby(Keys(desk.operator).clock, "at", 3_600_000)
    record = desk.do(rounds.abandon_round, "t", 1, "disk lost", None)
    assert (record.status, record.abandoned) == ("voided", True)
    assert desk.do(rounds.abandon_round, "t", 1, "again", None) == record

    desk.work()
    assert desk.balance("ann") == 1000
    assert desk.deal(desk.open()).opened.shoe == 3
    assert desk.findings() == ["shoe_not_revealed", "round_abandoned", "shoe_not_revealed"]
