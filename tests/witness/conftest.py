from dataclasses import replace

import pytest

from sabot.app.service import Service
from tests.support.casino import SHORT_SHOES
from tests.support.desk import Desk, witness_settings
from tests.support.outside_witness import outside_witness


@pytest.fixture
def witness():
    with outside_witness() as running:
        yield running


def witnessed_by(desk, *witnesses):
    settings = replace(desk.service.settings, witnesses=witness_settings(*witnesses))
    return Desk(Service(settings), desk.operator, desk.keys)


def opened(desk):
    desk.table(rules=SHORT_SHOES)
    for player in ("ann", "bo"):
        desk.deposit(player, 10**6)
    return desk


@pytest.fixture
def house(archived, witness):
    (desk := opened(witnessed_by(archived, witness))).introduce(witness)
    desk.witness()
    return desk
