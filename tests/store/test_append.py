import pytest
import redis

from sabot.errors import Code, Refusal
from sabot.house.events import MoneyDeposited, MoneyWithdrawn
from sabot.house.idempotency import Idempotency
from sabot.ids import MAX_INTEGER
from sabot.log.lines import decode_line
from sabot.store.keyspace import Keys
from sabot.store.log.append import Append, Conflict, Repeat
from sabot.table.events import RoundVoided
from tests.support.dumps import dump
from tests.support.logs import encode_line


def deposit(desk, amount=5, idempotency=None):
    append = Append(desk.store, desk.operator, None, idempotency)
    append.event("cashier", MoneyDeposited("ann", "EUR", amount, "a:b", "key"))
    append.remember()
    return append


def give(desk, balance):
    desk.deposit("ann", 1)
    desk.store.redis.hset(Keys(desk.operator).accounts("ann"), "EUR:balance", balance)


def test_the_script_writes_canonical_lines(desk):
    append = deposit(desk)
    append.event("table/t", RoundVoided(1, 'é "$seq" \\ / \x00 \u2028 🂡 %s', "key"))
    lines = append.commit()
    assert len(lines) == 2
    for record in map(decode_line, lines):
        assert record.line == encode_line(record.seq, record.at, record.event, record.ledger)


def test_balances_are_exact_up_to_the_largest_integer(desk, server):
    give(desk, MAX_INTEGER - 6)
    assert desk.deposit("ann", 5) == MAX_INTEGER - 1
    with pytest.raises(Refusal) as caught:
        desk.deposit("ann", 2)
    assert caught.value.code == Code.BALANCE_TOO_LARGE
    assert desk.deposit("ann", 1) == desk.balance("ann") == MAX_INTEGER


def test_room_is_kept_for_what_an_open_bet_could_win(desk, server):
    give(desk, MAX_INTEGER - 800)
    desk.table()
    number = desk.open()
    desk.bet(number, "ann", {"tie": 100})
    for too_much in (lambda: desk.bet(number, "ann", {"player": 1}), lambda: desk.deposit("ann", 1)):
        with pytest.raises(Refusal, match="past"):
            too_much()
    desk.deal(number)
    desk.work()
    assert server.client.hget(Keys(desk.operator).accounts("ann"), "EUR:pending") == b"0"


@pytest.mark.parametrize(
    ("last_step", "error"),
    [
        (lambda append: append.expect(append.keys.house, "epoch", "9"), Conflict),
        (lambda append: append.expect_incarnation("0" * 40), Conflict),
        (lambda append: append.event("cashier", MoneyWithdrawn("ann", "EUR", 6, "c:d", "key")), Refusal),
        (lambda append: append.write("ZADD", append.keys.house, "0", "x"), redis.ResponseError),
    ],
)
def test_a_last_step_that_fails_leaves_nothing_written(desk, server, last_step, error):
    before = dump(server.client)
    last_step(append := deposit(desk))
    with pytest.raises(error):
        append.commit()
    assert dump(server.client) == before


def test_each_part_is_written_or_refused_by_itself_and_sees_those_before(desk):
    def move(kind, amount, idempotency=None):
        append.begin_part(idempotency)
        append.add(append.keys.tallies("t"), "moved", amount, 20, over := Refusal(Code.TOO_MANY, "over"))
        append.event("cashier", kind("ann", "EUR", amount, "a:b", "key"))
        append.remember()
        return over

    append, idempotency = Append(desk.store, desk.operator, None), Idempotency.of("key", "request")
    move(MoneyDeposited, 5, idempotency)
    move(MoneyDeposited, 5, idempotency)
    move(MoneyWithdrawn, 6)
    move(MoneyDeposited, 1)
    append.write("ZADD", append.keys.house, "0", "x")
    append.begin_part(is_shared=True)
    append.expect_before(0)
    move(MoneyDeposited, 1)
    append.begin_part(is_shared=True)
    move(MoneyDeposited, 15)
    over = move(MoneyWithdrawn, 1)
    _, first, repeat, short, broken, guards, skipped, _, second, last = append.commit_parts()
    assert [(each.seq, each.balance) for each in map(decode_line, first + second)] == [(1, 5), (2, 20)]
    assert (repeat.seq, short.code, last) == (1, Code.INSUFFICIENT_FUNDS, over)
    assert list(map(type, (broken, guards, skipped))) == [redis.ResponseError, Conflict, Conflict]
    assert desk.balance("ann") == 20


def test_a_store_that_is_out_of_memory_writes_nothing(desk, server):
    before = dump(server.client)
    server.client.config_set("maxmemory", 1)
    with pytest.raises(redis.ResponseError):
        deposit(desk).commit()
    assert dump(server.client) == before


def test_the_same_append_sent_twice_is_written_once(desk):
    append = deposit(desk, idempotency=Idempotency.of("key", "request"))
    append.commit()
    with pytest.raises(Repeat):
        append.commit()
    assert desk.balance("ann") == 5


def test_time_never_runs_backwards_within_an_operator(still_time, desk, server):
    server.client.hset(Keys(desk.operator).clock, "at", 9_000_000_000_000)
    assert decode_line(deposit(desk).commit()[0]).at == 9_000_000_000_000


def test_the_scripts_are_loaded_again_when_redis_has_lost_them(desk, server):
    desk.deposit("ann", 5)
    server.client.script_flush()
    assert desk.deposit("ann", 5) == 10


def test_every_key_of_an_operator_has_its_hash_tag(desk, server):
    desk.table()
    desk.deposit("a:b|c@d", 100)
    desk.bet(desk.open(), "a:b|c@d", {"tie": 5})
    desk.deal(1)
    desk.work()
    untagged = [key for key in dump(server.client) if not key.startswith(f"sabot:{{{desk.operator}}}:")]
    assert untagged == ["sabot:deployment", "sabot:operators"]
