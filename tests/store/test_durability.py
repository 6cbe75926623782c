"""What happens when a store goes back in time, or a replica takes over."""

import shutil
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from sabot.api.application import create_app
from sabot.app.history import exports as logs
from sabot.app.keyring import read_keyring
from sabot.app.operators import credentials
from sabot.app.recovery import promotion
from sabot.app.recovery.backups import take_backup
from sabot.app.recovery.deployment import check_deployment, identity_of, initialise
from sabot.app.recovery.reading import Backup
from sabot.app.recovery.rebuild import rebuild
from sabot.app.recovery.restore import restore
from sabot.app.recovery.rotation import rotate_master_secret, rotate_signing_key
from sabot.app.service import Service, open_store
from sabot.app.settings import Settings
from sabot.errors import Refusal, Unusable
from sabot.house.idempotency import Idempotency
from sabot.store import connection
from sabot.store.connection import StoreError
from sabot.store.log.external_checkpoints import latest_checkpoints
from sabot.store.log.freeze import save_external
from sabot.store.unlogged.deployment import set_restore_stage
from tests.support.api import audit
from tests.support.casino import SHORT_SHOES
from tests.support.desk import Desk
from tests.support.processes import RedisServer
from tests.support.sentinel import replicated
from tests.support.waiting import until


@contextmanager
def unmounted(desk):
    path = Path(desk.service.settings.archive)
    away = path.rename(path.with_name("away"))
    path.mkdir()
    yield
    path.rmdir()
    away.rename(path)


def test_nothing_is_archived_into_a_bare_mount_point(archived):
    archived.table(rules=SHORT_SHOES)
    for player in ("ann", "bo"):
        archived.deposit(player, 10**6)
    archived.play(40)
    with unmounted(archived), pytest.raises(StoreError, match="lacks deployment"):
        archived.archive()
    assert archived.archive()


def test_a_copy_of_redis_s_files_is_frozen_while_the_original_answers(desk, server):
    desk.table()
    desk.open()
    with closing(RedisServer()) as copy:
        copy.process.kill()
        shutil.copytree(server.folder / "appendonlydir", copy.folder / "appendonlydir", dirs_exist_ok=True)
        copy.start()
        with pytest.raises(Refusal, match="which still runs"):
            Desk(Service(replace(desk.service.settings, redis_url=copy.url)), desk.operator, desk.keys).open()
    assert desk.deal(1).winner


def test_an_unfinished_restore_blocks_all_else_and_a_finished_one_takes_rotated_secrets(
    desk, deployed, tmp_path
):
    take_backup(desk.service, check_deployment(deployed), tmp_path / "backup")
    key, secret_id = rotate_signing_key(deployed), rotate_master_secret(deployed)
    with closing(RedisServer()) as server:
        settings = replace(deployed, redis_url=server.url)
        restore(settings, Backup(tmp_path / "backup"))
        set_restore_stage(open_store(settings), "loading")
        for command in (check_deployment, initialise, lambda given: list(rebuild(given))):
            with pytest.raises(Unusable, match="has not finished"):
                command(settings)
        restore(settings, Backup(tmp_path / "backup"))
        identity = check_deployment(settings)
        assert (identity.verifier_key, identity.secret_ids[-1]) == (key, secret_id)
        with pytest.raises(Refusal, match="frozen"):
            rotate_master_secret(settings)
        assert check_deployment(deployed) == identity == identity_of(read_keyring(deployed.secrets_file))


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
    save_external(desk.store, desk.operator, latest_checkpoints(desk.store, desk.operator))

    for epoch in (2, 3):
        server.process.kill()
        shutil.copytree(tmp_path / "old", server.folder / "appendonlydir", dirs_exist_ok=True)
        server.start()
        with unmounted(desk), pytest.raises(StoreError, match="lacks deployment"):
            desk.deal(1)
        for act in (partial(desk.deposit, "ann", 1), partial(desk.deal, 1), desk.work, desk.exports):
            with pytest.raises(Refusal, match="is frozen"):
                act()
        list(rebuild(desk.service.settings))
        (cause,) = promotion.frozen_operators(desk.store).values()
        assert desk.events("card_drawn")[-1].to == "burn"
        if epoch == 3:
            with pytest.raises(Unusable, match="pass --epoch 3"):
                promotion.promote(desk.service, desk.operator, cause)
        assert promotion.promote(desk.service, desk.operator, cause, 3 if epoch == 3 else None).epoch == epoch
        desk = Desk(desk.service, desk.operator, desk.keys)
        with pytest.raises(Refusal, match="closed"):
            desk.bet(1, "ann", {"tie": 1})
        list(rebuild(desk.service.settings))
        assert desk.do(logs.read_checkpoint, "cashier").split("\n")[0].endswith(f"/{epoch}/cashier")
        assert set(desk.findings()) == {"events_lost"}
    both = audit(desk.service.signer.verifier_key, *before.values(), *desk.exports().values())
    assert "events_lost" in [each.code for each in both.findings]


@pytest.fixture
def pair(tmp_path, monkeypatch):
    """A primary and its replica."""
    monkeypatch.setattr(connection, "REPLICA_WAIT_MS", 500)
    with ExitStack() as cleanup:
        yield replicated(tmp_path, cleanup)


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


def test_a_bet_waits_for_the_replica_once(pair, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "REPLICA_WAIT_MS", 2000)
    primary, _ = pair
    desk = deploy(primary, tmp_path, replicas=1)
    client = create_app(desk.service).test_client()
    primary.client.config_resetstat()
    for key in "abc":
        headers = {"Authorization": f"Bearer {desk.keys['admin']}", "Idempotency-Key": key}
        body = {"player_id": "ann", "wagers": {"tie": 5}}
        assert client.post("/v1/tables/t/rounds/1/bets", json=body, headers=headers).status_code == 201
    assert primary.client.info("commandstats")["cmdstat_wait"]["calls"] == 3


def test_a_write_and_its_wait_never_go_to_two_primaries_behind_one_address(server):
    with closing(RedisServer()) as other:
        (address := server.folder / "address").symlink_to(server.folder / "redis.sock")
        store = connection.Store(f"unix://{address}", replicas=1)
        store.of("a").set("sabot:{a}:written", 1)
        pool = store.redis.connection_pool
        old = pool.get_connection()
        address.unlink()
        address.symlink_to(other.folder / "redis.sock")
        store.redis.ping()
        pool.release(old)
        with pytest.raises(StoreError, match="moved to another server"):
            store.confirm("a")
        assert store.of("a").get("sabot:{a}:written") is None


@pytest.mark.parametrize("replicas", [0, 1])
def test_a_failover_freezes_unless_writes_waited_for_the_replica(pair, tmp_path, replicas):
    primary, replica = pair
    desk = deploy(primary, tmp_path, replicas)
    until(lambda: primary.client.set("x", 2) and primary.client.wait(1, 100))
    primary.kill()
    replica.client.replicaof("NO", "ONE")
    settings = replace(desk.service.settings, redis_url=replica.url)
    assert len(promotion.frozen_operators(Service(settings).store)) == 1 - replicas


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
    retries = [Idempotency.of(str(n), [n]) for n in range(2)]
    issued = [
        desk.do(*request, idempotency)[1] for request, idempotency in zip(requests, retries, strict=True)
    ]
    shutil.copy(deployed.secrets_file, tmp_path / "old.json")

    secret_id = rotate_master_secret(deployed)
    with pytest.raises(Unusable, match="does not hold the secrets"):
        check_deployment(replace(deployed, secrets_file=tmp_path / "old.json"))
    desk = Desk(Service(deployed), desk.operator, desk.keys)
    assert [
        desk.do(*request, idempotency)[1] for request, idempotency in zip(requests, retries, strict=True)
    ] == issued
    desk.play(40, bets=2)
    assert [each.secret_id == secret_id for each in desk.events("shoe_committed")][:3] == [False, False, True]
    assert desk.findings() == []
