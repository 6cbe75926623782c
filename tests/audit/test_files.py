import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabot.errors import Unusable
from sabot.log.notes import Signer
from tests.support.api import audit
from tests.support.logs import KEY, Play, sign


@pytest.fixture(scope="module")
def export():
    play = Play()
    play.deposit("ann", 10_000)
    for end in (play.deal, lambda: play.void("café \u2028 \x85 \r\n 🂡"), play.deal):
        play.open()
        play.bet("ann", {"banker": 1000})
        end()
    return sign(play.events)


def respelled(export, **options):
    objects = map(json.loads, export.splitlines())
    return "\n".join(json.dumps(dict(reversed(each.items())), **options) for each in objects).encode()


SAVED = {
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "a byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "UTF-16": lambda data: data.decode().encode("utf-16"),
    "UTF-16 big-endian": lambda data: ("\ufeff" + data.decode()).encode("utf-16-be"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
    "no final newline": lambda data: data.rstrip(),
    "other spacing, order and escapes": respelled,
    "indented": lambda data: respelled(data, indent=2),
    "spread over lines with no indent": lambda data: respelled(data, indent=0),
    "indented with a margin": lambda data: b"  " + respelled(data, indent=2).replace(b"\n", b"\n  "),
    "gzip": gzip.compress,
    "gzipped UTF-16": lambda data: gzip.compress(data.decode().encode("utf-16")),
}


@pytest.mark.parametrize("how", SAVED)
def test_an_export_as_people_save_it_gives_the_same_report(export, how):
    assert audit(KEY, export).passes()
    assert audit(KEY, SAVED[how](export)) == audit(KEY, export)


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda data: data[: data.rindex(b"\n", 0, -1)], "cut_short"),
        (lambda data: data[:-20], "unreadable_line"),
        (lambda data: gzip.compress(data)[:-30], "cut_short"),
        (lambda data: data + data.splitlines()[-1], "unsigned_events"),
        (lambda data: data.replace(b'{"banker":1000}', b'{"banker":1,"banker":1000}', 1), "duplicate_key"),
        (lambda data: data.replace(b'"by":"a', b'"by":"b'), "root_mismatch"),
        (lambda data: data.replace(b"test/casino", b"test/casina"), "bad_signature"),
    ],
)
def test_a_damaged_export_gets_its_own_finding(export, damage, code):
    assert code in [finding.code for finding in audit(KEY, damage(export)).findings]


def test_another_key_is_a_wrong_signer(export):
    assert [each.code for each in audit(Signer("test", b"x" * 32).verifier_key, export).findings] == [
        "wrong_signer"
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"player,banker\n", "not a Sabot export"),
        (b'{"a":1}\n', "not a Sabot export"),
        (b"\x89PNG\xff\xfe", "not a Sabot export"),
        (b'{"checkpoint":"x","format":"sabot-log/2"}', "sabot-log/2"),
        (b'{"checkpoint":"x","format":"sabot-log/1"}', "cannot be read"),
        (b"x" * 3_000_000, "longer than"),
        (gzip.compress(b"\n" * 3_000_000, mtime=0), "longer than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_is_no_export_says_so(content, message):
    with pytest.raises(Unusable, match=message):
        audit(KEY, content)


def test_an_export_of_endless_rubbish_is_given_up_on():
    header = sign([{}] * 5000).splitlines()[0]
    report = audit(KEY, header + b"\nx" * 5000)
    assert (len(report.findings), report.unchecked[0].code) == (1000, "stopped_early")


@given(st.data())
def test_no_export_with_one_event_altered_dropped_or_swapped_passes(export, data):
    header, *lines = export.splitlines()
    here, there = data.draw(st.lists(st.integers(0, len(lines) - 1), min_size=2, max_size=2, unique=True))
    match data.draw(st.sampled_from(["alter", "drop", "swap"])):
        case "alter":
            at = data.draw(st.integers(0, len(lines[here]) - 1))
            lines[here] = lines[here][:at] + bytes([lines[here][at] ^ 1]) + lines[here][at + 1 :]
        case "drop":
            del lines[here]
        case "swap":
            lines[here], lines[there] = lines[there], lines[here]
    assert not audit(KEY, b"\n".join([header, *lines])).passes()


@given(st.data())
def test_no_value_in_a_signed_event_crashes_the_audit(export, data):
    events = list(map(json.loads, export.splitlines()[1:]))
    for _ in range(3):
        fields = data.draw(st.sampled_from(events))["data"]
        value = data.draw(
            st.sampled_from([None, 0, 1, 2, 417, 2**53 - 1, -1, "", "XX", "burn", "0" * 64, {}, []])
        )
        fields[data.draw(st.sampled_from(sorted(fields)))] = value
    assert audit(KEY, sign(events)).checked["events"] == len(events)


def test_a_bomb_of_lines_just_under_the_limit_is_given_up_on():
    header = sign([{}] * 500).splitlines()[0]
    report = audit(KEY, gzip.compress(header + (b"\n[" + b"[]," * 200_000 + b"0]") * 100, 1))
    assert (report.checked["events"], report.findings[-1].code) == (1, "cut_short")
