import csv
import io
from zoneinfo import ZoneInfo

import pytest

from sabot.audit.explain.search import Period
from sabot.lab.formats import download
from sabot.lab.reporter import Reporter
from sabot.lab.scope import Scope
from sabot.lab.spreadsheet import to_csv
from sabot.table.duties import _deal
from tests.support.api import audit
from tests.support.browser import chromium
from tests.support.logs import KEY, Play, sign

REASONS = ["=1+1", " @SUM(A1)", "\t-2+3", 'x;=cmd|"/c calc"', "<img src=x onerror=alert(1)>"]


def report(play, **scope):
    reporter = Reporter(Scope(**scope))
    return reporter.finish(audit(KEY, sign(play.events), sign(play.cashier, "cashier"), observers=[reporter]))


def to_html(figures):
    return download(figures, "html").content.decode()


def data(play, kind):
    return [event["data"] for event in play.events if event["type"] == kind and event["data"]["round"] != 3]


def test_the_totals_are_those_of_the_log(played):
    figures = report(played, large_win={None: 0})
    (totals,), winners = figures.totals, [each["winner"] for each in data(played, "round_resolved")]
    assert (totals.bets, totals.staked) == (2 * len(winners), 1610 * len(winners))
    assert totals.paid == sum(each["payout"] for each in data(played, "bet_settled"))
    assert totals.commission == 51 * winners.count("banker")
    assert totals.deposited - totals.house_result == sum(played.balances.values())
    assert (
        sum(row.staked for row in figures.spots) == sum(day.staked for day in figures.days) == totals.staked
    )
    assert {row.spot: row.status for row in figures.spots} == {
        "banker": "within",
        "player": "within",
        "tie": "too little play",
    }
    assert next(row.exact_return for row in figures.spots if row.spot == "player") == 98.7649
    assert len(figures.large_wins) == len(winners) + winners.count("tie")
    assert [row.event for row in figures.significant_events] == ["table_opened", "round_voided"]
    assert (figures.voids.count, figures.held, figures.alerts) == (1, [], [])


def test_two_periods_add_up_and_stakes_across_the_boundary_are_held(played):
    boundary = next(
        e["at"] for e in played.events if e["type"] == "betting_closed" and e["data"]["round"] == 9
    )
    first, second = (report(played, period=each) for each in (Period(end=boundary), Period(boundary)))
    assert first.totals[0].staked + second.totals[0].staked == report(played).totals[0].staked
    assert [(row.round, row.bets, row.staked) for row in first.held] == [(9, 2, 1610)]


def test_days_are_those_of_the_time_zone(played):
    assert [
        report(played, zone=ZoneInfo(zone)).days[0].day for zone in ("Asia/Macau", "Pacific/Honolulu")
    ] == ["2027-01-15", "2027-01-14"]


def test_a_player_s_history_is_every_entry_in_order(played):
    history = report(played, player_id="ann").history
    assert [row.entry for row in history] == list(range(1, len(history) + 1))
    assert sum(row.change for row in history) == history[-1].balance == played.balances["ann", "EUR"]


def test_a_player_who_knows_the_cards_sets_off_the_alert():
    play = Play()
    play.deposit("eve", 1000)
    for _ in range(70):
        play.open()
        if _deal(play.table, play.dealer)[-1].winner == "player":
            play.bet("eve", {"player": 100})
        play.deal()
    figures = report(play)
    assert (figures.verdict, figures.spots[0].status) == ("pass", "ALERT")
    assert "player in EUR returned 200.00%" in figures.alerts[0]


def test_an_empty_period_says_so(played):
    at = played.events[20]["at"]
    figures = report(played, period=Period(at + 1, at + 2), player_id="nobody")
    assert (figures.empty, figures.covered) == (True, True)
    assert all("show nothing in this period." in write(figures) for write in (to_csv, to_html))


@pytest.mark.parametrize("period", [Period(1, 2), Period(2 * 10**12), Period(1, 2 * 10**12)])
def test_a_period_that_the_sources_do_not_cover_is_not_called_empty(played, period):
    figures = report(played, period=period)
    assert figures.covered is False
    for text in (to_csv(figures), to_html(figures)):
        assert "This period is not covered" in text
        assert "Nothing happened" not in text
        assert "passes verification" not in text


@pytest.fixture(scope="module")
def hostile():
    play = Play()
    play.deposit("ann", 10_000)
    for reason in REASONS:
        play.open()
        play.void(reason)
        play.open()
        play.bet("ann", {"tie": 100})
        play.deal()
    return report(play)


@pytest.mark.parametrize("separator", ",;")
def test_no_cell_of_the_csv_is_a_formula(hostile, separator):
    cells = [cell for row in csv.reader(io.StringIO(to_csv(hostile)), delimiter=separator) for cell in row]
    assert any("1+1" in cell for cell in cells)
    assert [
        cell
        for cell in cells
        if cell.strip('" \t')[:1] in ("=", "+", "-", "@") and not cell[1:].replace(".", "").isdigit()
    ] == []


@pytest.mark.browser
def test_the_page_stands_alone_and_shows_markup_as_text(hostile, tmp_path):
    (path := tmp_path / "report.html").write_text(to_html(hostile))
    with chromium() as browser:
        page, requested = browser.new_page(), []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(path.as_uri())
        assert page.get_by_text(REASONS[-1], exact=True).first.is_visible()
        assert (page.locator("img, script").count(), page.locator("svg").count()) == (0, 2)
    assert requested == [path.as_uri()]
