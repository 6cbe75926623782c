import json
import random
import statistics
import subprocess

import pytest

from sabot.game.cards import DECK
from sabot.game.shoe import deal_shoe
from sabot.lab.randomness import ShuffleTests
from tests.support.processes import BIN, sabot


def results(shoes, decks=6):
    tests = ShuffleTests(decks)
    for shoe in shoes:
        tests.add(shoe)
    return {each.test: each for each in tests.results()}


def failed(shoes):
    return {test for test, result in results(shoes).items() if not result.passed}


def fair(dice, decks=6):
    return dice.sample(DECK * decks, 52 * decks)


def test_the_production_shuffle_passes():
    assert failed([card for card, _ in deal_shoe(n.to_bytes(32), 6, bytes(32))] for n in range(600)) == set()


def swap_with_any_place(dice):
    shoe = sorted(DECK * 6)
    for here in range(len(shoe)):
        there = dice.randrange(len(shoe))
        shoe[here], shoe[there] = shoe[there], shoe[here]
    return shoe


def with_a_clump(key):
    def shuffle(dice):
        shoe = fair(dice)
        shoe[:8] = sorted(shoe[:8], key=key)
        return shoe[(cut := dice.randrange(len(shoe))) :] + shoe[:cut]

    return shuffle


@pytest.mark.parametrize(
    ("shuffle", "test"),
    [
        (swap_with_any_place, "card_by_position"),
        (with_a_clump(lambda card: card[1] in "HD"), "runs"),
        (with_a_clump(DECK.index), "serial_correlation"),
    ],
)
def test_each_test_fails_a_shuffle_with_its_kind_of_bias(shuffle, test):
    dice = random.Random(1)
    assert test in failed(shuffle(dice) for _ in range(2000))


def test_on_a_fair_shuffle_each_score_is_standard_normal():
    dice = random.Random(2)
    runs = [results((fair(dice, 1) for _ in range(260)), decks=1) for _ in range(100)]
    for scores in ([run[test].z for run in runs] for test in runs[0]):
        assert abs(statistics.mean(scores)) < 0.3
        assert 0.8 < statistics.stdev(scores) < 1.2


def test_the_command_writes_whole_shoes_and_bytes_and_fails_its_biased_control():
    shoes = sabot("rng", "shuffles", "--count", 260, "--decks", 6).stdout
    assert len(set(shoes.splitlines())) == 260
    assert json.loads(sabot("rng", "test", "--file", "-", "--json", input=shoes).stdout)["shuffles"] == 260
    assert "line 1 is not" in sabot("rng", "test", "--file", "-", input=shoes[3:]).stderr
    assert len(subprocess.check_output([BIN / "sabot", "rng", "bytes", "--count", "20000"])) == 20_000
    biased = sabot("rng", "test", "--biased", "--count", 500)
    assert (biased.returncode, biased.stdout.count("FAIL")) == (1, 3)
