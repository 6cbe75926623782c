import hmac
import json
from collections import Counter
from itertools import islice
from pathlib import Path

import pytest

from sabot.game import shoe
from sabot.game.cards import DECK
from sabot.game.drawing import STANDARD_DRAWING, play_coup
from sabot.game.presets import STANDARD

VECTORS = json.loads((Path(__file__).parent / "shoe-vectors.json").read_text())


@pytest.fixture(params=VECTORS[:2], ids=lambda vector: vector["name"])
def vector(request):
    return request.param


def dealt(vector):
    return [
        card
        for card, _ in shoe.deal_shoe(
            bytes.fromhex(vector["seed"]), vector["decks"], bytes.fromhex(vector["salt"])
        )
    ]


def test_the_chain_and_salt_match_the_vector(vector):
    links = shoe.chain(bytes.fromhex(vector["seed"]), vector["decks"])
    assert [link.hex() for link in links[:4]] == [vector["commitment"], *vector["first_links"]]
    assert shoe.mix_salt(links[0], map(shoe.hash_client_seed, vector["client_seeds"])).hex() == vector["salt"]


def test_every_card_matches_the_vector(vector):
    assert dealt(vector) == vector["cards"].split()
    assert Counter(dealt(vector)) == dict.fromkeys(DECK, vector["decks"])


def test_burn_results_and_cut_card_match_the_vector(vector):
    cards = dealt(vector)
    drawn, results, was_last = shoe.burn_count(cards[0]), "", False
    assert drawn == vector["burned"]
    while not was_last:
        was_last = STANDARD.is_last_coup(len(cards) - drawn)
        coup = play_coup(STANDARD_DRAWING, islice(cards, drawn, None))
        drawn, results = drawn + coup.size, results + coup.winner[0].upper()
    assert (results, drawn) == (vector["results"], vector["cards_drawn"])


@pytest.mark.parametrize(("turned", "count"), [("AS", 2), ("9H", 10), ("TD", 11), ("KC", 11)])
def test_a_burn_is_the_turned_card_and_that_many_more(turned, count):
    assert shoe.burn_count(turned) == count


def test_a_draw_outside_the_unbiased_range_is_tried_again():
    # No real shoe meets this case, so ask for a range that rejects nearly half of all draws.
    left, salt = 2**255 + 1, bytes(32)

    def draw(link, attempt):
        return int.from_bytes(
            hmac.digest(link, b"sabot/card/v1" + salt + shoe.NO_BEACON + bytes([attempt]), "sha256")
        )

    link = next(
        link for link in (bytes([n]) * 32 for n in range(256)) if draw(link, 0) >= left > draw(link, 1)
    )
    assert shoe.pick(link, salt, shoe.NO_BEACON, left) == draw(link, 1)
