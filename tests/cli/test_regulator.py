"""From a server to an offline laptop."""

import gzip
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sabot.log.times import show_moment
from sabot.store.log.external_checkpoints import latest_checkpoints, read_external
from tests.support.processes import sabot
from tests.support.waiting import until


def run(api, *arguments, status=0, key=True):
    options = ["--key", api.verifier_key] if key else []
    result = sabot(*arguments, *options, "--json", env={"SABOT_API_KEY": api.keys["auditor"]})
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout) if status < 2 else result.stderr


def export(api, out, *options):
    run(api, "export", api.url, "--out", out, *options, key=False)
    return out


def codes(report, part="findings"):
    return [each["code"] for each in report[part]]


@pytest.fixture(scope="module")
def folder(casino, tmp_path_factory):
    return export(casino, tmp_path_factory.mktemp("laptop") / "casino", "--gzip")


def test_a_whole_operator_verifies_from_a_folder_or_its_url(casino, folder):
    report = run(casino, "verify", folder)
    assert (codes(report, "unchecked"), report["checked"]["accounts"]) == (["live_shoe"], 2)
    assert run(casino, "verify", casino.url) == report
    assert "exists" in run(casino, "export", casino.url, "--out", folder, key=False, status=2)


def test_an_export_under_load_is_of_one_instant(api, tmp_path):
    stop = threading.Event()
    api.deposit("ann", 10**9)

    def play(table):
        api.table(table)
        while not stop.is_set():
            api.bet(number := api.open(table), "ann", {"banker": 100}, table=table).ok()
            api.deposit("ann", 1)
            api.deal(number, table)

    with ThreadPoolExecutor(3) as pool:
        players = [pool.submit(play, table) for table in "tuv"]
        try:
            folders = [export(api, tmp_path / str(n)) for n in range(3)]
        finally:
            stop.set()
    assert [each.result() for each in players] == [None] * 3
    for report in (run(api, "verify", each) for each in folders):
        assert "streams_not_supplied" not in codes(report, "unchecked")
    assert run(api, "verify", *folders)["checked"] == report["checked"]


def test_a_table_left_out_of_the_folder_is_a_finding(casino, folder, tmp_path):
    shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("table-u*"))
    (finding,) = run(casino, "verify", tmp_path / "copy", status=1)["findings"]
    assert (finding["code"], finding["stream"].endswith("/table/u")) == ("stream_missing", True)


def test_a_slice_of_rounds_or_dates_is_whole_shoes(casino, tmp_path):
    rounds = [each for each in casino.get("/tables/t/rounds").ok()["rounds"] if each["shoe"] == 3]
    by_rounds = export(
        casino,
        tmp_path / "a.jsonl.gz",
        "--table",
        "t",
        "--rounds",
        f"{rounds[1]['round']}-{rounds[2]['round']}",
    )
    period = ["--from", show_moment(rounds[1]["opened_at"]), "--to", show_moment(rounds[-1]["opened_at"])]
    by_dates = export(casino, tmp_path / "b.jsonl", "--table", "t", *period)
    assert gzip.decompress(by_rounds.read_bytes()) == by_dates.read_bytes()
    assert run(casino, "verify", by_dates)["checked"]["rounds"] >= len(rounds)
    assert run(casino, "verify", export(casino, tmp_path / "all", *period))["verdict"] == "pass"
    assert "no round" in run(
        casino,
        "export",
        casino.url,
        "-o",
        tmp_path / "c",
        "--table",
        "t",
        "--to",
        "2020-01-01",
        key=False,
        status=2,
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jsonl.gz", "all", "b.jsonl"]


@pytest.mark.parametrize("where", ["folder", "url"])
def test_a_complaint_is_found_by_table_bet_or_player(casino, folder, where):
    source, bet = folder if where == "folder" else casino.url, casino.bets[2]["bet"]
    assert run(casino, "replay", source, "--table", "u", "--round", 1)["bets"][0]["wagers"] == {"tie": 100}
    story = run(casino, "replay", source, "--bet", bet)
    assert (story["round"], [each["bet"] for each in story["bets"]]) == (2, [bet])
    assert story["bets"][0]["adjustments"][0]["reason"] == "slow video"

    start, end = (casino.get(f"/bets/{casino.bets[number]['bet']}").ok()["placed_at"] for number in (4, 7))
    found = run(casino, "replay", source, "--player", "ann", "--from", start, "--to", end)
    assert ([each["round"] for each in found["rounds"]], found["refusals"]) == ([4, 5, 6], [])
    found = run(casino, "replay", source, "--player", "ann", "--from", end)
    assert [(each["round"], each["code"]) for each in found["refusals"]] == [(1, "betting_closed")]


def test_a_round_that_several_tables_have_must_be_told_apart(casino, folder):
    assert "choose one with --table: t, u" in run(casino, "replay", folder, "--round", 1, status=2)


def test_a_receipt_is_proven_as_a_note_or_as_the_reply_it_came_in(casino, folder, tmp_path):
    (tmp_path / "note.txt").write_bytes(casino.bets[1]["receipt"].replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "reply.json").write_text(json.dumps(casino.bets[5], indent=2))
    assert run(casino, "verify", folder, "--receipt", tmp_path)["checked"]["receipts"] == 2


def test_a_coup_s_proof_is_small_and_tells_the_same_story(casino, folder, tmp_path):
    number = max(casino.bets)
    bet = casino.bets[number]["bet"]
    (proof := tmp_path / "proof.json").write_bytes(
        casino.get(f"/tables/t/rounds/{number}/proof?bet={bet}").content
    )
    small, whole = (run(casino, "replay", source, "--bet", bet) for source in (proof, folder))
    assert [small[part] for part in ("player", "banker", "steps", "bets")] == [
        whole[part] for part in ("player", "banker", "steps", "bets")
    ]
    assert proof.stat().st_size < 20_000
    assert casino.get("/tables/t/rounds/3/proof").refusal == (409, "round_not_dealt")


def test_kept_checkpoints_follow_a_growing_log_and_catch_another_history(api, stack, tmp_path):
    keep = tmp_path / "kept"
    api.table()
    assert run(api, "checkpoints", api.url, "--keep", keep)["new"] == 3
    older = export(api, tmp_path / "older")
    api.deposit("ann", 5)
    api.settled(api.deal(api.open())["round"])
    assert run(api, "checkpoints", api.url, "--keep", keep, key=False)["extended"] == 3
    api.deposit("ann", 5)
    # The two streams that have grown keep their earlier checkpoints too.
    assert run(api, "verify", api.url, "--since", keep)["checked"]["kept_checkpoints"] == 5
    assert codes(run(api, "verify", older, "--since", keep), "unchecked").count("streams_not_supplied") == 2
    assert codes(run(api, "verify", older, "--since", keep, "--strict", status=1)) == []

    before = {path: path.read_bytes() for path in keep.rglob("*.checkpoint")}
    # Such a house also does away with the checkpoints that would freeze it.
    store = stack.service.store
    until(lambda: read_external(store, api.name).checkpoints == latest_checkpoints(store, api.name))
    shutil.rmtree(stack.data / "archive" / "checkpoints" / api.name)
    stack.redis.delete(
        *(f"sabot:{{{api.name}}}:{key}" for key in ("log:cashier", "tree:cashier", "accounts:ann"))
    )
    for _ in range(3):
        api.deposit("ann", 6)
    assert codes(run(api, "checkpoints", api.url, "--keep", keep, status=1)) == ["history_rewritten"]
    assert {path: path.read_bytes() for path in keep.rglob("*.checkpoint")} == before
    assert len(list(keep.rglob("*.conflict"))) == 1
    assert codes(run(api, "verify", api.url, "--since", keep, status=1)) == ["history_rewritten"]


def test_a_kept_checkpoint_s_stream_is_known_by_its_origin_and_not_its_file_name(api, tmp_path):
    api.table()
    saved, keeping = api.get("/tables/t/checkpoint").content, ("checkpoints", api.url, "--keep", tmp_path)
    (tmp_path / "from a player.checkpoint").write_bytes(saved)
    assert run(api, *keeping)["new"] == 3
    (tmp_path / "hidden.checkpoint").write_bytes(saved.replace(b"/table/t\n", b"/table/u\n"))
    (finding,) = run(api, *keeping, status=1)["findings"]
    assert (finding["code"], finding["stream"].endswith("/table/u")) == ("stream_missing", True)


def test_a_report_is_written_in_the_format_of_its_name(casino, folder, tmp_path):
    result = sabot("report", folder, "--key", casino.verifier_key, "--out", tmp_path / "r.html")
    assert result.returncode == ("Alert" in result.stderr)
    assert (tmp_path / "r.html").read_text().startswith("<!doctype html>")
    assert run(casino, "report", folder, "--to", "2020-01-01")["empty"]


@pytest.mark.parametrize(
    ("arguments", "key", "message"),
    [
        (["verify", "{url}"], "", "set SABOT_API_KEY"),
        (["verify", "{url}"], "wrong", "got 401"),
        (["replay", "{url}", "--round", "1"], None, "give --table"),
        (["replay", "{url}", "--bet", "0" * 32], None, "there is no bet"),
        (["replay", "x", "--from", "25/12/2026"], None, "--from must be ISO 8601"),
        (["replay", "x", "--from", "2026-10-25T02:30", "--tz", "Europe/Malta"], None, "repeated"),
        (["replay", "x", "--from", "2026-01-02", "--to", "2026-01-02"], None, "--to must be after"),
        (["report", "x", "--tz", "Mars/Olympus"], None, "--tz must be a time zone"),
    ],
)
def test_what_cannot_be_used_exits_2_with_its_cause(casino, arguments, key, message):
    env = {"SABOT_API_KEY": casino.keys["auditor"] if key is None else key}
    result = sabot(
        *(each.format(url=casino.url) for each in arguments), "--key", casino.verifier_key, env=env
    )
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
