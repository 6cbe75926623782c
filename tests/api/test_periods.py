"""A period's manifest, and slices of any stream."""

import io
import json

import pytest

from sabot.log.documents import open_document
from tests.support.api import audit


def document(reply):
    assert reply.status == 200, reply.content
    return open_document(io.BufferedReader(io.BytesIO(reply.content)))


def test_a_period_cuts_each_stream_by_time(casino):
    events = {
        name: casino.events(stream=name.replace("table/", "tables/"))
        for name in ("table/t", "cashier", "house")
    }
    times = [each["at"] for each in events["table/t"]]
    for start, end in ((0, times[40]), (times[9], times[-30] + 1), (times[50], times[50])):
        manifest = document(casino.get(f"/period?from={start}&to={end}")).manifest
        assert (manifest.start.at, manifest.at) == (start, end)
        for name, own in events.items():
            origin = manifest.origin._replace(stream=name)
            due = [sum(each["at"] < at for each in own) for at in (start, end)]
            assert [manifest.size_before(origin), manifest.streams[origin].size] == due


def test_exact_slices_join_and_may_be_empty(casino):
    size = len(casino.events())
    cuts = [(1, 0), (1, 17), (18, 17), (18, 300), (301, size), (size + 1, size)]
    slices = [
        casino.get(f"/tables/t/slice?first_seq={a}&last_seq={b}&ties=0,5,{size + 1}").content for a, b in cuts
    ]
    header = json.loads(slices[3].splitlines()[0])
    assert ("opening" in header, [each["size"] for each in header["ties"]]) == (False, [5])
    report = audit(casino.verifier_key, *slices)
    assert (report.findings, report.checked["events"]) == ([], size)


@pytest.mark.parametrize(
    "query",
    [
        "first_seq=1",
        "first_seq=3&last_seq=1",
        "first_seq=1&last_seq=99999",
        "first_seq=1&last_seq=1&ties=x",
        "first_seq=1&last_seq=1&ties=" + ",".join(["1"] * 101),
    ],
)
def test_a_slice_that_cannot_be_made_is_refused(casino, query):
    assert casino.get(f"/house/slice?{query}").refusal == (422, "invalid_request")
