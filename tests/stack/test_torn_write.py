"""A crash in the middle of Redis's write, followed by two restarts."""

import pytest

from sabot.stack.torn_write import drop_torn_transaction
from tests.support.api import insist
from tests.support.waiting import until


def last_file(folder):
    (path,) = folder.glob("appendonlydir/*.incr.aof")
    return path


def test_a_file_cut_anywhere_keeps_every_whole_transaction_and_no_part_of_another(server):
    server.client.pipeline().set("a", 1).set("b", 2).execute()
    server.client.set("c", 3)
    before = last_file(server.folder).read_bytes()
    server.client.pipeline().set("d", "*1\r\n$5\r\nMULTI\r\n").set("e", 5).execute()
    server.process.kill()
    whole = (path := last_file(server.folder)).read_bytes()
    opened = whole.index(b"MULTI\r\n", len(before)) + len(b"MULTI\r\n")
    for size in (0, *range(len(before), len(whole) + 1)):
        path.write_bytes(whole[:size])
        drop_torn_transaction(server.folder)
        assert path.read_bytes() == (before if opened <= size < len(whole) else whole[:size])


@pytest.mark.parametrize("victim", ["Redis", "everything"])
def test_a_torn_deposit_never_comes_back_in_place_of_an_acknowledged_one(own_stack, victim):
    up = own_stack()
    api = up.operator()
    api.deposit("ann", 111).ok()
    server = up.child("-server")
    server.suspend()
    # The write of that deposit again, as the cashier's second event, without the end of its EXEC.
    written = (path := last_file(up.data / "redis")).read_bytes()
    event = written.index(b'"amount":111')
    start, end = written.rindex(b"*1\r\n$5\r\nMULTI", 0, event), written.index(b"EXEC\r\n", event)
    with path.open("ab") as file:
        file.write(written[start:end].replace(b"\r\n1-0\r\n", b"\r\n2-0\r\n"))
    if victim == "Redis":
        server.kill()
        until(lambda: up.child("-server") not in (None, server))
    else:
        up.process.kill()
        up.start()
    insist(lambda: api.deposit("ann", 222)).ok()
    up.process.kill()
    up.start()
    assert [each["data"]["amount"] for each in api.events(stream="cashier")] == [111, 222]
    assert api.passes_audit()
