"""Night after night gives what one audit of the whole log gives."""

import json
import re
from functools import cache

import msgspec
import pytest

from sabot.audit.explain.search import Period
from sabot.auditor.nightly.nights import STATE_FILE, list_nights
from sabot.auditor.nightly.run import run_night
from sabot.cli.inputs import audit_files
from sabot.lab.reporter import Reporter
from sabot.lab.scope import Scope
from sabot.log.cosignatures import Witnesses
from sabot.log.times import parse_zone
from sabot.table.days import DAY_MS
from tests.forger.cunning import FRAUDS
from tests.forger.test_forger import FORGER
from tests.nightly.house import House, choices, night
from tests.nightly.trial import both_ways
from tests.simulation.cuts import FIGURES
from tests.support.anchoring import WITNESS, anchored
from tests.support.api import audited
from tests.support.books import Books, a_house, signed
from tests.support.logs import KEY, Play

ZONE = "Europe/Copenhagen"
# The first midnight there after the log begins, on 15 January 2027.
MIDNIGHT = 1_800_054_000_000
ONE = Witnesses.of([WITNESS.key])


def month_of_play():
    """A round is under way at each midnight. One lasts three days, and then nobody plays for a day."""
    play = Play()
    house = a_house(play.events[0]["at"])
    for player in ("ann", "bo"):
        play.deposit(player, 1_000_000)
    for day in (each for each in range(30) if each not in (8, 9, 10)):
        for _ in range(3):
            number = play.open()
            play.bet("ann", {"banker": 1010, "tie": 100})
            play.bet("bo", {"player": 70})
            play.cancel()
            play.void() if number % 13 == 0 else play.deal()
        play.deposit("bo", day + 1)
        play._at = MIDNIGHT + day * DAY_MS - 20
        play.open()
        play.bet("ann", {"player": 900})
        play._at += 20 + (2 * DAY_MS if day == 7 else 0)
        play.bet("bo", {"banker": 500})
        play.void() if day % 7 == 3 else play.deal()
    house = [each | {"seq": seq} for seq, each in enumerate(house, 1)]
    return {"house": house, "cashier": play.cashier, "table/t": play.events}


STREAMS = cache(lambda: anchored(month_of_play(), every_ms=1000))


def thirty_nights(streams, folder, chosen, after_midnight=0, missed=()):
    house = House(streams)
    times = [MIDNIGHT + day * DAY_MS + after_midnight for day in range(31) if day not in missed]
    return house, [night(house, folder, at, chosen) for at in times]


def reports(folder):
    """Without the times at which they were made."""
    made_at = re.compile(rb'(made_at":|Made at: |Made at</dt><dd>)[-+: 0-9]+')
    return {path.name: made_at.sub(b"", path.read_bytes()) for path in (folder / "reports").iterdir()}


@pytest.mark.parametrize(("after_midnight", "missed"), [(0, ()), (3_600_000, (4, 5, 16, 17))])
def test_each_day_month_and_year_has_the_figures_of_the_whole_log(tmp_path, after_midnight, missed):
    house, outcomes = thirty_nights(STREAMS(), tmp_path, choices(ONE, ZONE), after_midnight, missed)
    assert [each.audit.report.findings for each in outcomes if not each.has_advanced] == []
    kept = [json.loads(path.read_text()) for path in (tmp_path / "reports").glob("*.json")]
    reporters = [
        Reporter(Scope(Period(each["start"], each["end"]), parse_zone(ZONE), None, {None: 5}))
        for each in kept
    ]
    whole = audited(KEY, *signed(STREAMS(), True), observers=reporters, witnesses=ONE).report
    for own, reporter in zip(kept, reporters, strict=True):
        due = json.loads(msgspec.json.encode(reporter.finish(whole)))
        # Only the nightly audit has a manifest from after the last event.
        names = [*FIGURES, "held_for_players", "large_sums", "thresholds"]
        names = [name for name in names if name != "held" or own["end"] <= whole.last_at]
        assert {name: own[name] for name in names} == {name: due[name] for name in names}, own["start"]
        assert (own["verdict"], own["covered"]) == ("pass", own["end"] <= house.now)
    assert len(kept) >= 31 + 2 + 1
    for what in ("events", "bets", "cards", "cosignatures"):
        assert sum(each.audit.report.checked[what] for each in outcomes) == whole.checked[what] > 0
    assert house.sent == whole.checked["events"]
    assert outcomes[-1].audit.report.witnessed_until == whole.witnessed_until

    # The kept files are a whole export, and make the state and the reports again.
    assert audit_files([str(tmp_path / "nights")], [KEY], witnesses=ONE).report.passes(strict=True)
    before = reports(tmp_path)
    (tmp_path / STATE_FILE).unlink()
    assert run_night(None, tmp_path, choices(ONE, ZONE)).night == list_nights(tmp_path)[-1]
    assert reports(tmp_path) == before


@pytest.mark.parametrize(("limit", "codes"), [(199, ["protection_ignored"]), (200, [])])
def test_a_limit_counts_what_was_staked_on_nights_before_it_was_set(tmp_path, limit, codes):
    books = Books()
    books.protect(last := books.bets[-1]["at"] - 1, limits={"EUR": {"stake": {"month": limit}}})
    house = House(streams := books.streams())
    assert night(house, tmp_path, last).has_advanced
    found = night(house, tmp_path, books.end + 1).audit.report.findings
    assert found == audited(KEY, *signed(streams, True)).report.findings
    assert [each.code for each in found] == codes


def test_an_adjustment_is_held_to_a_bet_of_an_earlier_night(tmp_path):
    books = Books()
    for later, player in ((10, "ann"), (20, "bo")):
        bet = books.bets[0]["data"]["bet"]
        books.transfer(books.end + later, "balance_adjusted", 5, player_id=player, bet=bet, reason="sorry")
    house = House(books.streams())
    found = [night(house, tmp_path, books.end + later).audit.report.findings for later in (5, 15, 25)]
    assert [[each.code for each in one] for one in found] == [[], [], ["wrong_adjustment"]]


@pytest.mark.parametrize("seed", range(len(FRAUDS) + 25))
def test_a_forger_gets_the_same_verdict_and_kinds_of_finding(seed):
    is_fraud = seed < len(FRAUDS)
    forgery = FORGER.forge(0, list(FRAUDS)[seed]) if is_fraud else FORGER.forge(seed - len(FRAUDS))
    whole, nightly = both_ways(FORGER, forgery, seed, nights=28 if seed % 20 == 0 else 1)
    (passes, due), (has_advanced, found) = ((it, {each[0] for each in by}) for it, by in (whole, nightly))
    assert passes == has_advanced, forgery.what
    # A random change to the house stream can also make an earlier night's manifest wrong, which only nights see.
    assert due == found if is_fraud else due <= found, forgery.what
