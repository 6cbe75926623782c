"""One lost entry of a derived key is never taken for a fact."""

import pytest
from redis.client import Pipeline

from sabot.app.bets import cancelling
from sabot.app.money import reconciliation
from sabot.app.monitoring.operator_metrics import operator_vitals
from sabot.app.tables import rounds, tables
from sabot.errors import Refusal
from sabot.store.keyspace import Keys
from tests.support import peers
from tests.support.api import standard_payout

STAKES = {"player": 100, "banker": 100, "tie": 100}


@pytest.fixture
def keys(desk):
    return Keys(desk.operator)


@pytest.fixture
def dealt(desk):
    """A round that is dealt and unpaid, with a cancelled bet. Returns the standing bet, and the balance to come."""
    desk.table()
    desk.deposit("ann", 1000)
    bet = desk.bet(desk.open(), "ann", STAKES).bet
    desk.do(cancelling.cancel_bet, desk.bet(1, "ann", STAKES).bet, None)
    winner = desk.deal(1).winner
    return bet, 700 + sum(standard_payout(winner, spot, stake) for spot, stake in STAKES.items())


def is_paid_once(desk, balance):
    assert (desk.balance("ann"), len(desk.events("bet_settled")), desk.findings()) == (balance, 1, [])
    desk.rebuild()
    desk.work()
    assert (desk.balance("ann"), desk.server_audit()) == (balance, [])
    return True


@pytest.mark.parametrize("lost", ["bet", "ended", "closed", "opened"])
def test_a_bet_is_paid_once_without_its_entry_or_its_round_s_landmarks(desk, server, keys, dealt, lost):
    bet, balance = dealt
    assert server.client.hdel(*((keys.bets, bet) if lost == "bet" else (keys.landmarks("t"), f"{lost}:1")))
    desk.work()
    assert is_paid_once(desk, balance)


def test_a_round_whose_landmark_is_lost_is_not_shown_as_undealt(desk, server, keys, dealt):
    server.client.hdel(keys.landmarks("t"), "ended:1")
    for read in (
        lambda: desk.do(rounds.read_round, "t", 1),
        lambda: operator_vitals(desk.store, desk.operator),
    ):
        with pytest.raises(Refusal, match=r"round 1 at table t.*sabot rebuild"):
            read()


def test_nothing_is_written_twice_without_the_position_of_settlement(desk, server, keys, dealt):
    desk.work()
    desk.deal(desk.open())
    assert server.client.hdel(keys.table("t"), "settled")
    desk.work()
    assert [each.round for each in desk.events("round_settled")] == [1, 2]
    assert is_paid_once(desk, dealt[1])


def before_the_first_append(desk, monkeypatch, action):
    def run(script, *arguments):
        if script == "append":
            monkeypatch.undo()
            action()
        return real(script, *arguments)

    real = desk.store.run
    monkeypatch.setattr(desk.store, "run", run)


def test_a_job_that_reads_in_the_middle_of_a_rebuild_drops_no_payout(desk, server, keys, dealt, monkeypatch):
    """The job has begun, the rebuild deletes the indexes, the job reads on, and it appends once all is over."""

    def page(self, *arguments):
        monkeypatch.undo()
        server.client.delete(keys.bets)
        before_the_first_append(desk, monkeypatch, desk.rebuild)
        return self.page(*arguments)

    monkeypatch.setattr(type(rounds.Rounds(desk.store, desk.operator, "t").stream), "page", page)
    with pytest.raises(Refusal, match="rebuilt meanwhile"):
        desk.work()
    desk.work()
    assert is_paid_once(desk, dealt[1])


@pytest.mark.parametrize(
    "command",
    [
        lambda desk: desk.deposit("ann", 1, key="once"),
        lambda desk: desk.do(rounds.open_round, "t", None),
        lambda desk: desk.do(tables.add_client_seed, "t", "seed", None, None),
    ],
)
def test_an_append_decided_before_a_rebuild_is_refused_after_it(desk, dealt, monkeypatch, command):
    before = desk.exports()
    before_the_first_append(desk, monkeypatch, desk.rebuild)
    with pytest.raises(Refusal, match="rebuilt meanwhile"):
        command(desk)
    assert desk.exports() == before


def test_nothing_is_read_from_a_half_rebuilt_table(desk, dealt, monkeypatch):
    def execute(self, *arguments):
        deleted = any(command[0] == "UNLINK" for command, _ in self.command_stack)
        replies = real(self, *arguments)
        if deleted:
            with pytest.raises(Refusal, match="being rebuilt") as caught:
                tables.read_table(desk.service, caller, "t")
            refused.append(caught)
        return replies

    real, caller, refused = Pipeline.execute, desk.caller, []
    monkeypatch.setattr(Pipeline, "execute", execute)
    desk.rebuild()
    assert refused


@pytest.mark.parametrize("fields", [[], ["EUR:balance"], ["EUR:entry"]])
def test_a_lost_account_is_named_and_never_starts_again_from_zero(desk, server, keys, fields):
    desk.deposit("ann", 1000)
    server.client.hdel(keys.accounts("ann"), *fields) if fields else server.client.delete(
        keys.accounts("ann")
    )
    for call in (lambda: desk.deposit("ann", 300, key="second"), lambda: desk.balance("ann")):
        with pytest.raises(Refusal, match=r"accounts:ann.*sabot rebuild"):
            call()
    assert desk.rebuild() == []
    assert (desk.deposit("ann", 300, key="second"), desk.server_audit()) == (1300, [])


def test_a_shoe_is_shuffled_with_its_client_seeds_though_their_list_is_lost(desk, server, keys):
    desk.table()
    for seed in "abc":
        desk.do(tables.add_client_seed, "t", seed, None, None)
    assert server.client.hdel(keys.client_seeds("t"), 4)
    desk.deal(desk.open())
    assert desk.findings() == []


@pytest.fixture
def owing(desk):
    """A wallet that is owed one win."""
    with peers.wallet() as wallet:
        desk.connect(wallet)
        desk.table()
        wallet.bet = desk.bet(desk.open(), "ann", STAKES).bet
        desk.deal(1)
        desk.work()
        yield wallet


def standing(desk):
    return [(each.call, each.status) for each in desk.do(reconciliation.reconcile, (0, 2**53), 0, 9)[0]]


def listed(desk, only_stuck=False):
    return [each.debit.bet for each in desk.do(reconciliation.list_transfers, only_stuck, None, 9)[0]]


def test_a_win_is_listed_and_sent_though_its_debit_s_entry_is_lost(desk, server, keys, owing):
    assert server.client.hdel(keys.debits, owing.bet)
    assert (standing(desk), listed(desk)) == ([("bet", "done"), ("win", "pending")], [owing.bet])
    desk.send()
    assert (standing(desk), len(owing.books.transactions)) == ([("bet", "done"), ("win", "done")], 2)


def test_only_the_log_says_that_a_win_was_sent(desk, server, keys, owing):
    server.client.delete(keys.debits, keys.debit_states, keys.debits_due)
    assert standing(desk)[1] == ("win", "pending")
    assert any(owing.bet in each for each in desk.server_audit())
    desk.rebuild()
    desk.send()
    assert standing(desk)[1] == ("win", "done")


def test_a_stuck_transfer_still_waits_for_a_person_after_a_rebuild(desk, owing):
    owing.books.currency = "USD"
    desk.send()
    owing.books.currency = "EUR"
    desk.rebuild()
    desk.send()
    assert (listed(desk, only_stuck=True), len(owing.books.transactions)) == ([owing.bet], 1)
