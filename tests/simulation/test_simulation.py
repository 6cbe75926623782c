import os
from functools import cache

import pytest

from sabot.app.bets import settlement
from sabot.store.log.append import Append
from tests.simulation.run import simulate

pytestmark = pytest.mark.beacon

# For a longer search, list several: SIMULATION_SEED="$(seq 2 50)".
SEEDS = [int(seed) for seed in os.environ.get("SIMULATION_SEED", "0 1").split()]

AT_LEAST = {
    "lost": 20,
    "overtaken": 10,
    "restarts": 4,
    "restart in a command": 1,
    "restart in a settlement": 1,
    "rebuild in a command": 2,
    "rebuild in a settlement": 2,
    "rebuild in a transfer": 1,
    "half rebuilt": 5,
    "archived events": 256,
    "table lines out of Redis": 256,
    "indexed bets out of Redis": 1,
    "placed in a batch": 20,
    "refused in a batch": 3,
    "repeated in a batch": 1,
    "wallet faults": 3,
    "wallet wins": 1,
    "wallet rollbacks": 1,
    "beacon rounds": 1,
    "beacon bets": 1,
}

# A run takes seconds, so the tests that plant no bug share theirs.
first_run = cache(simulate)


@pytest.fixture(autouse=True)
def small_payments(monkeypatch):
    # So that rounds are paid in several appends, between which a job can be lost or overtaken.
    monkeypatch.setattr(settlement, "BETS_PER_APPEND", 2)


@pytest.mark.parametrize("seed", SEEDS)
def test_money_follows_the_model_whatever_is_lost_doubled_restarted_or_rebuilt(seed):
    counts = first_run(seed).counts
    assert not {what: counts[what] for what, least in AT_LEAST.items() if counts[what] < least}


def test_a_seed_repeats_its_run_except_at_the_beacon_table():
    assert simulate(SEEDS[0]).seeded == first_run(SEEDS[0]).seeded


def drop_both_guards_against_paying_twice(monkeypatch):
    def expect(self, key, field, *more, **options):
        if field != "settled" and not options:
            real(self, key, field, *more)

    real = Append.expect
    monkeypatch.setattr(Append, "expect", expect)


def forget_retry_keys(monkeypatch):
    monkeypatch.setattr(Append, "remember", lambda *_: None)


@pytest.mark.parametrize("plant", [drop_both_guards_against_paying_twice, forget_retry_keys])
def test_a_planted_bug_is_caught_and_its_seed_is_named(monkeypatch, plant):
    plant(monkeypatch)
    symptom = r"balance|answer|payout_doubled|MISPLACED_EVENT|settled with [1-9]"
    with pytest.raises(AssertionError, match=rf"({symptom}).*SIMULATION_SEED=\d+"):
        for seed in range(10):
            simulate(seed)
