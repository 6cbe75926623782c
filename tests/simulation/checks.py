"""Holds what the store says to the model, during a run and at its end."""

from sabot.app.bets import ended, lookup
from sabot.app.tables import rounds
from sabot.store.keyspace import Keys
from tests.support.waiting import until


def check_rounds(play):
    """Tells the model the results, since restarts and the clock deal rounds too. Then checks what is settled."""
    for table in play.tables:
        records, _ = play.desk().do(rounds.list_rounds, table, play.settled[table], 1000)
        for record in records:
            number = record.opened.round
            if record.ended_at:
                play.model.learn(table, number, record.winner)
            if record.totals is not None:
                placed, settled = play.model.bets_on(table, number), record.totals.values()
                count, where = (
                    sum(each.bets for each in settled),
                    f"round {number} of {play.operator}/{table}",
                )
                assert count == len(placed), f"{where} was settled with {count} of its {len(placed)} bets"
                owed = sum(play.model.owed(*bet) for bet in placed)
                assert sum(each.paid for each in settled) == owed, f"{where} did not pay {owed}"
                play.settled[table] = number


def check_end(play):
    for player in play.players:
        balance, owed = play.balance(player), play.model.balance_range(player)[1]
        assert balance == owed, f"{player}'s last balance at {play.operator} is {balance}, not {owed}"
    _check_bets(play)
    _check_feed(play)
    _check_shoes(play)
    play.office.check_end()
    findings = play.desk().findings()
    assert not findings, f"the audit of {play.operator} found {findings}"


def _check_bets(play):
    """Every bet can still be found, in Redis or in the archive, and ended as the model says."""
    desk = play.desk()
    for name, (_, receipt) in play.taken.items():
        view, bet = desk.do(lookup.read_bet, receipt.bet), play.model.bets.get(name)
        if bet:
            assert view.ended and view.ended.event.payout == play.model.owed(*bet), f"{bet} was paid wrongly"
        else:
            assert view.status == "cancelled", f"a cancelled bet is {view.status}"


def _check_feed(play):
    """Following the cursor gives every bet once, with the payout that the model says."""
    desk, rows, page = play.desk(), [], ended.Page([], None, True)
    latest = int(desk.store.redis.hget(Keys(play.operator).clock, "at"))
    until(lambda: desk.store.now_ms(play.operator) > latest)
    while page.more:
        page = desk.do(ended.list_ended_bets, (0, 2**53), page.next, 37)
        rows += page.bets
    fed = [(row.bet, None if row.status == "cancelled" else row.payout) for row in rows]
    bets = {receipt.bet: play.model.bets.get(name) for name, (_, receipt) in play.taken.items()}
    owed = [(bet_id, play.model.owed(*bet) if bet else None) for bet_id, bet in bets.items()]
    assert sorted(fed) == sorted(owed), f"the feed of {play.operator} differs in {set(fed) ^ set(owed)}"


def _check_shoes(play):
    """A restart can lose the end of the log, so any card of an earlier shoe may have been seen."""
    for table in play.tables:
        for opened in play.desk().events("round_opened", table):
            for restart in play.deployment.restarts:
                shoes, rounds_before = restart[play.operator][table]
                assert opened.round <= rounds_before or opened.shoe > shoes, (
                    f"round {opened.round} of {play.operator}/{table} opened after a restart"
                    f" on shoe {opened.shoe}, which was committed before it"
                )
