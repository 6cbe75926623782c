"""What an earlier release stored still opens, whole."""

import gzip
import json
from datetime import date

import pytest

from sabot.app.bets import lookup
from sabot.app.office.revenue import read_revenue
from sabot.app.operators.protection import read_protection
from sabot.app.recovery.deployment import check_deployment
from sabot.app.recovery.rebuild import rebuild
from sabot.app.service import Service
from sabot.app.tables import rounds
from sabot.log.lines import EVENT_TYPES
from sabot.log.notes import Note, VerifierKey
from sabot.store.derived.approvals import read_waiting
from sabot.store.derived.outbox import Outbox
from tests.golden.make import KEYS, settings_for
from tests.support.api import audit
from tests.support.desk import Desk
from tests.support.dumps import load
from tests.support.paths import GOLDEN


@pytest.fixture(params=sorted(GOLDEN.glob("v*")), ids=lambda path: path.name)
def sample(request):
    return request.param


def test_exports_verify_and_receipts_stand_in_them(sample):
    key = VerifierKey.parse((sample / "verifier.pub").read_text().strip())
    report = audit(key, *(path.read_bytes() for path in sample.glob("*.jsonl")))
    assert report.findings == []
    assert report.checked["rounds"] >= 6
    lines = (sample / "table-t.jsonl").read_text().split("\n")
    for note in map(Note.parse, json.loads((sample / "receipts.json").read_text())):
        assert note.signer([key])
        assert set(note.text.splitlines()[2:]) < set(lines)


def test_a_store_exports_the_same_bytes_honours_its_keys_and_plays_on(sample, server, tmp_path):
    load(server.client, json.loads((sample / "store.json").read_text()))
    check_deployment(settings := settings_for(server, tmp_path))
    desk = Desk(Service(settings), "default", KEYS)
    assert {f"{stream.replace('/', '-')}.jsonl": export for stream, export in desk.exports().items()} == {
        path.name: path.read_bytes() for path in sample.glob("*.jsonl")
    }
    assert desk.deposit("ann", 100_000, key="deposit") == 100_000
    again = desk.bet(6, "ann", {"banker": 1010, "player": 500, "tie": 10}, key="6")
    assert again.receipt == json.loads((sample / "receipts.json").read_text())[-1]

    desk.deal(desk.open())
    desk.work()
    assert [each.status for each in desk.do(rounds.list_rounds, "t", 0, 9)[0]] == [
        "settled",
        "voided",
        *["settled"] * 5,
    ]
    history, _ = desk.do(lookup.list_player_bets, "ann", (0, 2**53), None, 9)
    assert [each.placed.round for each in history if each.ended] == [1, 2, 3, 4, 5, 6]
    assert desk.findings() == []


def test_a_slice_a_coup_s_proof_and_a_manifest_verify(sample):
    key, exports = (
        (sample / "verifier.pub").read_text().strip(),
        [path.read_bytes() for path in sample.glob("*.jsonl")],
    )
    for name, others, rounds_ in (
        ("slice.ndjson", [], 3),
        ("coup.json", [], 1),
        ("manifest.txt", exports, 6),
    ):
        report = audit(key, (sample / name).read_bytes(), *others)
        assert (report.findings, report.checked["rounds"]) == ([], rounds_)


def test_a_wallet_operator_s_log_verifies_and_its_store_still_knows_what_is_owed(sample, server, tmp_path):
    exports = [path.read_bytes() for path in (sample / "casino").glob("*.jsonl")]
    assert audit((sample / "verifier.pub").read_text().strip(), *exports).findings == []
    load(server.client, json.loads((sample / "store.json").read_text()))
    service = Service(settings := settings_for(server, tmp_path))
    for _ in range(2):
        owed = list(Outbox(service.store, "casino").owed(None))
        assert sorted(each.owed[0] for each in owed) == ["rollback", "win"]
        assert {service.secrets.unseal("casino", each.debit.sealed_token) for each in owed} == {"token"}
        list(rebuild(settings))


def test_the_samples_hold_nearly_every_kind_of_event():
    contents = [path.read_bytes() for path in GOLDEN.glob("*/**/*.jsonl")]
    contents += [gzip.decompress(path.read_bytes()) for path in GOLDEN.rglob("*.jsonl.gz")]
    lines = (line for content in contents for line in content.splitlines()[1:])
    # It needs a secret or a beacon to be lost.
    assert set(EVENT_TYPES) - {json.loads(line)["type"] for line in lines} == {"round_abandoned"}


def test_a_beacon_table_s_cards_and_payouts_verify():
    sample = GOLDEN / "beacon-1"
    report = audit((sample / "verifier.pub").read_text().strip(), (sample / "table-t.jsonl.gz").read_bytes())
    # The sample was made without a server, and its bets' `request` hashes are placeholders.
    assert {each.code for each in report.findings} == {"wrong_request"}
    assert (len(report.findings), report.checked["beacons"] > 9) == (report.checked["bets"], True)


def test_an_export_with_late_payouts_verifies():
    sample = GOLDEN / "late-1"
    report = audit((sample / "verifier.pub").read_text().strip(), (sample / "table-t.jsonl").read_bytes())
    assert (report.findings, [each.round for each in report.late_payouts.values()]) == ([], [1, 2])


def test_a_store_with_own_tables_and_own_limits_opens_and_agrees_with_its_log(server, tmp_path):
    sample = GOLDEN / "solo-1"
    load(server.client, json.loads((sample / "store.json").read_text()))
    desk = Desk(Service(settings_for(server, tmp_path)), "default", KEYS)
    exports = {f"{stream.replace('/', '-')}.jsonl": export for stream, export in desk.exports().items()}
    assert exports == {path.name: path.read_bytes() for path in sample.glob("*.jsonl")}
    for _ in range(2):
        view = desk.do(read_protection, "ann")
        assert (view.days.time_zone, view.protection.raises[0].amount) == ("Europe/Copenhagen", 5000)
        assert desk.findings() == []
        desk.rebuild()


@pytest.mark.parametrize(
    ("name", "adjusted", "owed", "waiting"), [("office-1", 2000, 0, 1), ("owed-1", 900, 900, 0)]
)
def test_a_store_with_approvals_and_revenue_opens_and_agrees_with_its_log(
    server, tmp_path, name, adjusted, owed, waiting
):
    load(server.client, json.loads((GOLDEN / name / "store.json").read_text()))
    desk = Desk(Service(settings_for(server, tmp_path)), "default", KEYS)
    for _ in range(2):
        (totals,) = desk.do(read_revenue, date(2026, 12, 1), date(2027, 2, 1), (), {}).totals
        assert (totals["adjusted"], totals["owed_to_wallet"]) == (adjusted, owed)
        assert (len(read_waiting(desk.store, "default")), desk.findings()) == (waiting, [])
        desk.rebuild()
