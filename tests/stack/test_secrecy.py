"""No reply, event, job, Redis key or log line holds a link or seed before the log has made it harmless."""

import base64
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sabot.game.shoe import chain
from sabot.store.node import Node
from tests.support.dumps import dump
from tests.support.waiting import until

HASHES = re.compile(rb"(?=([0-9a-f]{64}))")


def links_of(up, api, committed):
    """Derived with the master secret, as only the house can."""
    dealer, shoe = up.service.dealer(api.name, "t"), committed["data"]
    seed = dealer._derive(shoe["secret_id"], shoe["shoe"], shoe["nonce"])
    links = chain(seed, shoe["decks"])
    assert links[0].hex() == shoe["commitment"]
    return links[1:]


@pytest.fixture
def observed(own_stack):
    """A table played into its second shoe with racing commands, and all that could be seen of it."""
    up = own_stack()
    api, replies, commands = up.operator(), [], []
    api.on_reply = lambda reply: replies.append(reply.content + str(reply.headers).encode())
    with Node(up.variables["SABOT_REDIS_URL"]).redis.monitor() as monitor:

        def record():
            while not commands or "the-end" not in commands[-1]:
                commands.append(monitor.connection.read_response(disable_decoding=True).decode("latin-1"))

        recorder = threading.Thread(target=record)
        recorder.start()
        api.table(rules={"decks": 6, "cut_card": 260})
        api.deposit("ann", 10_000)
        with ThreadPoolExecutor(6) as pool:
            while len(api.events("shoe_shuffled")) < 2:
                calls = [("/tables/t/rounds", None), ("/tables/t/client-seeds", {"seed": "x"})] * 3
                list(pool.map(lambda call: api.post(*call), calls))
                path = f"/tables/t/rounds/{api.get('/tables/t').ok()['round']['round']}"
                calls = [
                    (f"{path}/deal", None),
                    (f"{path}/bets", {"player_id": "ann", "wagers": {"tie": 1}}),
                ] * 2
                list(
                    pool.map(
                        lambda call, path=path: api.post(*call, key=path + call[0]),
                        [*calls, (f"{path}/void", {"reason": "x"})],
                    )
                )
        api.settled(api.open() - 1)
        api.exports()
        up.redis.echo("the-end")
        until(lambda: not recorder.is_alive())
    return up, api, replies, commands


def test_nothing_shows_an_unrevealed_link_seed_or_secret(observed):
    up, api, replies, commands = observed
    events = api.events()
    revealed = {event["data"]["link"] for event in events if event["type"] == "card_drawn"}
    retired = {event["data"]["shoe"] for event in events if event["type"] == "shoe_retired"}
    in_play = [
        event
        for event in events
        if event["type"] == "shoe_committed" and event["data"]["shoe"] not in retired
    ]
    hidden = [link for shoe in in_play for link in links_of(up, api, shoe) if link.hex() not in revealed]
    keyring = json.loads((up.data / "secrets.json").read_text())
    hidden += map(bytes.fromhex, keyring["master_secrets"] + keyring["signing_keys"])
    assert len(hidden) > 312

    files = [path.read_bytes() for path in (up.data / "redis").rglob("*") if path.is_file()]
    stored = [
        json.dumps(dump(up.redis)).encode(),
        repr(up.redis.slowlog_get(128)).encode(),
        "".join(commands).encode(),
    ]
    seen = b"\n".join([*replies, *files, *stored, up.log.read_bytes()])
    in_hex = {each.decode() for each in HASHES.findall(seen)}
    assert revealed <= in_hex, "the search must be able to find a link"
    assert "sabot_workers.jobs.catch_up" in "".join(commands), "jobs must be among what was searched"
    assert not in_hex & {each.hex() for each in hidden}
    assert not any(each in seen or base64.b64encode(each) in seen for each in hidden[::7] + hidden[-2:])
    assert not in_hex & {key.rpartition(".")[2] for key in api.keys.values()}

    # A link may go to Redis only after Redis has written the event that makes it harmless.
    def first(*needles):
        return next(n for n, command in enumerate(commands) if all(needle in command for needle in needles))

    written = {event["seq"]: first('"XADD"', ":log:table/t", f'"{event["seq"]}-0"') for event in events}
    for event in events:
        if event["type"] in ("betting_closed", "shoe_shuffled"):
            allowed_from = written[event["seq"]]
        if secret := event["data"].get("link") or event["data"].get("seed"):
            assert first(secret) > allowed_from, event
