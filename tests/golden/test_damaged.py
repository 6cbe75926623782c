"""Stores that an earlier release damaged after it lost a key. `make_damaged.py` says how each came about."""

import json

from sabot.app.service import Service
from tests.golden.make import settings_for
from tests.golden.make_damaged import CASES, keys_of
from tests.support.desk import Desk
from tests.support.dumps import load
from tests.support.paths import GOLDEN


def test_an_audit_finds_each_kind_of_damage(server, tmp_path):
    load(server.client, json.loads((GOLDEN / "damaged-1" / "store.json").read_text()))
    service = Service(settings_for(server, tmp_path))
    assert {operator: Desk(service, operator, keys_of(operator)).findings() for operator in CASES} == {
        "dropped": ["payout_missing"],
        "dropped-wallet": ["payout_missing"],
        "settled-twice": ["misplaced_event"],
        "forked": ["wrong_balance"],
        "open": [],
    }
