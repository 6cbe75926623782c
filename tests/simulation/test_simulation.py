import os

import pytest

from sabot.app import settlement
from sabot.app.service import Service
from sabot.store.append import Append
from tests.simulation.run import simulate

SEEDS = [int(os.environ["SIMULATION_SEED"])] if "SIMULATION_SEED" in os.environ else range(10)


@pytest.fixture
def service(deployed, monkeypatch):
    # So that rounds are paid in several appends, between which a job can be lost or overtaken.
    monkeypatch.setattr(settlement, "BETS_PER_APPEND", 2)
    return Service(deployed)


def test_money_follows_the_model_whatever_is_lost_or_doubled(service):
    for simulation in (simulate(service, seed) for seed in SEEDS):
        assert simulation.lost > 10
        assert simulation.model.results


def test_a_seed_repeats_its_run(service, server):
    first = simulate(service, 1, steps=60)
    server.client.delete(*server.client.keys("*{seed-1}*"))
    second = simulate(Service(service.settings), 1, steps=60)
    assert (vars(second.model), second.lost) == (vars(first.model), first.lost)


def forget_where_settlement_stood(monkeypatch):
    expect = Append.expect
    monkeypatch.setattr(
        Append,
        "expect",
        lambda self, key, field, *more: field == "settled" or expect(self, key, field, *more),
    )


def forget_retry_keys(monkeypatch):
    monkeypatch.setattr(Append, "remember", lambda *_: None)


@pytest.mark.parametrize("plant", [forget_where_settlement_stood, forget_retry_keys])
def test_a_planted_bug_is_caught_and_its_seed_is_named(service, monkeypatch, plant):
    plant(monkeypatch)
    with pytest.raises(AssertionError, match=r"(balance|answer|payout_doubled).*SIMULATION_SEED=\d+"):
        for seed in range(10):
            simulate(service, seed)
