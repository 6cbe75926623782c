from tests.support.waiting import until

SHORT_SHOES = {"decks": 6, "cut_card": 260}


def test_a_timed_table_runs_through_two_shoes_unattended_with_two_clocks(own_stack):
    api = own_stack("--workers", "2").operator()
    api.deposit("ann", 1_000_000)
    api.table(betting_seconds=1, pause_seconds=0, rules=SHORT_SHOES)

    def bet_and_look():
        table = api.get("/tables/t").ok()
        if table["round"]:
            reply = api.bet(table["round"]["round"], "ann", {"banker": 100})
            assert reply.status == 201 or reply.refusal == (409, "betting_closed")
        return table["next_shoe"]["shoe"] > 3

    until(bet_and_look, seconds=100, every=0.1)
    last = api.post("/tables/t/close").ok()["round"]["round"]
    api.settled(last)
    assert [event["data"]["reason"] for event in api.events("shoe_retired")][:2] == ["finished"] * 2
    report = api.audit()
    assert report.passes(complete=True)
    assert report.checked["payouts"] > last


def test_after_an_outage_the_interrupted_round_is_completed_and_the_table_goes_on(own_stack):
    up = own_stack()
    api = up.operator()
    api.deposit("ann", 100)
    api.table(betting_seconds=600, pause_seconds=0)
    until(lambda: api.bet(1, "ann", {"banker": 100}).status == 201)
    up.process.kill()
    up.start()
    assert api.settled(1)["totals"]["EUR"]["bets"] == 1
    assert until(lambda: api.get("/tables/t/rounds/2").json.get("shoe")) == 3
    assert api.passes_audit()
