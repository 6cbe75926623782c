"""What `report` and `replay` say where a slice, the files or a restore cut the log short."""

import json

import msgspec
import pytest
from click.testing import CliRunner

from sabot import canonical
from sabot.cli.commands.replay import replay
from sabot.cli.commands.report import report
from sabot.lab.formats import download
from sabot.lab.report import PeriodReport
from sabot.log.export import FORMAT, ProvenLine, SliceHeader
from sabot.log.merkle import Tree, leaf_hash
from sabot.log.proofs import prove_consistency, prove_inclusion
from tests.support.logs import KEY, Play, sign
from tests.support.paths import GOLDEN

DAY_MS = 86_400_000


@pytest.fixture
def run(tmp_path):
    def on_export(command, export, *options):
        (path := tmp_path / "table.jsonl").write_bytes(export)
        arguments = [str(path), "--key", KEY, *map(str, options)]
        return CliRunner().invoke(command, arguments, standalone_mode=False, catch_exceptions=False)

    return on_export


@pytest.fixture(scope="module")
def events():
    play = Play()
    play.deposit("ann", 1000)
    for _ in range(2):
        play.open()
        play.bet("ann", {"player": 100})
        play.deal()
    return play.events


def last_bet(events):
    return [each for each in events if each["type"] == "bet_placed"][-1]


def sliced(events, last_seq):
    header, *lines = sign(events).splitlines()

    def subtree(start, end):
        tree = Tree()
        tree.extend(lines[start:end])
        return tree.root()

    opening = ProvenLine(lines[0].decode(), prove_inclusion(subtree, 0, len(lines)))
    hashes = [leaf_hash(lines[0])], subtree(0, last_seq), prove_consistency(subtree, last_seq, len(lines))
    cut = SliceHeader(json.loads(header)["checkpoint"], FORMAT, 2, last_seq, *hashes, opening)
    return b"\n".join([canonical.encode(cut), *lines[1:last_seq], b""])


def test_a_round_that_a_slice_cuts_is_beyond_it_and_one_still_in_play_is_held(run, events):
    seq = last_bet(events)["seq"]
    for export, section, words in (
        (sliced(events, seq), "beyond_slice", "its settlement is beyond this slice"),
        (sign(events[:seq]), "held", "not yet settled"),
    ):
        figures = json.loads(run(report, export).stdout)
        assert [name for name in ("held", "beyond_slice") if figures[name]] == [section]
        assert (figures["verdict"], figures[section][0]["staked"]) == ("pass", 100)
        assert words in run(replay, export, "--round", 2).stdout


def test_a_day_beyond_the_files_is_not_covered_and_gets_no_pass(run, events):
    day = ("--from", events[-1]["at"] + DAY_MS, "--to", events[-1]["at"] + 2 * DAY_MS)
    for command in (report, replay):
        told = run(command, sign(events), *day).output
        assert "not covered: the sources end at" in told
        assert not any(words in told for words in ("PASS", "Nothing happened", "No round matches"))
        assert json.loads(run(command, sign(events), *day, "--json").stdout)["covered"] is False


def test_strict_fails_a_partial_log(run, events):
    assert [run(report, sign(events), *flags).return_value for flags in ([], ["--strict"])] == [0, 1]


def test_a_declared_loss_is_a_finding_and_a_significant_event_in_its_own_period_alone(run, events):
    kept_to = events[-1]["at"]
    lost = {"epoch": 2, "cause": "restored", "events_lost": True}
    export = sign([*events, {"at": kept_to + DAY_MS, "type": "log_resumed", "data": lost}], epoch=2)
    before, between, own = (
        json.loads(run(report, export, *period).stdout)
        for period in (("--to", kept_to), ("--to", kept_to + 1000), ("--from", kept_to + 1000))
    )
    assert (before["verdict"], before["covered"], len(before["findings_in_other_periods"])) == (
        "pass",
        True,
        1,
    )
    assert "a restore lost events" in between["not_covered"]
    assert [(each["code"], each["at"]) for each in own["finding_details"]] == [
        ("events_lost", kept_to + DAY_MS)
    ]
    assert (own["findings"], [each["event"] for each in own["significant_events"]]) == (1, ["log_resumed"])
    for form in ("json", "csv", "html"):
        assert "events_lost" in run(report, export, "--format", form).stdout


def test_a_report_stored_without_the_later_members_is_still_written(run, events):
    figures = json.loads(run(report, sign(events)).stdout)
    required = {
        each.name: figures[each.name] for each in msgspec.structs.fields(PeriodReport) if each.required
    }
    for form in ("json", "csv", "html"):
        written = download(msgspec.convert(required, PeriodReport), form).content
        assert figures["unchecked"][0].split(":")[0].encode() in written


def test_a_coups_proof_gives_the_figures_of_its_bet():
    sources = [str(GOLDEN / "redacted-1" / "coup.json"), "--key", str(GOLDEN / "redacted-1" / "verifier.pub")]
    figures = json.loads(CliRunner().invoke(report, sources, standalone_mode=False).stdout)
    assert figures["totals"][0]["staked"] == sum(row["staked"] for row in figures["spots"]) > 0
    assert figures["scope"] == "Only a part of the log, with table t"
