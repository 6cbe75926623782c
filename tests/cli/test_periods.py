"""One period of an operator with a past and a future: `export`, `verify`, `report` and the server's audit."""

import json
from contextlib import ExitStack, closing
from types import SimpleNamespace

import msgspec
import pytest
from click.testing import CliRunner

from sabot.app.history import audits, exports, periods
from sabot.app.recovery.deployment import initialise
from sabot.app.recovery.promotion import promote
from sabot.app.recovery.rotation import rotate_signing_key
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.cli.commands.export import export
from sabot.cli.commands.report import report
from sabot.cli.commands.verify import verify
from sabot.ids import MAX_INTEGER
from sabot.log.checkpoints import Checkpoint
from sabot.store.keyspace import Keys
from sabot.store.log.freeze import freeze
from sabot.store.log.streams import Stream
from sabot.store.unlogged.audits import AuditRequest
from tests.simulation.cuts import FIGURES, SHOWN_EARLIER
from tests.support.casino import SHORT_SHOES
from tests.support.desk import Desk, served
from tests.support.processes import RedisServer
from tests.support.waiting import until


def midnight(desk):
    """A time after every event so far, and not after any later one."""
    latest = int(desk.store.redis.hget(Keys(desk.operator).clock, "at"))
    until(lambda: desk.store.now_ms(desk.operator) > latest)
    return latest + 1


def play_across_midnight(desk):
    desk.bet(number := desk.open(), "ann", {"player": 70})
    at = midnight(desk)
    desk.bet(number, "bo", {"player": 30})
    desk.deal(number)
    desk.work()
    return at


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    (kept := folder / "kept").mkdir()

    def keep(stream):
        note = desk.do(exports.read_checkpoint, stream)
        (kept / f"{len(list(kept.iterdir()))}.checkpoint").write_text(note)

    with closing(RedisServer()) as redis, ExitStack() as cleanup:
        shelf = {"archive": str(folder / "shelf"), "archive_events": 256}
        initialise(settings := Settings(redis.url, redis.url, folder / "secrets.json", **shelf))
        desk = Desk(Service(settings))
        keys = [desk.service.signer.verifier_key]
        for table in ("t", "idle", "waiting"):
            desk.table(table, rules=SHORT_SHOES)
        for player in ("ann", "bo"):
            desk.deposit(player, 10**6)
        desk.play(1, table="idle")
        desk.play(2)
        for stream in ("table/t", "table/idle", "cashier", "house"):
            keep(stream)
        desk.play(24)
        first = midnight(desk)
        freeze(desk.store, desk.operator, "a drill")
        promote(desk.service, desk.operator, "a drill")
        desk.bet(desk.open("waiting"), "ann", {"tie": 9}, table="waiting")
        desk.play(2)
        start = play_across_midnight(desk)
        desk.deposit("ann", 55)
        desk.play(12)
        end = play_across_midnight(desk)
        desk.table("later")
        keys.append(rotate_signing_key(settings))
        desk = Desk(Service(settings), desk.operator, desk.keys)
        desk.play(24)
        for stream in ("table/t", "table/later"):
            keep(stream)
        assert desk.archive() > 1000
        desk.rebuild()
        yield SimpleNamespace(
            desk=desk,
            url=cleanup.enter_context(served(desk)),
            keys=[f"--key={each}" for each in keys],
            kept=kept,
            periods={"before": (0, first), "new epoch": (first, start), "day": (start, end)},
            day=("--from", start, "--to", end),
        )


def run(house, command, *arguments):
    result = CliRunner().invoke(
        command,
        [*map(str, arguments), "--json", *(house.keys if command is not export else ())],
        env={"SABOT_API_KEY": house.desk.keys["auditor"]},
        standalone_mode=False,
        catch_exceptions=False,
    )
    return json.loads(result.stdout)


def unusual(verdict):
    gaps = [gap for gap in verdict["unchecked"] if not gap["routine"]]
    return [(each["code"], "".join(each["stream"].split("/", 3)[3:])) for each in verdict["findings"] + gaps]


@pytest.fixture(scope="module")
def whole(house, tmp_path_factory):
    run(house, export, house.url, "--out", folder := tmp_path_factory.mktemp("whole") / "all")
    return folder


def comparable(figures):
    events = [each | dict.fromkeys(SHOWN_EARLIER) for each in figures["significant_events"]]
    return {name: figures[name] for name in FIGURES} | {"significant_events": events}


@pytest.mark.parametrize("name", ["before", "new epoch", "day"])
def test_a_period_passes_strict_and_has_the_figures_of_the_whole_log(house, whole, name):
    (start, end), desk = house.periods[name], house.desk
    period = ("--from", start, "--to", end)
    due, own = run(house, report, whole, *period), run(house, report, house.url, *period, "--strict")
    asked = desk.do(audits.request_audit, AuditRequest(start=start, end=end), None)
    audits.run_audit(desk.service, desk.operator, asked.audit)
    served = json.loads(msgspec.json.encode(desk.do(audits.read_figures, asked.audit)))
    for figures in (own, served):
        assert [each for each in figures["unchecked_details"] if not each["routine"]] == []
        assert (figures["verdict"], figures["covered"], figures["witnessed_until"]) == ("pass", True, None)
        assert (figures["coverage"], figures["to"]) == ("period" if start else "whole", end)
        assert comparable(figures) == comparable(due)
    assert due["totals"][0]["bets"] > 0
    assert name != "day" or sorted(each["table"] for each in own["held"]) == ["t", "waiting"]
    done = desk.do(audits.read_audit, asked.audit)
    assert done.events_checked == done.events_total < len(desk.events()) * 0.7


def test_a_days_slices_are_checked_against_kept_checkpoints(house, tmp_path):
    run(house, export, house.url, "--out", tmp_path / "loose", *house.day)
    assert ("streams_not_supplied", "table/t") in unusual(
        run(house, verify, tmp_path / "loose", "--since", house.kept)
    )
    run(house, export, house.url, "--out", tied := tmp_path / "tied", *house.day, "--since", house.kept)
    verdict = run(house, verify, tied, "--since", house.kept, "--strict")
    assert (unusual(verdict), verdict["coverage"], verdict["checked"]["kept_checkpoints"]) == (
        [],
        "period",
        6,
    )
    assert len((tied / "table-idle.jsonl").read_bytes().splitlines()) == 1

    origin, size, *_ = (house.kept / "0.checkpoint").read_text().split("\n")
    (fork := tmp_path / "fork.checkpoint").write_text(
        house.desk.service.signer.sign(Checkpoint(origin.replace("/1/", "/2/"), int(size), bytes(32)).text)
    )
    assert unusual(run(house, verify, tied, "--since", fork)) == [("history_rewritten", "table/t")]

    start, end = house.periods["day"]
    for period, covered in (
        ((start + 1, end - 1), True),
        ((start - 1, end), False),
        ((start, end + 1), False),
    ):
        assert run(house, report, tied, "--from", period[0], "--to", period[1])["covered"] == covered
    (tied / "table-t.jsonl").unlink()
    assert unusual(run(house, verify, tied))[0] == ("stream_missing", "table/t")


def test_more_kept_checkpoints_than_a_header_holds_are_all_tied(house, tmp_path):
    (kept := tmp_path / "kept").mkdir()
    for size in range(1, 106):
        header = next(house.desk.do(exports.export, "table/t", size))
        (kept / f"{size}.checkpoint").write_text(json.loads(header)["checkpoint"])
    run(house, export, house.url, "--out", tmp_path / "day", *house.day, "--since", kept)
    verdict = run(house, verify, tmp_path / "day", "--since", kept)
    assert (unusual(verdict), verdict["checked"]["kept_checkpoints"]) == ([], 105)


def test_no_event_falls_in_a_signed_period_when_the_clock_steps_back(still_time, desk):
    ahead = desk.store.now_ms(desk.operator) + 60_000
    desk.store.redis.hset(Keys(desk.operator).clock, "at", ahead)
    manifest = desk.do(periods.take_period, 0, MAX_INTEGER)
    desk.rebuild()
    desk.deposit("ann", 5)
    assert Stream(desk.store, desk.operator, "cashier").record(1).at >= manifest.at == ahead
    assert desk.do(periods.take_period, 0, ahead) == manifest
    assert desk.server_audit() == []
