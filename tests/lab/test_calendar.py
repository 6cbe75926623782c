"""The reports that the nightly audit keeps up."""

import json

from sabot.auditor.nightly.run import run_night
from sabot.table.days import DAY_MS
from tests.nightly.house import House, choices, night
from tests.support.books import Books


def test_a_day_is_written_again_when_the_wallet_takes_what_it_was_owed(tmp_path):
    books = Books(is_remote=True)
    *_, queued, closed = books.cashier
    closed["at"] += 2 * DAY_MS
    house, owed = House(books.streams()), queued["data"]["amount"]

    def after(days):
        if not night(house, tmp_path, books.end + days * DAY_MS).has_advanced:
            # A transfer that is owed for over a day is not routine.
            assert run_night(None, tmp_path, choices(), accept=True).has_advanced
        reports = [
            json.loads((tmp_path / "reports" / f"2027-01-{day}.json").read_text()) for day in (15, 15 + days)
        ]
        return [
            reports[0]["totals"][0]["owed_to_wallet"],
            *(each["held_for_players"][0]["total"] for each in reports),
        ]

    assert owed > 0
    assert [after(1), after(3)] == [[owed, owed, owed], [0, owed, 0]]
