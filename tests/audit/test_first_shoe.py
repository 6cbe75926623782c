"""A table's first shoe is committed together with its opening."""

import pytest

from sabot import canonical
from sabot.app.history import exports
from tests.support.api import audit
from tests.support.logs import KEY, Play, sign

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("in_both_verifiers")]


def test_no_other_event_comes_between_the_two():
    opened, committed = Play().events
    paused = {"at": opened["at"], "type": "table_paused", "data": {"by": "key"}}
    for events, found in (([opened, committed], []), ([opened], []), ([opened, paused], ["misplaced_event"])):
        assert [each.code for each in audit(KEY, sign(events)).findings] == found


def test_slices_may_be_cut_between_the_two(desk):
    desk.table()
    stored, size, note = desk.do(exports.signed_tree, "table/t")

    def only(seq):
        header = exports.slice_header(stored, size, note, seq, seq, has_opening=seq > 1)
        return b"".join(exports.export_lines(canonical.encode(header), stored.stream, seq - 1, seq))

    for given in ([only(1)], [only(2)], [only(1), only(2)]):
        assert audit(desk.service.signer.verifier_key, *given).findings == []
