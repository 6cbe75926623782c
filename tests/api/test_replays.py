"""Shoes, and the house's own telling of a round."""

import json

from openapi_schema_validator import OAS31Validator

from sabot.app.history import replays
from sabot.audit.explain.steps import Working, tell_steps, work_out
from sabot.event import Event
from sabot.game.coup import Coup
from sabot.game.presets import STANDARD
from sabot.ids import MAX_INTEGER
from sabot.log.lines import Record
from sabot.table import events as e
from sabot.table.projection import RoundRecord
from tests.support.api import standard_payout
from tests.support.casino import SHORT_SHOES


def test_a_replay_grows_with_the_log_and_fits_its_schema(api):
    api.post("/currencies", {"currency": "uBTC", "exponent": 3}).ok()
    api.table(currency="uBTC")
    api.deposit("ann", 10_000, "uBTC").ok()
    wagers = {"player": 1000, "banker": 1010}
    bet, cancelled = (api.bet(1, "ann", wagers).ok()["bet"] for _ in range(api.open() + 1))
    api.post(f"/bets/{cancelled}/cancel").ok()
    path = "/tables/t/rounds/1/replay"
    early = api.get(f"{path}?bet={bet}", role="auditor").ok()
    assert [step["type"] for step in early["steps"]] == ["round_opened", "bet_placed"]
    assert early["bet"]["workings"]["banker"] == {"arithmetic": None, "due": None}

    api.deal(1)
    round_, replay = api.settled(1), api.get(f"{path}?bet={bet}").ok()
    logged = [each for each in api.events() if each["data"].get("round") == 1]
    assert [json.loads(step["line"]) for step in replay["steps"]] == [
        each for each in logged if each["data"].get("bet") != cancelled
    ]
    assert (replay["round"], replay["steps"][-1]["banker"]) == (round_, round_["banker"])
    for spot, working in replay["bet"]["workings"].items():
        assert working["due"] == standard_payout(round_["winner"], spot, wagers[spot])
    assert "1.010" in replay["bet"]["workings"]["banker"]["arithmetic"]
    listed = api.get(f"{path}/bets").ok()
    assert (listed["bets"][0]["status"], listed["bets"][1]) == ("cancelled", replay["bet"])
    assert listed["bets"][0]["workings"]["player"]["due"] is None

    components, shoes = api.get("//openapi.json").ok()["components"], api.get("/tables/t/shoes").ok()
    for name, reply in (("Replay", early), ("Replay", replay), ("WorkedBets", listed), ("Shoes", shoes)):
        validator = OAS31Validator({"$ref": f"#/components/schemas/{name}", "components": components})
        assert list(validator.iter_errors(reply)) == []
    assert [(each["status"], each["seed"]) for each in shoes["shoes"]] == [("waiting", None), ("live", None)]
    assert api.get(f"/tables/t/rounds/{api.open()}/replay?bet={bet}").refusal == (422, "invalid_request")
    assert api.get("/tables/t/rounds/3/replay").refusal == (404, "round_not_found")
    assert api.get("/tables/u/shoes").refusal == (404, "table_not_found")
    assert api.get(f"{path}/bets?limit=101").status == 422
    assert api.session("ann").get(f"{path}/bets").status == 403


class Novel(Event, frozen=True):
    type = "novel"


def told(*cards):
    coup, events = Coup(), [Novel()]
    for to, card in cards:
        coup = coup.with_card(to, card)
        events.append(e.CardDrawn(1, coup.size, card, "", to, 1))
    records = [Record(1, 0, each, None, b"{}") for each in (*events, e.RoundResolved(1, coup.winner))]
    steps = list(tell_steps(STANDARD, coup, records))
    assert steps[0].says is None
    assert not any(step.reasons for step in steps[:5])
    return [(step.says, [reason.partition(":")[0] for reason in step.reasons]) for step in steps[5:]]


def test_each_rule_is_told_at_the_event_that_it_explains():
    def first(*cards):
        return zip(("player", "banker") * 2, cards, strict=True)

    assert told(*first("2S", "AH", "3D", "2C"), ("player", "8S")) == [
        ("Player's third card is 8S.", ["Player has 5 and draws 8S"]),
        ("Tie on 3.", ["Banker has 3 and stands"]),
    ]
    assert told(*first("2S", "AH", "4D", "2C"), ("banker", "4S")) == [
        ("Banker's third card is 4S.", ["Player has 6 and stands", "Banker has 3 and draws 4S"]),
        ("Banker wins, 7 to 6.", []),
    ]
    assert told(*first("4S", "AH", "4D", "2C")) == [
        ("Player wins, 8 to 3.", ["Player has a natural 8, so neither hand draws."])
    ]


def test_a_round_that_breaks_its_rules_is_still_told():
    assert told(("banker", "2S"), *[("player", "AS")] * 4)[0][0] == "Player's extra card is AS."
    bet = e.BetPlaced("0" * 32, 1, "ann", "EUR", {"tie": 5, "moon": 5}, "")
    workings = work_out(STANDARD, RoundRecord(None, 0, "voided", ended_at=1), bet, str)
    assert (workings["tie"].due, workings["moon"]) == (5, Working("the table has no such spot"))


def every_page(desk, use_case, *arguments, limit):
    pages, before = [], MAX_INTEGER
    while before:
        page, before = desk.do(use_case, "t", *arguments, before, limit)
        pages.append(page)
    return pages


def test_bets_are_paged_past_another_round_s_settlements(desk, monkeypatch):
    monkeypatch.setattr(replays, "MAX_SEARCHED", 4)
    desk.table()
    desk.deposit("ann", 1000)
    desk.open()
    for _ in range(10):
        desk.bet(1, "ann", {"tie": 1})
    desk.deal(1)
    placed = [desk.bet(desk.open(), "ann", {"tie": 1}).bet]
    desk.work()
    placed += [desk.bet(2, "ann", {"tie": 1}).bet for _ in range(5)]
    pages = every_page(desk, replays.replay_bets, 2, limit=2)
    assert [bet.view.placed.bet for page in pages for bet in page] == placed[::-1]
    assert [] in pages


def test_shoes_and_replays_are_the_same_from_the_archive(archived):
    desk = archived
    desk.table(rules=SHORT_SHOES)
    for player in ("ann", "bo"):
        desk.deposit(player, 10**6)
    placed = desk.play(40)

    def read():
        return (
            [shoe for page in every_page(desk, replays.list_shoes, limit=2) for shoe in page],
            [desk.do(replays.replay_round, "t", bet.round, bet.bet) for bet in placed[:80:9]],
            every_page(desk, replays.replay_bets, 7, limit=4),
        )

    before = read()
    assert desk.archive() >= 256
    assert read() == before
    opened, seeds = (
        desk.events("round_opened"),
        {each.shoe: each.seed for each in desk.events("shoe_retired")},
    )
    assert [shoe.shoe for shoe in before[0]] == [each.shoe for each in desk.events("shoe_committed")][::-1]
    for shoe in before[0]:
        numbers = [each.round for each in opened if each.shoe == shoe.shoe] or [None]
        assert (shoe.first_round, shoe.last_round, shoe.seed) == (
            numbers[0],
            numbers[-1],
            seeds.get(shoe.shoe),
        )


def test_a_shoe_ends_where_it_did_though_the_next_was_never_played(desk, server):
    desk.table()
    desk.deal(desk.open())
    server.restart()
    desk.deal(desk.open())
    shoes, _ = desk.do(replays.list_shoes, "t", MAX_INTEGER, 9)
    assert [(each.first_round, each.last_round, each.retire_reason) for each in shoes[1:]] == [
        (2, 2, None),
        (None, None, "restart"),
        (1, 1, "restart"),
    ]
