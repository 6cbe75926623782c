"""What advances the auditor's state, what holds it back, and what becomes of it when it is damaged."""

import os
import pickle
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest

from sabot.auditor.nightly.freezing import thaw
from sabot.auditor.nightly.nights import STATE_FILE, list_nights
from sabot.auditor.nightly.run import run_night
from sabot.errors import Unusable
from sabot.log.cosignatures import Witnesses
from tests.nightly.house import House, choices, night
from tests.support.anchoring import WITNESS, anchored
from tests.support.books import Books, a_house
from tests.support.logs import Play

ONE = Witnesses.of([WITNESS.key])
MINUTE, END = 60_000, Books().end


def deposits(*amounts):
    """One a minute after the play."""
    books = Books()
    for minutes, amount in enumerate(amounts, 1):
        books.transfer(END + minutes * MINUTE, "money_deposited", amount)
    return books


def codes(outcome):
    report = outcome.audit.report
    return [each.code for each in report.findings] + [gap.code for gap in report.unchecked if not gap.routine]


def after(minutes):
    return END + minutes * MINUTE + 1000


def test_a_finding_fails_every_night_until_it_is_accepted(tmp_path):
    books = deposits(5, 6, 7)
    books.cashier[1]["data"]["by"] = "f" * 16
    house = House(books.streams())
    assert night(house, tmp_path, after(0)).has_advanced
    state, (month,) = (tmp_path / STATE_FILE).read_bytes(), tmp_path.glob("reports/????-??.json")
    totals = month.read_bytes()
    for minutes in (1, 2):
        outcome = night(house, tmp_path, after(minutes))
        assert (outcome.has_advanced, codes(outcome), outcome.reports) == (
            False,
            ["wrong_authority"],
            ["2027-01-15"],
        )
    assert ((tmp_path / STATE_FILE).read_bytes(), month.read_bytes()) == (state, totals)

    assert run_night(None, tmp_path, choices(), accept=True).has_advanced
    outcome = night(house, tmp_path, after(3))
    assert (outcome.has_advanced, outcome.audit.report.checked["events"]) == (True, 1)
    assert b'"verdict":"fail","findings":1' in month.read_bytes()
    (tmp_path / STATE_FILE).unlink()
    assert run_night(None, tmp_path, choices()).has_advanced


def test_a_late_payout_mends_the_night_that_missed_it(tmp_path):
    play = Play()
    house = [each | {"seq": seq} for seq, each in enumerate(a_house(play.events[0]["at"]), 1)]
    play.deposit("ann", 500)
    play.open()
    play.bet("ann", {"banker": 100})
    play.overlook()
    play.deal()
    play.apply(play.owed)
    house, at = (
        House({"house": house, "cashier": play.cashier, "table/t": play.events}),
        play.events[-1]["at"],
    )
    assert codes(night(house, tmp_path, at)) == ["payout_missing"]
    assert night(house, tmp_path, at + 1).has_advanced


@pytest.mark.parametrize("shown", [deposits(6, 6), deposits()], ids=["rewritten", "erased"])
def test_a_history_that_does_not_extend_the_last_night_cannot_be_accepted(tmp_path, shown):
    assert night(House(deposits(5).streams()), tmp_path, after(1)).has_advanced
    outcome = night(House(shown.streams()), tmp_path, after(2))
    assert (set(codes(outcome)) >= {"history_rewritten"}, len(list_nights(tmp_path))) == (True, 2)
    assert all(each.attributable for each in outcome.audit.report.findings)
    assert not run_night(None, tmp_path, choices(), accept=True).has_advanced


def test_an_event_that_is_slipped_in_before_the_last_night_is_a_finding(tmp_path):
    assert night(House(deposits().streams()), tmp_path, after(1)).has_advanced
    assert "history_rewritten" in codes(night(House(deposits(5).streams()), tmp_path, after(2)))


def test_a_damaged_download_is_set_aside_and_fetched_again(tmp_path):
    house = House(deposits(5).streams())
    honest = house.stream
    house.stream = lambda *call: (each.replace(b'"amount":5,', b'"amount":4,') for each in honest(*call))
    outcome = night(house, tmp_path, after(1))
    assert ("root_mismatch" in codes(outcome), outcome.night.parent.name) == (True, "rejected")
    house.stream = honest
    assert night(house, tmp_path, after(2)).audit.report.coverage == "whole"


def test_a_download_that_fails_leaves_nothing(tmp_path):
    house = House(deposits().streams())
    house._events = lambda *_: b"<html>"
    (tmp_path / ".fetching" / "of a run that was killed").mkdir(parents=True)
    with pytest.raises(Unusable, match="not JSON"):
        night(house, tmp_path, after(1))
    assert sorted(path.name for path in tmp_path.rglob("*")) == [".lock", "nights"]


def test_a_server_cannot_hold_the_auditor_in_the_past(tmp_path):
    house = House(deposits(5).streams())
    honest = house._period
    house._period = lambda name, query: honest(name, query | {"to": after(0)})
    with pytest.raises(Unusable, match="signs only up to"):
        night(house, tmp_path, after(2))


def test_a_night_cannot_end_before_the_log_begins(tmp_path):
    with pytest.raises(Unusable, match="the log has not begun"):
        night(House(deposits().streams()), tmp_path, after(0), end=1000)


def test_a_folder_is_for_one_operator(tmp_path):
    night(House(deposits().streams()), tmp_path, after(0))
    with pytest.raises(Unusable, match="this folder is for test/casino"):
        night(House(deposits().streams(), "other"), tmp_path, after(1))


@pytest.mark.parametrize(("cosigned_after", "expected"), [(3000, []), (2 * MINUTE, ["not_witnessed"])])
def test_a_cosignature_that_comes_a_night_after_its_anchor_counts_by_its_time(
    tmp_path, cosigned_after, expected
):
    streams = anchored(deposits(5).streams())
    last = streams["anchors"].pop()
    late = anchored(deposits(5).streams(), clock=lambda at: at + cosigned_after * (at > END + MINUTE))[
        "anchors"
    ][-1]
    streams["anchors"].append(late | {"at": last["at"] + cosigned_after})
    house = House(streams)
    assert night(house, tmp_path, after(1), choices(ONE)).has_advanced
    outcome = night(house, tmp_path, after(9), choices(ONE))
    assert (codes(outcome), outcome.audit.report.witnessed_until) == (expected, last["at"])
    # The cashier has stayed idle, and the saved state must know of its cosignature all the same.
    assert outcome.has_advanced or run_night(None, tmp_path, choices(ONE), accept=True).accepted
    assert codes(night(house, tmp_path, after(20), choices(ONE))) == []


def test_an_anchor_that_comes_a_night_after_its_events_is_held_to_them(tmp_path):
    streams = anchored(deposits(5).streams(), cosigning=lambda _: [])
    streams["anchors"][-1]["data"]["streams"]["cashier"]["root"] = "0" * 64
    house = House(streams)
    assert night(house, tmp_path, END + MINUTE + 1).has_advanced
    assert codes(night(house, tmp_path, after(2))) == ["history_rewritten"]


def _edit_state(folder, change):
    with closing(sqlite3.connect(folder / STATE_FILE)) as database, database:
        database.execute(f"UPDATE state SET {change}")


def test_another_versions_state_is_made_again_and_a_damaged_one_is_named(tmp_path):
    house = House(deposits(5, 6).streams())
    night(house, tmp_path, after(0))
    _edit_state(tmp_path, "version = 'sabot-nightly/0', frozen = x'00'")
    assert night(house, tmp_path, after(1)).has_advanced
    _edit_state(tmp_path, "frozen = substr(frozen, 1, 999)")
    for _ in range(2):
        with pytest.raises(Unusable, match="delete it, and it is made again"):
            run_night(None, tmp_path, choices())
        (tmp_path / STATE_FILE).write_bytes(b"no database" * 999)


@pytest.mark.parametrize("function", [os.getcwd, getattr, Unusable, run_night])
def test_a_state_can_name_nothing_but_the_parts_of_an_audit(function):
    edited = pickle.dumps(function)
    with pytest.raises(pickle.UnpicklingError, match="no part of an audit"):
        thaw(sha256(edited).digest() + edited, ())
