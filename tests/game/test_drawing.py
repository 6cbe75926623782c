import csv
from itertools import product

import pytest

from sabot.game.drawing import STANDARD_DRAWING, OutOfCards, play_coup
from sabot.game.notation import NotACard, parse_cards
from tests.support.paths import public_data

# Banker's total down, Player's third card across; the last column is "Player stood".
TABLEAU = """
    0123456789 -
  0 DDDDDDDDDD D
  1 DDDDDDDDDD D
  2 DDDDDDDDDD D
  3 DDDDDDDD.D D
  4 ..DDDDDD.. D
  5 ....DDDD.. D
  6 ......DD.. .
  7 .......... .
"""
ROWS = [line.split()[1:] for line in TABLEAU.strip().splitlines()[1:]]


def deal(text):
    return play_coup(STANDARD_DRAWING, parse_cards(text))


def worth(value):
    return "KA23456789"[value] + "S"


def test_every_cell_of_the_drawing_table():
    for player, banker, third in product(range(10), repeat=3):
        coup = play_coup(STANDARD_DRAWING, map(worth, (player, banker, 0, 0, third, 1)))
        if player >= 8 or banker >= 8:
            expected = (2, 2)
        elif player <= 5:
            expected = (3, 3 if ROWS[banker][0][third] == "D" else 2)
        else:
            expected = (2, 3 if ROWS[banker][1] == "D" else 2)
        assert (len(coup.player), len(coup.banker)) == expected, (player, banker, third)


def test_coups_recorded_at_live_tables():
    rows = list(csv.DictReader(public_data("live-coups.csv").splitlines()))
    assert len(rows) == 293
    for row in rows:
        player, banker = tuple(row["player"].split()), tuple(row["banker"].split())
        order = [player[0], banker[0], player[1], banker[1], *player[2:], *banker[2:], "5S", "5S"]
        coup = play_coup(STANDARD_DRAWING, order)
        assert (coup.player, coup.banker, coup.winner) == (player, banker, row["winner"])


def test_banker_stands_on_three_against_an_eight():
    coup = deal("2S AH 3D 2C 8S 9H")
    assert (coup.player, coup.banker) == (("2S", "3D", "8S"), ("AH", "2C"))


def test_a_coup_never_invents_a_card():
    with pytest.raises(OutOfCards, match="card 5, for Player"):
        deal("2S AH 3D 2C")


@pytest.mark.parametrize("text", ["10h,as", "Th As", "T♥ A♠", " 10♥️;\tA♤ ", '"TH","AS"'])
def test_cards_are_read_as_people_type_them(text):
    assert parse_cards(text) == ["TH", "AS"]


@pytest.mark.parametrize("text", ["1S", "11H", "T", "AX"])
def test_what_is_no_card_is_named(text):
    with pytest.raises(NotACard, match=text):
        parse_cards(text)
