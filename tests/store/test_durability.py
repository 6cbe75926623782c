"""What happens when a store goes back in time, or a replica takes over."""

import shutil
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import pytest

from sabot.api.application import create_app
from sabot.app import credentials, logs, promotion
from sabot.app.deployment import check_deployment, initialise
from sabot.app.rebuild import rebuild
from sabot.app.rotation import rotate_master_secret
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.errors import Refusal, Unusable
from sabot.house.retries import Retry
from sabot.store import connection
from sabot.store.admission import keep_outside, latest_checkpoints
from sabot.store.connection import StoreError
from tests.support.api import audit
from tests.support.cluster import TcpServer
from tests.support.desk import Desk
from tests.support.waiting import until


def test_a_store_that_went_back_is_frozen_until_it_is_promoted_and_never_reuses_an_epoch(
    archived, server, tmp_path
):
    desk = archived
    desk.table()
    desk.deposit("ann", 100)
    desk.open()
    shutil.copytree(server.folder / "appendonlydir", tmp_path / "old")
    desk.deal(1)
    desk.work()
    before = desk.exports()
    keep_outside(desk.store, desk.operator, latest_checkpoints(desk.store, desk.operator))

    for epoch in (2, 3):
        server.process.kill()
        shutil.copytree(tmp_path / "old", server.folder / "appendonlydir", dirs_exist_ok=True)
        server.start()
        for act in (partial(desk.deposit, "ann", 1), partial(desk.deal, 1), desk.work, desk.exports):
            with pytest.raises(Refusal, match="operator is frozen"):
                act()
        list(rebuild(desk.service.settings))
        (cause,) = promotion.held_operators(desk.store).values()
        assert desk.events("card_drawn")[-1].to == "burn"
        assert promotion.promote(desk.service, desk.operator, cause).epoch == epoch
        desk = Desk(desk.service, desk.operator, desk.keys)
        with pytest.raises(Refusal, match="closed"):
            desk.bet(1, "ann", {"tie": 1})
        list(rebuild(desk.service.settings))
        assert desk.do(logs.read_checkpoint, "cashier").split("\n")[0].endswith(f"/{epoch}/cashier")
        assert set(desk.findings()) == {"events_lost"}
    both = audit(desk.service.signer.verifier_key, *before.values(), *desk.exports().values())
    assert "history_rewritten" in [each.code for each in both.findings]


@pytest.fixture
def pair(tmp_path, monkeypatch):
    """A primary and its replica."""
    monkeypatch.setattr(connection, "REPLICA_WAIT_MS", 500)
    with ExitStack() as cleanup:
        cleanup.callback((primary := TcpServer(tmp_path / "a", "pw")).kill)
        cleanup.callback(
            (replica := TcpServer(tmp_path / "b", "pw", replicaof=f"127.0.0.1 {primary.port}")).kill
        )
        until(lambda: primary.has_a_replica() and replica.client.info()["master_link_status"] == "up")
        yield primary, replica


def deploy(primary, tmp_path, replicas):
    settings = Settings(primary.url, primary.url, tmp_path / "secrets.json", replicas=replicas)
    initialise(replace(settings, replicas=0))
    desk = Desk(Service(replace(settings, replicas=0)))
    until(lambda: primary.client.set("x", 1) and primary.client.wait(1, 100))
    desk = Desk(Service(settings), desk.operator, desk.keys)
    desk.table()
    desk.deposit("ann", 100)
    desk.open()
    return desk


def test_what_no_replica_has_is_not_acknowledged_shown_dealt_or_signed(pair, tmp_path):
    primary, replica = pair
    desk = deploy(primary, tmp_path, replicas=1)
    client = create_app(desk.service).test_client()
    headers = {"Authorization": f"Bearer {desk.keys['admin']}", "Idempotency-Key": "k"}

    def bet():
        return client.post(
            "/v1/tables/t/rounds/1/bets", json={"player_id": "ann", "wagers": {"tie": 5}}, headers=headers
        )

    replica.kill()
    replies = [bet(), bet(), client.get("/v1/players/ann/balances", headers=headers)]
    assert [(each.status_code, each.json["code"]) for each in replies] == [(503, "store_unavailable")] * 3
    for act in (lambda: desk.deal(1), desk.exports):
        with pytest.raises(StoreError, match="0 of 1 replicas"):
            act()
    assert desk.events()[-1].type == "betting_closed"
    replica.start()
    assert until(lambda: (reply := bet()).status_code == 201 and reply).json["balance"] == 95


@pytest.mark.parametrize("replicas", [0, 1])
def test_a_failover_freezes_unless_writes_waited_for_the_replica(pair, tmp_path, replicas):
    primary, replica = pair
    desk = deploy(primary, tmp_path, replicas)
    until(lambda: primary.client.set("x", 2) and primary.client.wait(1, 100))
    replica.client.replicaof("NO", "ONE")
    settings = replace(desk.service.settings, redis_url=replica.url)
    assert len(promotion.held_operators(Service(settings).store)) == 1 - replicas


def test_what_was_read_from_one_server_is_not_acted_on_at_its_successor(pair, tmp_path):
    primary, _ = pair
    desk = deploy(primary, tmp_path, replicas=1)
    desk.balance("ann")
    primary.kill()
    primary.start()
    with pytest.raises(StoreError, match=r"replaced|moved"):
        desk.deposit("ann", 1)
    assert until(lambda: primary.has_a_replica()) and desk.balance("ann") == 100


def test_a_new_master_secret_seeds_later_shoes_and_all_that_the_old_one_made_still_works(
    desk, deployed, tmp_path
):
    desk.table(rules={"decks": 6, "cut_card": 260})
    for player in ("ann", "bo"):
        desk.deposit(player, 10**6)
    desk.play(1)
    requests = [(credentials.issue_key, "auditor", None), (credentials.mint_session, "ann", "EUR", 600, None)]
    retries = [Retry.of(str(n), [n]) for n in range(2)]
    issued = [desk.do(*request, retry)[1] for request, retry in zip(requests, retries, strict=True)]
    shutil.copy(deployed.secrets_file, tmp_path / "old.json")

    secret_id = rotate_master_secret(deployed)
    with pytest.raises(Unusable, match="does not hold the secrets"):
        check_deployment(replace(deployed, secrets_file=tmp_path / "old.json"))
    desk = Desk(Service(deployed), desk.operator, desk.keys)
    assert [desk.do(*request, retry)[1] for request, retry in zip(requests, retries, strict=True)] == issued
    desk.play(40, bets=2)
    assert [each.secret_id == secret_id for each in desk.events("shoe_committed")][:3] == [False, False, True]
    assert desk.findings() == []
