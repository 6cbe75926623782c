"""Own tables, held seats and free play where they meet the clock, a restart, a rebuild, the archive and a restore."""

import shutil
from dataclasses import replace

import pytest

from sabot.app.bets import ended, recall
from sabot.app.history import archiving
from sabot.app.operators.credentials import Visit
from sabot.app.recovery.promotion import frozen_operators, promote
from sabot.app.service import Service
from sabot.app.tables import clock, free_play, seats, tables
from sabot.audit.explain.search import Period
from sabot.auditor.downloads import download_period
from sabot.auditor.kept_checkpoints import keep_all, read_kept
from sabot.cli.inputs import audit_files
from sabot.errors import Code, Refusal
from sabot.log.streams import table_stream
from sabot.store import registry
from sabot.store.derived import tables as stored_tables
from sabot.store.derived.due_work import lease
from sabot.store.keyspace import Keys
from sabot.store.log import external_checkpoints, streams
from sabot.store.log.freeze import admit, save_external
from sabot.store.recovery.rebuild import operators_with_a_log
from sabot.store.recovery.rescheduling import reschedule
from sabot.store.unlogged.seat_holds import renew_holds
from sabot.table.solo import LEFT_OPEN_MS
from tests.support.desk import DirectClient
from tests.support.waiting import until


@pytest.fixture
def desk(archived):
    archived.table("solo", solo=True)
    archived.work("solo")
    return archived


@pytest.fixture
def resting(monkeypatch):
    """Every own table rests as soon as its work is done."""
    monkeypatch.setattr(streams, "AWAKE_SECONDS", -60)


def play(desk, player):
    table = desk.own_table(player)
    desk.deposit(player, 100)
    bet = desk.bet(number := desk.open(table), player, {"banker": 100}, table).bet
    desk.deal(number, table)
    # The first job's own payouts mark the table again.
    for _ in range(2):
        desk.work(table)
    return table, bet


def test_the_house_deals_a_round_that_is_left_open_even_if_its_alarm_is_lost(desk, monkeypatch):
    desk.deposit("ann", 100)
    desk.bet(desk.open(table := desk.own_table("ann")), "ann", {"tie": 100}, table)
    alarms, opened_at = Keys(desk.operator).alarms, desk.do(tables.read_table, table).round.opened_at
    for restore in (lambda: None, desk.rebuild):
        restore()
        assert desk.store.redis.zscore(alarms, table) == opened_at + LEFT_OPEN_MS
    desk.store.redis.delete(alarms)
    reschedule(desk.store, desk.operator)
    assert desk.store.redis.zscore(alarms, table)
    assert clock.advance_table(desk.service, desk.operator, table).table.open_round == 1
    monkeypatch.setattr(clock, "LEFT_OPEN_MS", 0)
    assert clock.advance_table(desk.service, desk.operator, table).table.round.phase == "over"
    desk.work(table)
    assert (len(desk.events("bet_settled", table)), desk.store.redis.zcard(alarms), desk.findings()) == (
        1,
        0,
        [],
    )


def test_a_resting_table_is_in_no_sweep_and_still_retires_its_shoes_after_a_restart(desk, server, resting):
    table, _ = play(desk, "ann")
    assert table_stream(table) not in streams.awake_streams(desk.store, desk.operator)
    server.restart()
    admit(desk.store, desk.operator)
    assert table_stream(table) not in lease(desk.store, desk.operator, "marks", 0, 100)[0]
    with pytest.raises(Refusal) as refused:
        desk.open(table)
    assert refused.value.code == Code.CLIENT_SEED_NEEDED
    assert [each.reason for each in desk.events("shoe_retired", table)] == ["restart"] * 2


def test_a_rested_table_leaves_redis_and_plays_on_from_the_archive(desk, resting, monkeypatch):
    monkeypatch.setattr(archiving, "REST_MS", -1000)
    table, bet = play(desk, "ann")
    for _ in range(2):
        assert desk.archive() and desk.store.redis.xlen(Keys(desk.operator).stream(table_stream(table))) == 1
        play(desk, "ann")
        assert desk.do(recall.recall_bet, bet).view.status == "settled"
        assert desk.rebuild() == []
        desk.work(table)
    assert [each.shoe for each in desk.events("round_opened", table)] == [1, 1, 1]
    assert (desk.findings(), desk.server_audit()) == ([], [])


@pytest.mark.parametrize("is_lost", [False, True])
def test_the_list_of_ended_bets_misses_no_own_table(desk, is_lost):
    def read(after):
        latest = int(desk.store.redis.hget(Keys(desk.operator).clock, "at"))
        until(lambda: desk.store.now_ms(desk.operator) > latest)
        page = desk.do(ended.list_ended_bets, (0, 2**53), after, 100)
        return [row.bet for row in page.bets], page.next

    bets = [play(desk, player)[1] for player in ("ann", "bo")]
    listed, cursor = read(None)
    if is_lost:
        desk.store.redis.delete(Keys(desk.operator).own_tables)
    later = play(desk, "ann")[1]
    assert (listed, read(cursor)[0]) == (bets, [later])


def test_a_store_that_went_back_declares_the_losses_of_tables_set_aside(desk, server, tmp_path, monkeypatch):
    def save():
        save_external(
            desk.store, desk.operator, external_checkpoints.latest_checkpoints(desk.store, desk.operator)
        )

    monkeypatch.setattr(external_checkpoints, "RECENT_OWN_TABLES", 1)
    players = ("ann", "bo", "cy", "di")
    own = [table_stream(play(desk, player)[0]) for player in players]
    shutil.copytree(server.folder / "appendonlydir", tmp_path / "old")
    for player in players:
        play(desk, player)
    save()
    monkeypatch.setattr(streams, "AWAKE_SECONDS", -60)
    save()
    assert external_checkpoints.read_set_aside(desk.store, desk.operator).keys() == {*own[:3]}
    assert external_checkpoints.read_external(desk.store, desk.operator).checkpoints.keys() & {*own} == {
        own[3]
    }
    server.process.kill()
    shutil.copytree(tmp_path / "old", server.folder / "appendonlydir", dirs_exist_ok=True)
    server.start()
    (cause,) = frozen_operators(desk.store).values()
    assert [loss.stream for loss in promote(desk.service, desk.operator, cause).losses] == sorted(own)


def test_free_play_is_counted_is_in_no_rebuild_and_is_deleted_in_the_end(desk):
    service = Service(replace(desk.service.settings, free_play_calls=2))
    for _ in range(2):
        free_play.start_free_play(service, desk.operator, "solo", Visit())
    with pytest.raises(Refusal, match="used up"):
        free_play.start_free_play(service, desk.operator, "solo", Visit())
    (_, operator), redis = registry.list_with_free_play(desk.store), desk.store.redis
    registry.delete_ended_free_play(desk.store)
    assert operators_with_a_log(desk.store) == [desk.operator] and redis.keys(f"*{operator}*")
    registry.register_free_play(desk.store, operator, 1)
    registry.delete_ended_free_play(desk.store)
    assert (redis.keys(f"*{operator}*"), registry.list_with_free_play(desk.store)) == ([], [desk.operator])


def test_a_held_seat_is_freed_once_its_player_stops_watching(desk):
    def seated():
        return set(desk.do(tables.read_table, "s").table.seating.players.values())

    desk.table("s", seats=3)
    for player, seconds in (("ann", 600), ("bo", 600), ("cy", None)):
        desk.do(seats.sit, "s", player, None, seconds, None)
    desk.store.redis.hset(Keys(desk.operator).seat_holds("s"), mapping={"ann": "600 1", "bo": "600 1"})
    renew_holds(desk.store, desk.operator, "s", ["bo", "cy"])
    assert seated() == {"bo", "cy"}
    desk.do(seats.sit, "s", "ann", None, None, None)
    assert (seated(), desk.findings()) == ({"ann", "bo", "cy"}, [])


def test_an_auditor_keeps_the_checkpoints_of_own_tables_and_gets_their_periods(desk, tmp_path):
    def kept_sizes():
        assert keep_all(client, tmp_path / "kept", keys).findings == []
        return [read_kept(path).checkpoint.size for path in (tmp_path / "kept").rglob(f"{table}.checkpoint")]

    client, keys, (table, _) = DirectClient(desk), [desk.service.signer.verifier_key], play(desk, "ann")
    (tmp_path / "kept").mkdir()
    for _ in range(2):
        assert kept_sizes() == kept_sizes() == [len(desk.events(table=table))]
        play(desk, "ann")
    period = Period(1, desk.store.now_ms(desk.operator))
    play(desk, "bo")
    (tmp_path / "period").mkdir()
    list(download_period(client, tmp_path / "period", period))
    assert audit_files([str(tmp_path / "period")], list(map(str, keys))).report.passes(strict=True)


def test_own_tables_have_a_limit(desk, monkeypatch):
    monkeypatch.setattr(stored_tables, "MAX_OWN_TABLES", 1)
    assert desk.own_table("ann") == desk.own_table("ann")
    with pytest.raises(Refusal, match="has 1 own tables"):
        desk.own_table("bo")
