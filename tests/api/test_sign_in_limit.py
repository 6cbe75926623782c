"""The limit on failed sign-ins from one address."""

import os
from types import SimpleNamespace

import pytest

from sabot.api.server import sign_in_limit
from sabot.api.server.sign_in_limit import WAIT_SECONDS, SignInLimit, network_of
from sabot.house import keys
from tests.support.waiting import until


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(sign_in_limit, "time", clock)
    return clock


def test_an_address_has_its_failures_of_a_minute_and_earns_them_back(clock):
    limit = SignInLimit(3)
    assert [limit.count_failure("a", request) for request in range(5)] == [False, False, False, True, True]
    assert not limit.count_failure("b", 5)
    clock.now += 20
    assert [limit.count_failure("a", request) for request in (6, 7)] == [False, True]


def test_a_refused_request_is_told_its_failure_once_it_has_waited(clock):
    limit = SignInLimit(1)
    assert [limit.count_failure("a", 1) for _ in range(3)] == [False, True, True]
    assert (limit.must_wait(1), limit.must_wait(2)) == (True, False)
    clock.now += WAIT_SECONDS
    assert [limit.must_wait(1), limit.count_failure("a", 1), limit.count_failure("a", 1)] == [
        False,
        False,
        True,
    ]


def test_zero_is_no_limit(clock):
    limit = SignInLimit(0)
    assert not any(limit.count_failure("a", request) for request in range(1000))


def test_the_oldest_addresses_and_requests_are_forgotten(clock, monkeypatch):
    monkeypatch.setattr(sign_in_limit, "MOST_REMEMBERED", 2)
    limit = SignInLimit(1)
    for request, network in enumerate("aabbcc"):
        limit.count_failure(network, request)
    assert [*map(limit.is_reached, "abc")] == [*map(limit.must_wait, (1, 3, 5))] == [False, True, True]


def test_ipv6_counts_by_its_first_64_bits():
    assert (
        network_of("2001:db8:0:1::1")
        == network_of("2001:DB8:0:1:ffff::2%eth0")
        != network_of("2001:db8:0:2::1")
    )
    assert network_of("::ffff:192.0.2.1") == network_of("192.0.2.1") != network_of("::ffff:192.0.2.2")
    assert network_of("any text") == network_of("other: text")


def test_a_failing_caller_locks_out_nobody_at_its_address(own_stack):
    api = own_stack("--workers", "0", SABOT_FAILED_SIGN_INS=1, SABOT_TRUSTED_PROXIES="127.0.0.1").operator()

    def me(credential, address="192.0.2.1"):
        return api.get("/me", headers={"Authorization": f"Bearer {credential}", "X-Forwarded-For": address})

    def guess(*address):
        return me(keys.make_key(api.name, os.urandom(32)), *address)

    api.table()
    api.deposit("ann", 1000).ok()
    api.open()
    ann, ended = api.session("ann"), api.session("bo").keys["admin"]
    api.post("/sessions/end", {"token": ended}).ok()
    assert guess().status == 401
    refused = until(lambda: (reply := guess()).status != 401 and reply)
    assert (refused.refusal, refused.headers["Retry-After"]) == ((429, "rate_limited"), str(WAIT_SECONDS))
    assert guess("192.0.2.2").status == 401

    # The process has seen the first of these before, and neither of the others.
    assert [me(api.keys[role]).status for role in ("admin", "integrator")] == [200, 200]
    bet, headers = {"player_id": "ann", "wagers": {"tie": 100}}, {"X-Forwarded-For": "192.0.2.1"}
    ann.post("/tables/t/rounds/1/bets", bet, key="one", headers=headers).ok(201)
    until(lambda: me(ended).status == 429)
    until(lambda: me(ended).status == 401, seconds=20, every=0.2)
