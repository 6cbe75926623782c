from collections import Counter

from tests.support.api import standard_payout
from tests.support.racing import at_once


def test_32_copies_of_a_request_make_one_bet(api):
    api.table()
    assert {reply.content for reply in at_once([lambda: api.deposit("ann", 100, key="in")] * 32)} == {
        b'{"balance":100}\n'
    }
    api.open()
    replies = at_once([lambda: api.bet(1, "ann", {"banker": 100}, key="k")] * 32)
    assert {(reply.status, reply.content) for reply in replies} == {(201, replies[0].content)}
    assert (len(api.events("bet_placed")), api.balance("ann")) == (1, 0)


def test_bets_on_several_tables_never_overdraw_an_account(api):
    for table in "tuvw":
        api.table(table)
        api.open(table)
    api.deposit("ann", 1050)
    replies = at_once(
        [lambda table=table: api.bet(1, "ann", {"tie": 100}, table=table) for table in "tuvw" * 10]
    )
    assert Counter(reply.json.get("code") for reply in replies) == {None: 10, "insufficient_funds": 30}
    assert api.balance("ann") == 50
    assert api.passes_audit()


def test_a_bet_racing_the_deal_is_in_the_round_or_refused_with_its_money_untouched(api):
    api.table()
    balances, outcomes = dict.fromkeys((f"p{n}" for n in range(16)), 100_000), Counter()
    for player, amount in balances.items():
        api.deposit(player, amount)
    while outcomes["races"] < 5:
        number = api.open()
        calls = [lambda p=player, n=number: api.bet(n, p, {"banker": 100}) for player in balances]
        *replies, dealt = at_once([*calls, lambda n=number: api.deal(n)])
        accepted = {
            player: reply for player, reply in zip(balances, replies, strict=True) if reply.status == 201
        }
        assert all(reply.status == 201 or reply.refusal == (409, "betting_closed") for reply in replies)
        in_round = api.get(f"/tables/t/rounds/{number}/bets").ok()["bets"]
        assert {bet["bet"] for bet in in_round} == {reply.json["bet"] for reply in accepted.values()}
        for player in accepted:
            balances[player] += standard_payout(dealt["winner"], "banker", 100) - 100
        outcomes["races"] += 0 < len(accepted) < len(balances)
    api.settled(number)
    assert {player: api.balance(player) for player in balances} == balances
    assert api.passes_audit()


def test_racing_commands_open_one_round_deal_one_coup_and_lose_no_seed(api):
    api.table()
    seed = [lambda: api.post("/tables/t/client-seeds", {"seed": "x"})] * 16
    replies = at_once(seed + [lambda: api.post("/tables/t/rounds")] * 8)
    assert Counter(reply.json.get("code") for reply in replies) == {None: 17, "round_in_play": 7}
    dealt = at_once([lambda: api.deal(1)] * 16)
    assert len({str((each["player"], each["banker"])) for each in dealt}) == 1
    assert (len(api.events("round_resolved")), len(api.events("client_seed_added"))) == (1, 16)
    assert api.passes_audit()


def test_a_round_is_dealt_or_voided_never_both(api):
    api.table()
    for _ in range(8):
        path = f"/tables/t/rounds/{api.open()}"
        replies = at_once(
            [lambda p=path: api.post(f"{p}/deal"), lambda p=path: api.post(f"{p}/void", {"reason": "x"})]
        )
        assert sorted(reply.status for reply in replies) == [200, 409]
    assert api.passes_audit()
