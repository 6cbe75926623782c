"""The operator's days, and the wait before a player's raise."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sabot.audit.checks.protection import flaws_of
from sabot.house.events import ProtectionChanged
from sabot.log.times import months_later, parse_moment
from sabot.table.days import DAY_MS, UTC_DAYS, first_day, move_to
from sabot.table.protection import UNPROTECTED, LimitName, own_limits_at, set_own_limits

START = parse_moment("2026-01-10")
# Summer time, changes at midnight, half an hour of summer time, and the two ends of the day.
ZONES = (
    "Europe/Copenhagen",
    "America/Santiago",
    "America/Havana",
    "Australia/Lord_Howe",
    "Pacific/Kiritimati",
    "Etc/GMT+12",
)


def days_in(name, before=UTC_DAYS, at=START):
    return move_to(before, name, ZoneInfo(name), at)


@pytest.mark.parametrize("name", ZONES)
def test_days_weeks_and_months_are_those_of_the_zone_through_a_year(name):
    def label(span, at):
        local = datetime.fromtimestamp(at // 1000, ZoneInfo(name))
        return {"day": local.date(), "week": local.isocalendar()[:2], "month": (local.year, local.month)}[
            span
        ]

    days = days_in(name)
    for at in range(START, START + 400 * DAY_MS, 7 * 3_600_000 + 1):
        assert days.of(at) == label("day", at).toordinal() - 719_163
        for span in ("day", "week", "month"):
            end = days.end_of(span, at)
            assert label(span, at) == label(span, end - 1) != label(span, end)


def test_weeks_start_on_monday():
    starts = [
        first_day(span, parse_moment("2026-10-01T23:59") // DAY_MS) * DAY_MS
        for span in ("day", "week", "month")
    ]
    assert starts == list(map(parse_moment, ("2026-10-01", "2026-09-28", "2026-10-01")))


def test_a_new_zone_leaves_earlier_days_alone():
    before, at = days_in("Pacific/Kiritimati"), START + 100 * DAY_MS
    after = days_in("Etc/GMT+12", before, at)
    assert [after.of(each) - before.of(each) for each in (START - 1, at - 1, at)] == [0, 0, -1]


def test_months_are_never_short():
    assert months_later(parse_moment("2027-01-31T10:00"), 1) == parse_moment("2027-03-03T10:00")
    assert months_later(parse_moment("2026-12-30"), 12) == parse_moment("2027-12-30")


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1, DAY_MS // 2, DAY_MS - 1, DAY_MS]), st.none() | st.integers(1, 4))
    )
)
def test_no_wish_loosens_a_limit_within_a_day_and_the_audit_agrees(wishes):
    name, protection, now = LimitName("EUR", "loss", "day"), UNPROTECTED, START

    def limit(of, at):
        return own_limits_at(of, at).get(name, 99)

    for wait_ms, amount in wishes:
        now, before = now + wait_ms, protection
        protection = set_own_limits(before, {name: amount}, now, now)
        assert not list(flaws_of(ProtectionChanged("ann", before, protection, "player"), before, now))
        assert limit(protection, now) == min(amount or 99, limit(before, now))
        assert limit(protection, now + DAY_MS - 1) <= limit(before, now + DAY_MS - 1)
        assert limit(protection, now + DAY_MS) == (amount or 99)
