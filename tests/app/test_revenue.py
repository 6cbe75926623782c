"""The revenue and the journal follow the log, whatever happens to the store."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from sabot.app.bets import complaints, ended
from sabot.app.money.reconciliation import close_by_hand
from sabot.app.office import floor, journal, revenue
from sabot.app.operators.house import set_time_zone
from sabot.errors import Code, Refusal
from sabot.store.derived import projector
from sabot.store.derived.adjustments import owed_seqs
from sabot.store.derived.projector import Projector
from sabot.store.keyspace import Keys
from tests.support.peers import wallet
from tests.support.waiting import until

DAY = timedelta(1)


def read(desk, *by, first=None, days=800, **only):
    first = first or datetime.now(UTC).date() - 2 * DAY
    return desk.do(revenue.read_revenue, first, first + days * DAY, by, only)


def nonzero(row):
    return {name: value for name, value in row.items() if value and name != "currency"}


def set_clock(desk, moment):
    """The log's time never goes back, so every later event is at this moment."""
    desk.store.redis.hset(Keys(desk.operator).clock, "at", int(moment.timestamp() * 1000))


def funded(desk):
    desk.table()
    for player in ("ann", "bo"):
        desk.deposit(player, 10**6)
    return desk


def test_rows_equal_the_ended_bets_through_small_steps_races_the_archive_and_a_rebuild(archived, monkeypatch):
    monkeypatch.setattr(projector, "_EVENTS_AT_ONCE", 7)
    desk = funded(archived)
    desk.table("u", {"preset": "no-commission", "shuffle_every_coup": True})
    desk.play(15, 6)
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda _: Projector(desk.store, desk.operator).catch_up(60), range(3)))
    desk.play(15, 6, "u")
    assert desk.archive()
    monkeypatch.undo()
    until(lambda: len(desk.do(ended.list_ended_bets, (0, 2**53), None, 1000).bets) == 180)
    due = defaultdict(Counter)
    for bet in desk.do(ended.list_ended_bets, (0, 2**53), None, 1000).bets:
        sums = due[bet.table, bet.player_id]
        sums.update(placed=1, placed_stakes=bet.stake)
        if bet.status == "settled":
            sums.update(
                bets=1,
                staked=bet.stake,
                paid=bet.payout,
                commission=bet.commission,
                house_result=bet.stake - bet.payout,
            )
        else:
            sums.update({bet.status: 1, f"{bet.status}_stakes": bet.stake})
    before = read(desk, "table", "player_id")
    assert [nonzero(row) for row in before.rows if row["table"]] == [
        nonzero({"table": table, "player_id": player, **sums})
        for (table, player), sums in sorted(due.items())
    ]
    assert before.held[0]["total"] == desk.balance("ann") + desk.balance("bo")
    assert desk.server_audit() == []
    desk.rebuild()
    assert read(desk, "table", "player_id")[2:] == before[2:]
    assert read(desk).totals == before.totals


def test_days_are_the_operators_also_across_summer_time_and_for_earlier_play(still_time, desk):
    funded(desk)
    year = datetime.now(UTC).date().year + 1
    sunday = next(day for day in (date(year, 3, 31) - back * DAY for back in range(7)) if day.weekday() == 6)
    midnight = datetime(year, 3, sunday.day, tzinfo=ZoneInfo("Europe/Copenhagen")).astimezone(UTC)
    # That Sunday has 23 hours. Each bet is paid after the next moment has come.
    for stake, hours in ((100, -0.001), (200, 0), (400, 22.999), (800, 23)):
        set_clock(desk, midnight + timedelta(hours=hours))
        desk.work()
        desk.bet(number := desk.open(), "ann", {"player": stake})
        desk.deal(number)

    def staked():
        return [row["placed_stakes"] for row in read(desk, "day", first=sunday - DAY, days=3).rows]

    assert staked() == [300, 1200]
    desk.do(set_time_zone, "Europe/Copenhagen", None, None)
    assert staked() == [100, 600, 800]
    (held,) = read(desk, first=sunday - DAY, days=1).held
    assert (held["balances"], held["in_play"]) == (2 * 10**6 - 100, 100)
    assert nonzero(read(desk, first=sunday + DAY, days=1).totals[0]).keys() == {
        "placed",
        "placed_stakes",
        "open",
        "open_stakes",
    }


def test_the_audit_finds_a_changed_sum_a_lost_day_and_a_lost_journal(desk):
    funded(desk).play(2)
    read(desk)
    redis, counted = desk.store.redis, Projector(desk.store, desk.operator)
    (tables, *_), (players, *_) = (redis.keys(counted.key(f"{part}:*")) for part in ("tables", "players"))
    redis.hset(tables, "t EUR", "[0]")
    redis.delete(players, Keys(desk.operator).journal)
    found = " ".join(desk.server_audit())
    assert all(f"the stored {name}" in found for name in ("revenue:tables:", "revenue:players:", "journal"))
    desk.rebuild()
    assert desk.server_audit() == []
    assert desk.do(journal.list_changes, "table t", (0, 2**53), None, 5)[0][0].type == "table_registered"


def test_a_reader_is_told_while_the_log_is_being_counted(desk, monkeypatch):
    funded(desk)
    monkeypatch.setattr(projector, "READER_SECONDS", 0)
    with pytest.raises(Refusal) as refused:
        read(desk)
    assert refused.value.code == Code.CATCHING_UP


def test_an_own_table_counts_under_its_game_also_after_it_has_rested(desk):
    desk.table("solo", solo=True)
    for count, player in enumerate(("ann", "bo", "ann"), 1):
        desk.deposit(player, 100)
        table = desk.own_table(player)
        desk.bet(number := desk.open(table), player, {"player": 100}, table)
        (shown,) = desk.do(floor.read_floor).tables
        assert (shown.table.id, shown.players) == ("solo", {player})
        desk.deal(number, table)
        desk.work(table)
        assert [(row["table"], row["bets"]) for row in read(desk, "table", table="solo").rows] == [
            ("solo", count)
        ]


def test_stakes_that_stand_too_long_raise_an_alert(desk, monkeypatch):
    desk.bet(funded(desk).open(), "ann", {"player": 100})
    assert desk.do(floor.read_floor).alerts == []
    monkeypatch.setattr(floor, "STANDING_SECONDS", -1)
    (alert,) = desk.do(floor.read_floor).alerts
    assert (alert.kind, alert.table, alert.round, alert.count) == ("stakes_standing", "t", 1, 1)


def test_what_a_wallet_refused_and_what_staff_must_credit_there_is_owed(desk):
    def owed():
        found = read(desk)
        assert found.totals[0]["owed_to_wallet"] == found.held[0]["owed_to_wallet"] == found.held[0]["total"]
        return found.held[0]["total"]

    with wallet() as server:
        bet = desk.refused_win(server)
        assert owed() == desk.events("bet_settled")[0].payout > 0
        assert [each.kind for each in desk.do(floor.read_floor).alerts] == ["transfers_stuck"]
        desk.do(close_by_hand, bet, "paid at the wallet")
    mistaken, upheld = (desk.do(complaints.adjust, bet, amount, "why", str(amount)) for amount in (9000, 90))
    assert (owed(), mistaken.ledger) == (9090, None)
    assert desk.do(complaints.reverse, bet, mistaken.seq, "a typing mistake").event.cancels
    with pytest.raises(Refusal, match="already"):
        desk.do(complaints.mark_carried_out, bet, mistaken.seq, "too late")
    desk.rebuild()
    assert (owed(), owed_seqs(desk.store, desk.operator)) == (90, [upheld.seq])
    desk.do(complaints.mark_carried_out, bet, upheld.seq, "reference 1")
    reversal = desk.do(complaints.reverse, bet, upheld.seq, "the complaint was withdrawn")
    assert (owed(), owed_seqs(desk.store, desk.operator)) == (-90, [reversal.seq])
    desk.do(complaints.mark_carried_out, bet, reversal.seq, "reference 2")
    assert (owed(), desk.server_audit()) == (0, [])
