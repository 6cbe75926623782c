"""Writes sample backups with a frozen operator, as a chain and whole: `python -m tests.golden.make_chain FOLDER`."""

import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from sabot.app.keyring import read_keyring
from sabot.app.operators.operators import create_operator
from sabot.app.recovery import promotion
from sabot.app.recovery.backups import back_up
from sabot.app.recovery.deployment import identity_of
from sabot.app.service import Service
from sabot.store.keyspace import LAST_BACKUP, Keys
from sabot.store.log.freeze import freeze
from sabot.store.unlogged.deployment import write_identity
from tests.golden.make import KEYS, settings_for
from tests.support.desk import Desk
from tests.support.dumps import dump
from tests.support.processes import RedisServer


def main(out):
    out.mkdir()
    with closing(RedisServer()) as server, tempfile.TemporaryDirectory() as scratch:
        service = Service(settings := settings_for(server, Path(scratch)))
        write_identity(
            store := service.store, identity_of(read_keyring(settings.secrets_file)), replace=False
        )
        create_operator(store, "default", KEYS)
        desk, other, chain = Desk(service, "default", KEYS), Desk(service, "other"), str(out / "chain")
        desk.table()
        for player in ("ann", "bo"):
            desk.deposit(player, 10_000)
        desk.play(1, bets=3)
        taken = [back_up(settings, chain, incremental=True)]
        desk.bet(desk.open(), "ann", {"tie": 5})
        freeze(store, "default", "a replica took over")
        taken += [back_up(settings, chain, incremental=True), back_up(settings, str(out / "whole"))]
        promotion.promote(service, "default", "a replica took over")
        desk.work()
        server.client.set(Keys(other.operator).stream("cashier"), "unreadable")
        taken.append(back_up(settings, chain, incremental=True))
        events = {str(Path(each.address).relative_to(out)): each.events["default"] for each in taken}
        (out / "events.json").write_text(json.dumps(events, indent=1) + "\n")
        (out / "state.json").write_text(json.dumps(dump(server.client, LAST_BACKUP), indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
