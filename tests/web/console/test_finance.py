"""Closing the month in the back office, and reading the system's record."""

import csv
import io
from datetime import datetime
from zoneinfo import ZoneInfo

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support.axe import serious_faults
from tests.support.back_office import begin, download, fill, finish, hire, menu, press, rows, visit
from tests.support.waiting import until

pytestmark = pytest.mark.browser

ZONE = "Europe/Copenhagen"


def test_the_days_are_read_downloaded_and_audited(page, api):
    api.post("/time-zone", {"time_zone": ZONE}).ok()
    api.post("/currencies", {"currency": "USDT", "exponent": 6}).ok()
    api.table(currency="USDT")
    api.deposit("ann", 112_000_000, "USDT").ok()
    api.bet(api.open(), "ann", {"banker": 2_000_001}).ok()
    api.post("/tables/t/rounds/1/void", {"reason": "camera"}).ok()
    api.bet(api.open(), "ann", {"player": 3_000_000}).ok()
    api.post("/tables/t/end-shoe", {"reason": "new rules"}).ok()
    paid = api.settled(api.deal(2)["round"])["totals"]["USDT"]["paid"] // 10**6
    year = datetime.now(ZoneInfo(ZONE)).year
    first, last = f"{year}-01-01", f"{year + 1}-01-01"

    visit(page, api)
    counting = {"code": "catching_up", "detail": "still counting"}
    page.route("**/v1/revenue?*", lambda route: route.fulfill(status=503, json=counting))
    menu(page, "Revenue")
    expect(page.get_by_text("The server is still counting its history")).to_be_visible()
    page.unroute("**/v1/revenue?*")
    page.get_by_role("heading", name="Held for players").wait_for()
    fill(page, {"First day": last, "Last day": first})
    press(page, "Show")
    expect(page.get_by_text("The first day is after the last.")).to_be_visible()
    fill(page, {"First day": first, "Last day": last, "By": "Player"})
    press(page, "Show")
    expect(rows(page, "Revenue").locator("td")).to_have_text(
        [
            "ann",
            "USDT",
            "1",
            "0",
            "1",
            "0",
            "3.000000",
            f"{paid}.000000",
            f"{3 - paid}.000000".replace("-", "−"),
            "0.000000",
            "112.000000",
            "0.000000",
            "0.000000",
        ]
    )
    expect(rows(page, "Bets in USDT").last.locator("td")).to_have_text(
        ["All that were placed", "2", "5.000001 USDT"]
    )
    expect(rows(page, "Held for players").locator("td").last).to_have_text(f"{109 + paid}.000000 USDT")
    assert serious_faults(page) == []
    workbook = download(page, "Workbook")
    assert api.name in workbook.suggested_filename
    sheets = openpyxl.load_workbook(io.BytesIO(workbook.path().read_bytes()))
    assert any({"ann", 112} <= set(row) for sheet in sheets for row in sheet.values)
    assert f"{109 + paid}.000000" in download(page, "Held money as CSV").path().read_text()

    press(page, "Audit these days")
    expect(page.get_by_text("✓ Passed")).to_be_visible(timeout=60_000)
    expect(rows(page, "Shoes ended early")).to_contain_text("new rules")
    assert serious_faults(page) == []
    assert download(page, "Workbook").suggested_filename.endswith(".xlsx")
    fill(page, {"One section as CSV": "Totals"})
    (totals,) = csv.DictReader(
        io.StringIO(download(page, "Download the section").path().read_text("utf-8-sig"))
    )
    assert "112.000000" in totals.values()

    api.post("/audits", {"table": "t", "player_id": "ann"}).ok()
    menu(page, "Audits")
    expect(rows(page, "Audits").locator("[data-title=Scope]")).to_have_text(
        ["Table t, player ann", "All tables"]
    )
    expect(rows(page, "Audits").locator("[data-title=Period]")).to_have_text(
        ["The whole log", f"{first} 00:00:00 until {year + 1}-01-02 00:00:00"]
    )


def test_a_currency_is_added_and_one_table_s_audit_shows_no_cashier_s_sums(page, api):
    visit(page, api, "/settings", "admin")
    dialog = begin(page, "Add a currency", {"Code": "eur", "Decimals": "6"})
    expect(dialog.get_by_role("status")).to_have_text("EUR exists already.")
    fill(dialog, {"Code": "USDT"})
    expect(dialog).to_contain_text("0.000001")
    finish(dialog)
    api.table(currency="USDT")
    api.deposit("ann", 112_000_000, "USDT").ok()
    api.bet(api.open(), "ann", {"player": 2_000_000}).ok()
    api.settled(api.deal(1)["round"])
    page.goto(f"{api.url}/console#/audits/{api.post('/audits', {'table': 't'}).ok()['audit']}")
    expect(rows(page, "Totals")).to_contain_text("2.000000 USDT", timeout=60_000)
    expect(page.get_by_role("table", name="Totals").locator("th").last).to_have_text("House result")


def test_a_sum_past_the_largest_exact_number_keeps_its_digits(page, api):
    held = '[{"currency":"EUR","balances":9007199254740993,"in_play":0,"total":9007199254740993}]'
    reply = f'{{"time_zone":"UTC","made_at":1,"rows":[],"totals":[],"held":{held},"next":null}}'
    page.route("**/v1/revenue?*", lambda route: route.fulfill(body=reply))
    visit(page, api, "/revenue")
    expect(rows(page, "Held for players")).to_contain_text("90,071,992,547,409.93 EUR")


def test_a_typed_time_is_the_zone_s_also_where_its_clocks_change(page, api):
    visit(page, api)
    for zone, walls in {
        ZONE: [
            "2026-03-29T01:59",
            "2026-03-29T02:30",
            "2026-03-29T03:00",
            "2026-10-25T02:30",
            "2026-10-25T03:00",
        ],
        "America/Santiago": ["2026-09-06T00:00", "2026-04-04T23:30"],
        "Australia/Lord_Howe": ["2026-10-04T02:15", "2026-04-05T01:45"],
    }.items():
        script = "async ([walls, zone]) => { const { instantOf } = await import('/static/console/zones.js');"
        script += " return walls.map((wall) => instantOf(wall, zone)); }"
        wanted = [
            datetime.fromisoformat(wall).replace(tzinfo=ZoneInfo(zone)).timestamp() * 1000 for wall in walls
        ]
        assert page.evaluate(script, [walls, zone]) == wanted, zone


def test_the_system_s_record_names_an_ended_key_that_was_tried(page, api):
    api.post(f"/keys/{hire(api, 'Leaver')}/revoke").ok()
    assert api.get("/me", role="Leaver").status == 401
    until(lambda: api.get("/incidents?kind=failed_sign_in").ok()["incidents"])
    visit(page, api, "/system")
    expect(page.get_by_text(api.get("/program").ok()["digest"]).first).to_be_visible()
    fill(page, {"Kind": "Failed sign-in"})
    press(page, "Show")
    expect(rows(page, "Incidents").locator("[data-title=Details]")).to_have_text(
        ["1 attempt with the ended key of Leaver, from 127.0.0.1."]
    )
    assert serious_faults(page) == []
    until(lambda: any(key["last_used_at"] for key in api.get("/keys").ok()["keys"]))
    menu(page, "Keys")
    expect(page.get_by_role("table", name="Keys")).to_contain_text("127.0.0.1")
