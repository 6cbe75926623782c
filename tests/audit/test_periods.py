"""A period is verified from its manifest and its own events."""

from itertools import pairwise

import pytest

from sabot.log.cosignatures import Witnesses
from sabot.log.manifest import SignedManifest
from sabot.log.notes import BadNote, Note
from tests.support.anchoring import WITNESS, anchored, checkpoint_of, period_of, slice_of
from tests.support.api import audit
from tests.support.books import Books, signed
from tests.support.logs import KEY, SIGNER

pytestmark = pytest.mark.usefixtures("in_both_verifiers")


def files(streams, start, end, is_continued=False, ties=()):
    """The table comes whole, unless the period continues another."""
    manifest = period_of(streams, start, end)
    cut = {"manifest": SIGNER.sign(manifest.text).encode()}
    for origin, (_, size, _) in manifest.streams.items():
        name, before = origin.stream, manifest.size_before(origin)
        if size > before or ties:
            first = 1 if name == "table/t" and size > before and not is_continued else before + 1
            held = [each for each in ties if each <= len(streams[name])]
            cut[name] = slice_of(streams[name], name, first, size, ties=held)
    return cut


def times(streams):
    return sorted({each["at"] for events in streams.values() for each in events})


def codes(report):
    return {each.code for each in report.findings}


@pytest.mark.parametrize("is_remote", [False, True])
def test_an_honest_period_passes_wherever_it_starts_or_ends(is_remote):
    streams = anchored(Books(is_remote).streams(), every_ms=30)
    moments = times(streams)
    # A server logs a payout and its credit at one time, but these logs put a millisecond between them.
    ends = [at for at in moments[4::5] if at - 1 not in moments]
    for start, end in [(at, moments[-1] + 1) for at in moments[::4]] + [(moments[3], at) for at in ends]:
        report = audit(KEY, *files(streams, start, end).values())
        assert (report.findings, [gap for gap in report.unchecked if not gap.routine]) == ([], [])
        assert (report.coverage, report.first_at, report.last_at) == ("period", start, end)


def test_periods_from_the_start_join_into_the_whole_log():
    streams = anchored(Books(is_remote=True).streams(), every_ms=30)
    cuts = [0, *times(streams)[5::9], times(streams)[-1] + 1]
    given = [each for span in pairwise(cuts) for each in files(streams, *span, True).values()]
    one = Witnesses.of([WITNESS.key])
    joined, whole = audit(KEY, *given, witnesses=one), audit(KEY, *signed(streams, True), witnesses=one)
    assert (joined.coverage, joined.findings, joined.unchecked) == ("whole", [], whole.unchecked)
    assert (joined.checked, joined.witnessed_until) == (whole.checked, whole.witnessed_until)


def test_periods_with_a_day_between_them_are_partial():
    books = Books()
    for day in (1, 2, 3):
        books.transfer(books.end + day * 1000, "money_deposited", 5)
    days = [
        files(books.streams(), books.end + day * 1000, books.end + day * 1000 + 1000) for day in (1, 2, 3)
    ]
    assert audit(KEY, *days[0].values(), *days[1].values()).coverage == "period"
    assert audit(KEY, *days[0].values(), *days[2].values()).coverage == "partial"


def test_an_idle_table_is_told_from_a_withheld_one():
    books = Books()
    idle = files(books.streams(), books.end + 1, books.end + 9)
    assert (list(idle), audit(KEY, *idle.values()).passes(strict=True)) == (["manifest"], True)
    busy = files(books.streams(), books.start + 50, books.end + 9)
    del busy["table/t"]
    report = audit(KEY, *busy.values())
    assert (report.coverage, codes(report)) == ("partial", {"stream_missing"})


def test_a_tables_slice_that_cannot_be_replayed_is_not_routine():
    books = Books()
    report = audit(KEY, *files(books.streams(), books.start + 50, books.end + 9, is_continued=True).values())
    assert (report.findings, report.passes(strict=True)) == ([], False)


def test_a_manifest_cannot_move_play_out_of_its_period():
    books = Books()
    streams, start, end = books.streams(), books.start + 50, books.end + 9
    late = period_of(streams, start + 50, end)
    manifest = SIGNER.sign(late._replace(start=late.start._replace(at=start)).text).encode()
    assert codes(audit(KEY, *(files(streams, start, end) | {"manifest": manifest}).values())) == {
        "wrong_manifest"
    }


def test_an_entry_that_no_stream_of_the_period_holds_is_a_finding():
    books = Books()
    for later in (10, 20, 30):
        books.transfer(books.end + later, "money_deposited", 5)
    streams = books.streams()
    streams["cashier"][-2:] = [streams["cashier"][-1] | {"seq": 3}]
    assert codes(audit(KEY, *files(streams, books.end + 1, books.end + 99).values())) == {"wrong_balance"}


def test_a_payout_that_never_reaches_the_wallet_is_a_finding_in_its_period():
    books = Books(is_remote=True)
    del books.cashier[-2:]
    report = audit(KEY, *files(books.streams(), books.bets[-1]["at"] - 2, books.end + 9).values())
    assert "wrong_transfer" in codes(report)


def test_a_tie_holds_a_slice_to_a_kept_checkpoint():
    books = Books()
    streams, span = books.streams(), (books.end + 1, books.end + 9)
    true, false = (
        [SIGNER.sign(checkpoint_of(events, "table/t").text)]
        for events in (streams["table/t"][:7], streams["table/t"][1:8])
    )
    tied = files(streams, *span, ties=[7]).values()
    report = audit(KEY, *tied, kept=true)
    assert (report.passes(strict=True), report.checked["kept_checkpoints"]) == (True, 1)
    assert [(each.code, each.attributable) for each in audit(KEY, *tied, kept=false).findings] == [
        ("history_rewritten", True)
    ]
    assert codes(audit(KEY, *(each.replace(b'"size":7', b'"size":6') for each in tied))) == {"root_mismatch"}


@pytest.mark.parametrize(
    ("old", "new"),
    [("\n5\n9\n", "\n9\n5\n"), ("house 0 0", "house 1 0"), ("house 0 0", "house 0"), ("\n5\n", "\n")],
)
def test_a_period_that_makes_no_sense_is_refused(old, new):
    manifest = period_of({"house": []}, 5, 9)
    assert SignedManifest.parse(Note.parse(SIGNER.sign(manifest.text))).manifest == manifest
    with pytest.raises(BadNote):
        SignedManifest.parse(Note.parse(SIGNER.sign(manifest.text.replace(old, new))))


@pytest.mark.parametrize("is_idle", [False, True])
def test_an_event_before_the_period_does_not_wait_for_a_cosignature_in_it(is_idle):
    books = Books()
    for minutes in (1, 10):
        books.transfer(books.end + minutes * 60_000, "money_deposited", 5)
    streams, start = anchored(books.streams()), books.end + 2 * 60_000
    cut = files(streams, start, books.end + (5 if is_idle else 15) * 60_000)
    for name in ("house", "cashier"):
        before = sum(each["at"] < start for each in streams[name])
        cut[name] = slice_of(streams[name], name, before, len(streams[name]))
    report = audit(KEY, *cut.values(), witnesses=Witnesses.of([WITNESS.key]))
    assert (report.passes(strict=True), report.witnessed_until is None) == (True, is_idle), report.unchecked
