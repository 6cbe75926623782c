"""Reads that are worked out once for each version of a table."""

import pytest

from sabot.app.bets import lookup
from sabot.app.history import proofs
from sabot.app.tables import tables
from sabot.game.shoe import hash_client_seed
from sabot.store.archive.sorted_files import SortedFiles
from sabot.store.derived.rounds import Rounds
from sabot.store.keyspace import Keys


@pytest.mark.parametrize("path", ["", "/roads", "/rounds/1", "/rounds/1/proof"])
def test_an_unchanged_reply_is_304(api, path):
    api.table()
    api.settled(api.deal(api.open())["round"])
    tag = api.get(f"/tables/t{path}").headers["ETag"]
    again = api.get(f"/tables/t{path}", headers={"If-None-Match": tag})
    assert (again.status, again.content, again.headers["ETag"]) == (304, b"", tag)
    api.settled(api.deal(api.open())["round"])
    later = api.get(f"/tables/t{path}", headers={"If-None-Match": tag})
    assert later.status == (304 if path == "/rounds/1" else 200)


def test_a_kept_reply_is_never_shown_to_the_wrong_caller(api, stack):
    api.table(seats=2)
    (other := stack.operator()).table()
    api.post("/tables/t/sit", {"player_id": "ann"}).ok()
    api.settled(api.deal(api.open())["round"])
    callers = (api, api.session("ann"), api.session("bo"))
    # Often enough to reach both of the stack's processes.
    for _ in range(5):
        assert [each.get("/tables/t").ok()["seats"][0]["player_id"] for each in callers] == [
            "ann",
            "ann",
            None,
        ]
        assert [each.get("/tables/t/rounds/1").ok()["totals"] for each in callers] == [{}, None, None]
        assert other.get("/tables/t").ok()["round"] is None


@pytest.mark.parametrize("copy", ["kept", "lost", "wrong"])
def test_a_proof_searches_the_log_for_seeds_only_without_a_true_copy(desk, server, monkeypatch, copy):
    desk.table()
    desk.do(tables.add_client_seed, "t", "seed", None, None)
    key, searches = Keys(desk.operator).shuffled_seeds(desk.deal(desk.open()).opened.commitment), []
    {
        "kept": list,
        "lost": lambda: server.client.delete(key),
        "wrong": lambda: server.client.set(key, bytes(32)),
    }[copy]()
    search = Rounds.search_seed_hashes
    monkeypatch.setattr(Rounds, "search_seed_hashes", lambda *given: searches.append(1) or search(*given))
    desk.deal(desk.open())
    for number in (1, 2):
        assert desk.do(proofs.coup, "t", number, None).seed_hashes == [hash_client_seed("seed").hex()]
    assert len(searches) == (copy != "kept")


def test_recent_history_is_read_without_the_archive(archived, server, monkeypatch):
    archived.table(rules={"shuffle_every_coup": True})
    for player in ("ann", "bo"):
        archived.deposit(player, 10**6)
    archived.play(12)
    assert archived.archive()
    latest = archived.do(lookup.read_bet, archived.play(1)[0].bet).record.at

    def count(start):
        return len(archived.do(lookup.list_player_bets, "ann", (start, 2**53), None, 1000)[0])

    assert count(0) == 65
    with monkeypatch.context() as patch:
        patch.delattr(SortedFiles, "between")
        assert count(latest) == 5
    # As in a store that an earlier version archived.
    server.client.delete(Keys(archived.operator).archived_until)
    assert count(0) == 65
