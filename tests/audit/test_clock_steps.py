"""`clock_stepped` in both verifiers."""

import pytest

from tests.support.api import audit
from tests.support.books import Books, signed
from tests.support.logs import KEY
from tests.support.paths import GOLDEN

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("in_both_verifiers")]


def test_the_golden_sample_verifies():
    sample = GOLDEN / "clock-1"
    house = (sample / "house.jsonl").read_bytes()
    assert house.count(b"clock_stepped") == 2
    assert audit((sample / "verifier.pub").read_text().strip(), house).findings == []


@pytest.mark.parametrize(
    ("step_ms", "later_ms", "found"),
    [(-1000, 0, set()), (999, 0, {"wrong_setting"}), (-5000, -5000, {"time_runs_backwards"})],
)
def test_a_step_is_a_second_or_more_and_excuses_no_earlier_time(step_ms, later_ms, found):
    books = Books()
    step = {"expected_at": books.end, "read_at": books.end + step_ms}
    books.house.append({"at": books.end + 5000, "type": "clock_stepped", "data": step})
    books.administer(books.end + 5000, "play_suspended")
    streams = books.streams()
    streams["house"][-1]["at"] += later_ms
    assert {each.code for each in audit(KEY, *signed(streams, True)).findings} == found
