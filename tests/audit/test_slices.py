"""Slices, coup proofs and manifests from a real server, honest and forged."""

import json
from base64 import b64encode

import pytest

from sabot import canonical
from sabot.log.manifest import SignedManifest
from sabot.log.notes import Note
from tests.support.api import audit


@pytest.fixture(scope="module")
def slices(casino):
    firsts = {each["shoe"]: each["round"] for each in casino.get("/tables/t/rounds").ok()["rounds"]}
    return [casino.get(f"/tables/t/export?first_round={n}&last_round={n}").content for n in firsts.values()]


def codes(found):
    return {each.code for each in found}


def test_each_slice_starts_at_a_commitment_and_verifies_alone(casino, slices):
    for shoe, each in enumerate(slices, 1):
        header, first = map(json.loads, each.splitlines()[:2])
        assert (first["type"], first["data"]["shoe"], first["seq"]) == (
            "shoe_committed",
            shoe,
            header["first_seq"],
        )
        report = audit(casino.verifier_key, each)
        assert report.findings == []
        assert any("shoes before the slice" in gap.message for gap in report.unchecked) == (shoe > 1)
        assert report.checked["rounds"] >= 7


def test_consecutive_slices_join_into_the_whole_log_in_any_order(casino, slices):
    whole, joined = audit(casino.verifier_key, casino.export()), audit(casino.verifier_key, *slices[::-1])
    assert (joined.findings, joined.unchecked) == ([], whole.unchecked)
    assert joined.checked + type(joined.checked)(events=1) == whole.checked


def test_slices_with_a_gap_say_so(casino, slices):
    report = audit(casino.verifier_key, slices[0], slices[3])
    assert report.findings == []
    assert any("do not join" in gap.message for gap in report.unchecked)


@pytest.mark.parametrize("field", ["before", "after", "last_root", "opening"])
def test_a_slice_s_header_cannot_be_changed(casino, slices, field):
    first, _, rest = slices[1].partition(b"\n")
    header, other = json.loads(first), b64encode(bytes(32)).decode()
    header[field] = {
        "before": [other, *header["before"][1:]],
        "after": [other, *header["after"][1:]],
        "last_root": other,
        "opening": header["opening"] | {"line": header["opening"]["line"].replace("EUR", "USD")},
    }[field]
    assert "root_mismatch" in codes(
        audit(casino.verifier_key, canonical.encode(header) + b"\n" + rest).findings
    )


def test_a_changed_card_in_a_slice_is_found_by_its_link(casino, slices):
    lines = slices[2].splitlines()
    index = max(i for i, line in enumerate(lines) if b'"card_drawn"' in line)
    event = json.loads(lines[index])
    event["data"]["card"] = "AS" if event["data"]["card"] != "AS" else "AH"
    lines[index] = canonical.encode(event)
    assert codes(audit(casino.verifier_key, b"\n".join(lines)).findings) == {"wrong_card", "root_mismatch"}


@pytest.mark.parametrize(
    ("forge", "code"),
    [
        (lambda proof: proof["seed_hashes"].pop(), "root_mismatch"),
        (lambda proof: proof["events"].pop(), "cut_short"),
        (lambda proof: proof["events"].pop(-2), "cut_short"),
        (
            lambda proof: proof["events"][-1].update(
                line=proof["events"][-1]["line"].replace('"at":1', '"at":2')
            ),
            "root_mismatch",
        ),
    ],
)
def test_a_forged_coup_proof_is_found(casino, forge, code):
    proof = casino.get("/tables/t/rounds/20/proof").ok()
    assert audit(casino.verifier_key, canonical.encode(proof)).findings == []
    forge(proof)
    assert code in codes(audit(casino.verifier_key, canonical.encode(proof)).findings)


def test_a_table_left_out_of_a_re_signed_manifest_is_found(casino, stack):
    honest = SignedManifest.parse(Note.parse(casino.get("/manifest").content.decode())).manifest
    streams = {origin: each for origin, each in honest.streams.items() if origin.stream != "table/u"}
    forged = stack.service.signer.sign(honest._replace(streams=streams).text).encode()
    exports = [casino.export(name) for name in ("tables/t", "cashier", "house")]
    (finding,) = audit(casino.verifier_key, forged, *exports).findings
    assert (finding.code, finding.stream.endswith("/u")) == ("stream_missing", True)


def test_nothing_hides_in_a_slice_as_an_event_of_an_earlier_shoe(casino, slices):
    header, *lines = slices[2].splitlines()
    earlier = next(line for line in casino.export().splitlines() if b'"bet_settled"' in line)
    for forged, code in (
        ([*lines[:-1], earlier], "payout_doubled"),
        ([lines[1], *lines[1:]], "misplaced_event"),
    ):
        assert code in codes(audit(casino.verifier_key, b"\n".join([header, *forged])).findings)


def test_a_bet_that_others_offset_proves_alone_and_with_its_receipt(api):
    api.table(limits={"max_loss": 1000})
    api.deposit("ann", 10_000)
    api.bet(api.open(), "ann", {"banker": 1000}).ok()
    placed = api.bet(1, "ann", {"player": 1900}).ok()
    api.settled(api.deal(1)["round"])
    proof = api.get(f"/tables/t/rounds/1/proof?bet={placed['bet']}").content
    report = audit(api.verifier_key, proof, receipts=[placed["receipt"]])
    assert (report.findings, report.checked["receipts"]) == ([], 1)


def test_a_later_slice_or_receipt_beside_an_export_is_a_gap(api):
    api.table()
    api.deposit("ann", 10_000)
    older = api.exports()
    placed = api.bet(api.open(), "ann", {"banker": 1000}).ok()
    report = audit(api.verifier_key, *older, receipts=[placed["receipt"]])
    assert (report.findings, report.unchecked[-1].at_stake) == ([], {"EUR": 1000})
    api.settled(api.deal(1)["round"])
    later = api.get("/tables/t/export?first_round=1&last_round=1").content
    assert audit(api.verifier_key, *older, later, receipts=[placed["receipt"]]).findings == []
