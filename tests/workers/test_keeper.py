"""External checkpoints are written seldom, and a loss is noticed all the same."""

import shutil

import pytest

from sabot.app.history.keeping import CheckpointKeeper
from sabot.app.recovery import promotion
from sabot.errors import Refusal
from sabot.store.backends.folder import Folder
from sabot.store.connection import StoreError
from sabot.store.keyspace import Keys
from sabot.store.log.external_checkpoints import latest_checkpoints, read_external
from sabot.store.log.freeze import freeze, frozen_for
from sabot_workers.jobs import catch_up_stream

AN_HOUR = 3600


def deposit(desk, *keepers):
    desk.deposit("ann", 1)
    catch_up_stream(desk.service, desk.operator, "cashier")
    for keeper in keepers:
        keeper.keep(desk.operator)


def is_saved(desk):
    return read_external(desk.store, desk.operator).checkpoints == latest_checkpoints(
        desk.store, desk.operator
    )


def test_all_workers_together_write_once_in_a_pause_and_again_when_they_stop(archived, monkeypatch):
    desk, written, put = archived, [], Folder.put
    monkeypatch.setattr(Folder, "put", lambda *given: written.append(given[1]) or put(*given))
    keepers, pause = (
        [CheckpointKeeper(desk.store, AN_HOUR) for _ in range(3)],
        Keys(desk.operator).checkpoint_pause,
    )
    for _ in range(5):
        deposit(desk, *keepers)
    assert (len(written), is_saved(desk), keepers[1].waiting()) == (1, False, [desk.operator])

    desk.store.redis.delete(pause)
    for keeper in keepers:
        keeper.keep(desk.operator)
    assert (len(written), is_saved(desk)) == (2, True)
    deposit(desk, *keepers)
    keepers[2].keep(desk.operator, at_once=True)
    assert (len(written), is_saved(desk)) == (3, True)

    # The pause began while Redis's clock was a day ahead.
    desk.store.redis.expire(pause, 86_400)
    deposit(desk, *keepers)
    assert (len(written), is_saved(desk)) == (4, True)


@pytest.mark.parametrize("saw_the_outage", [True, False])
def test_a_loss_within_the_pause_freezes_the_operator_and_is_declared(
    archived, server, tmp_path, saw_the_outage
):
    desk, keeper = archived, CheckpointKeeper(archived.store, AN_HOUR)
    deposit(desk, keeper)
    shutil.copytree(server.folder / "appendonlydir", tmp_path / "old")
    deposit(desk, keeper)
    assert not is_saved(desk)
    server.process.kill()
    if saw_the_outage:
        with pytest.raises(StoreError):
            keeper.keep(desk.operator)
    shutil.copytree(tmp_path / "old", server.folder / "appendonlydir", dirs_exist_ok=True)
    server.start()
    if not saw_the_outage:
        # Meanwhile another history has grown past the one that was lost.
        for amount in (2, 3):
            desk.deposit("ann", amount)
        catch_up_stream(desk.service, desk.operator, "cashier")
        keeper.keep(desk.operator)
    with pytest.raises(Refusal, match="cashier lacks events"):
        desk.deposit("ann", 1)
    done = promotion.promote(desk.service, desk.operator, frozen_for(desk.store, desk.operator))
    assert [(each.stream, each.events_signed) for each in done.losses] == [("cashier", 2)]


def test_a_frozen_store_saves_nothing_that_waited(archived):
    desk, keeper = archived, CheckpointKeeper(archived.store, AN_HOUR)
    for _ in range(2):
        deposit(desk, keeper)
    freeze(desk.store, desk.operator, "it is a copy")
    with pytest.raises(Refusal):
        keeper.keep(desk.operator, at_once=True)
    assert (is_saved(desk), keeper.waiting()) == (False, [])
