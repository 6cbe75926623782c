"""The partition drill needs root, so only its judge is tested here: on a true log, and on logs that were changed."""

import json

from ops.drills._sightings import BET_ON_SEEN, CONTRADICTED, FORKED, MISFED, SHOWN_TWICE, Sightings


def test_each_kind_of_contradiction_is_found(api):
    api.table()
    api.deposit("ann", 100).ok()
    replies = {"bet": api.bet(api.open(), "ann", {"tie": 5}), "deal": api.post("/tables/t/rounds/1/deal")}
    api.settled(1)
    replies |= {"table": api.get("/tables/t"), "checkpoint": api.get("/tables/t/checkpoint")}
    log = api.export().decode().splitlines()[1:]

    def changed(kind, change):
        events = list(map(json.loads, log))
        change(event := [each for each in events if each["type"] == kind][-1])
        return [json.dumps(each) if each is event else line for each, line in zip(events, log, strict=True)]

    def found(source, final):
        seen = Sightings()
        seen.note_feed("t", log) if source == "feed" else seen.note_reply("t", replies[source])
        return {kind for kind, _ in seen.contradictions("t", final)}

    assert [found(source, log) for source in (*replies, "feed")] == [set()] * 5
    other_card = changed("card_drawn", lambda event: event["data"].update(card="??"))
    assert found("deal", other_card) == found("table", other_card) == {SHOWN_TWICE}
    assert found("feed", other_card) == {SHOWN_TWICE, MISFED}
    assert found("checkpoint", other_card) == found("checkpoint", log[:-1]) == {CONTRADICTED, FORKED}
    late_bet = changed("bet_placed", lambda event: event.update(at=event["at"] + 10**9))
    assert found("deal", late_bet) == {BET_ON_SEEN}
    assert found("bet", late_bet) == {CONTRADICTED, FORKED}
    before_the_bet = log[: next(n for n, line in enumerate(log) if "bet_placed" in line)]
    resumed = json.dumps(
        {"at": 0, "data": {"epoch": 2}, "seq": len(before_the_bet) + 1, "type": "log_resumed"}
    )
    assert found("bet", [*before_the_bet, resumed]) == {CONTRADICTED}
