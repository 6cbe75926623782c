"""Times in the wrong unit, and empty lists and objects in a change of rules."""

import pytest

from sabot.log.times import parse_moment

INVALID = (422, "invalid_request")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1798165512", "seconds"),
        ("1798165512.25", "seconds"),
        ("1798165512000000", "microseconds"),
        ("1801011212000000000", "nanoseconds"),
        ("202612251800", "a date"),
        ("2026", "a date"),
    ],
)
def test_a_time_in_another_unit_is_named(text, cause):
    with pytest.raises(ValueError, match=f"looks like {cause}"):
        parse_moment(text)


@pytest.mark.parametrize(
    "number", [0, 1, 946684800000, 1798165512000, 10**13 - 1, 10**15, 2**53 - 1, 10**16 - 1]
)
def test_milliseconds_and_the_usual_bounds_are_taken(number):
    assert parse_moment(str(number)) == number


def test_queries_and_bodies_refuse_other_units(api):
    for path in ("/players/ann/bets?from=1798165512", "/refusals?to=1798165512"):
        assert api.get(path).refusal == INVALID
    assert api.post("/audits", {"from": 1798165512}).refusal == INVALID
    assert api.post("/players/ann/exclusion", {"until": 3798165512000000}).refusal == INVALID


def test_empty_lists_and_objects_empty_their_setting(api):
    spots = {"spots": {"big": {"max": 9}, "tie": {"max": 9}}}
    api.table(
        rules={"side_bets": ["big", "small"], "last_coups": {"big": 9}},
        limits=spots | {"other_currencies": {"USD": spots}},
    )

    def change(**rules):
        return api.post("/tables/t/rules", {"rules": rules})

    assert change(pays={}).refusal == change(drawing={}).refusal == INVALID
    assert change(last_coups={}).ok()["rules"]["last_coups"] == {}
    assert change(last_coups={"big": 9}, pays={}).ok()["rules"]["last_coups"] == {"big": 9}
    table = change(side_bets=[]).ok()
    assert (table["rules"]["pays"].keys(), table["rules"]["last_coups"]) == ({"player", "banker", "tie"}, {})
    assert (
        table["limits"]["spots"].keys()
        == table["limits"]["other_currencies"]["USD"]["spots"].keys()
        == {"tie"}
    )
    assert not api.post("/tables/t/rules", {"limits": {}}).ok()["limits"].get("spots")
