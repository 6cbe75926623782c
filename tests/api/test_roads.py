import json

from tests.support.processes import sabot


def test_each_shoe_has_its_own_roads_as_soon_as_a_coup_is_dealt(api):
    api.table(rules={"decks": 6, "cut_card": 230})
    assert api.get("/tables/t/roads").ok()["bead_plate"] == {"marks": "", "cells": []}
    api.post(f"/tables/t/rounds/{api.open()}/void", {"reason": "x"}).ok()
    dealt = []
    while not dealt or dealt[-1]["shoe"] == 1:
        dealt.append(api.deal(api.open()))
    *first, second = ("".join(each["winner"][0].upper()) for each in dealt)
    assert api.get("/tables/t/roads").ok()["bead_plate"]["marks"] == second

    served, drawn = (
        api.get("/tables/t/shoes/1/roads").ok(),
        json.loads(sabot("roads", *first, "--json").stdout),
    )
    assert served["rounds"] == [each["round"] for each in dealt[:-1]]
    assert drawn.pop("statistics").items() < served["statistics"].items()
    assert drawn.items() < served.items()
    assert served["statistics"]["player_pairs"] == sum(
        e["player"]["cards"][0][0] == e["player"]["cards"][1][0] for e in dealt[:-1]
    )
    assert api.get("/tables/t/shoes/3/roads").ok()["rounds"] == []
    assert api.get("/tables/t/shoes/4/roads").refusal == (404, "shoe_not_found")
