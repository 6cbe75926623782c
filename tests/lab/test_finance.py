"""Closing the month: the workbook, the CSV files and the revenue agree with the events and with each other."""

import csv
import io
import json
from datetime import datetime, time

import openpyxl
import pytest
from click.testing import CliRunner

from sabot.app.bets import complaints
from sabot.app.history.audits import run_audit
from sabot.app.recovery.deployment import initialise
from sabot.app.service import Service
from sabot.app.settings import Settings
from sabot.cli.commands.report import report
from sabot.errors import Unusable
from sabot.store.keyspace import Keys
from tests.support.desk import Desk, served
from tests.support.paths import GOLDEN
from tests.support.peers import wallet
from tests.support.processes import RedisServer
from tests.support.spring import (
    AFTER,
    FIRST,
    MARKUP,
    SUNDAY,
    VOID_REASON,
    ZONE,
    AtDesk,
    check_workbook,
    play_spring,
    sums_in,
    sums_of,
)

DAYS = ("--from", FIRST, "--to", AFTER)
REVENUE = f"/revenue?from={FIRST}&to={AFTER}"
EDGES = {
    name: int(datetime.combine(day, time(), ZONE).timestamp() * 1000)
    for name, day in (("from", FIRST), ("to", AFTER))
}


@pytest.fixture(scope="module")
def spring(tmp_path_factory):
    folder, redis = tmp_path_factory.mktemp("spring"), RedisServer()
    try:
        initialise(settings := Settings(redis.url, redis.url, folder / "secrets.json"))
        with served(desk := Desk(Service(settings))) as url:
            api = play_spring(desk)
            api.url, api.zip = url, folder / "log.zip"
            api.zip.write_bytes(api.get("/export").content)
            yield api
    finally:
        redis.close()


def run(api, *options, source=None):
    arguments = map(str, [source or api.zip, "--key", api.verifier_key, *options])
    env = {"SABOT_API_KEY": api.keys["auditor"]}
    return (
        CliRunner()
        .invoke(report, list(arguments), env=env, standalone_mode=False, catch_exceptions=False)
        .stdout_bytes
    )


def figures(api, *options, **source):
    return json.loads(run(api, *options, **source))


def book_of(content):
    return openpyxl.load_workbook(io.BytesIO(content))


def records(sheet):
    titles, *rows = sheet.values
    return [dict(zip(titles, row, strict=True)) for row in rows]


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def audited(api, **asked):
    audit = api.post("/audits", asked).ok()["audit"]
    run_audit(api.desk.service, api.name, audit)
    return f"/audits/{audit}"


def test_the_workbook_equals_sums_made_from_the_events_across_summer_time(spring):
    book = book_of(run(spring, *DAYS, "--format", "xlsx"))
    check_workbook(book, spring.desk.exports())
    assert [row["Bets placed"] for row in records(book["By day"]) if row["Currency"] == "USDT"] == [2, 4, 2]
    about = dict(book["About"].values)
    assert [about[name] for name in ("Operator", "Scope", "Time zone", "From")] == [
        spring.name, "The whole operator", ZONE.key, datetime.combine(FIRST, time())
    ]  # fmt: skip
    assert spring.verifier_key.startswith(about["Log signed by"] + "+") and isinstance(
        about["Made at"], datetime
    )
    (void,), (ended,) = records(book["Voided rounds"]), records(book["Shoes ended early"])
    assert (void["Time"].strftime("%H:%M"), void["Hours from UTC"], void["Reason"]) == (
        "01:59",
        1,
        VOID_REASON,
    )
    assert (ended["Time"], ended["Hours from UTC"], ended["Staked"]) == (
        datetime.combine(SUNDAY, time(3)),
        2,
        91.1,
    )
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]


def test_the_figures_are_those_of_the_revenue_also_from_a_servers_slices(spring):
    whole, sliced = figures(spring, *DAYS), figures(spring, *DAYS, source=spring.url)
    for name, by in (("days", "day"), ("tables", "table"), ("players", "player_id")):
        revenue = spring.get(f"{REVENUE}&by={by}").ok()
        assert (
            whole[name]
            == sliced[name]
            == sorted(revenue["rows"], key=lambda row: (row[by] or "", row["currency"]))
        )
    assert (whole["totals"], whole["held_for_players"]) == (revenue["totals"], revenue["held"])
    assert whole["held_for_players"][0]["in_play"] == 700
    assert (sliced["coverage"], sliced["held_for_players"]) == ("period", None)
    for name in ("time_zone", "exponents", "thresholds", "large_wagers", "pay_tables", "early_ends"):
        assert sliced[name] == whole[name], name


def test_each_pay_table_has_its_own_return(spring):
    found = figures(spring, *DAYS)
    coins, salon = found["pay_tables"]
    for row, money in zip((coins, salon), found["tables"][1:], strict=True):
        assert all(row[name] == money[name] for name in row.keys() & money.keys())
        assert row["actual_return"] == round(100 * row["paid"] / row["staked"], 4)
    # Two thirds on Banker without commission, and a third on Player.
    assert coins["exact_return"] == pytest.approx((2 * 98.5419 + 98.7649) / 3, abs=0.001)
    assert (salon["rounds"], salon["in_play"], salon["status"]) == (7, 700, "active")
    assert salon["available_since"] == EDGES["from"] - 6 * 3_600_000


def test_what_is_large_follows_each_currencys_threshold(spring):
    found = figures(spring, *DAYS)
    assert [(row["currency"], row["large_win"]) for row in found["thresholds"]] == [
        ("EUR", 3000),
        ("USDT", 10**9),
    ]
    assert [row["staked"] for row in found["large_wagers"]] == [5110, 6110, 7110, 8110]
    assert [(row["event"], row["amount"]) for row in found["large_transactions"]] == [
        ("money_withdrawn", 95_000)
    ]
    sums = {(row["player_id"], row["kind"]): row["amount"] for row in found["large_sums"]}
    assert (sums["bo", "deposits"], sums["bo", "wagers"]) == (160_000, 28_000)
    every = figures(spring, *DAYS, "--large-win", 0, "--large-win", "USDT=0.5")
    assert [row["large_win"] for row in every["thresholds"]] == [0, 500_000]
    wins = [(row, row["paid"] - row["staked"]) for row in every["large_wins"] if row["currency"] == "EUR"]
    assert found["large_wins"] == [row for row, won in wins if won >= 3000]
    for player in ("ann", "bo"):
        total = sum(won for row, won in wins if row["player_id"] == player)
        assert sums.get((player, "wins"), 0) == total * (total >= 3000)


def test_a_change_says_who_why_before_and_after(spring):
    content = run(spring, *DAYS, "--section", "significant_events")
    assert content.startswith(b"\xef\xbb\xbfat,")
    rows = {row["event"]: row for row in rows_of(content)}
    said = {
        event: [row[name] for name in ("by_name", "reason", "before", "after")] for event, row in rows.items()
    }
    assert said["table_reconfigured"] == [
        "Søren",
        "a quiet night",
        "limits.max: 500.00 EUR",
        "limits.max: 400.00 EUR",
    ]
    assert said["table_resumed"] == ["Søren", MARKUP, "status: paused", "status: active"]
    assert said["round_voided"][1] == f"'{VOID_REASON}"
    assert {"shoe_ended", "adjustment_reversed", "protection_changed"} < said.keys()
    assert {(row["operator"], row["time_zone"]) for row in rows.values()} == {(spring.name, ZONE.key)}


def test_a_players_report_has_exclusions_limits_and_voided_bets(spring):
    book = book_of(run(spring, *DAYS, "--player", "ann", "--format", "xlsx", source=spring.url))
    assert [tuple(filter(None, row)) for row in book["Exclusions and limits"].values][1:] == [
        ("operator", "exclusion", "for ever"),
        ("operator", "stake_limit", "EUR", "day", 9000),
    ]
    assert [
        row["Staked"] for row in records(book["Voided and cancelled bets"]) if row["Status"] == "voided"
    ] == [41.1]
    assert [row["Staked"] for row in records(book["Voided rounds"])] == [41.1]
    assert dict(book["About"].values)["Scope"] == "Only player ann"
    assert "cannot show it" in book["Held for the player"]["A2"].value
    assert figures(spring, "--player", "ann")["held_for_players"][0]["balances"] == spring.balance("ann")


def test_an_audit_of_one_table_does_not_look_like_the_whole_operators(spring):
    path = audited(spring, table="coins", **EDGES)
    summary = spring.get("/audits").ok()["audits"][-1]
    assert summary | EDGES | {"time_zone": ZONE.key, "player_id": None} == summary
    reply = spring.get(f"{path}/report?format=csv&section=totals")
    name = f"{spring.name}-report-table-coins-{FIRST}-to-{AFTER - (SUNDAY - FIRST)}-totals.csv"
    assert reply.headers["Content-Disposition"] == f"attachment; filename={name}"
    (row,) = rows_of(reply.content)
    assert (row["scope"], row["staked"], "deposited" in row) == ("Only table coins", "24.000008", False)
    page = spring.get(f"{path}/report?format=html").content.decode()
    assert ("Only table coins" in page, "24.000008" in page, "Deposited" in page) == (True, True, False)
    sections = spring.get(f"{path}/report").ok()["sections"]
    book = book_of(spring.get(f"{path}/report?format=xlsx").content)
    assert book.sheetnames == ["About", *(each["title"] for each in sections)]
    for query in ("format=csv&section=history", "format=xlsx&section=totals"):
        assert spring.get(f"{path}/report?{query}").json["errors"][0]["field"] == "section"
    assert (
        figures(spring, *DAYS, "--table", "coins")["totals"]
        == spring.get(f"{REVENUE}&table=coins").ok()["totals"]
    )


def test_revenue_downloads_have_every_row(spring):
    reply = spring.get(f"{REVENUE}&by=day&limit=1&format=xlsx")
    assert sums_in(list(book_of(reply.content)["By day"].values)) == sums_of(spring.desk.exports(), "day")
    assert f"filename={spring.name}-revenue-all-{FIRST}-to-" in reply.headers["Content-Disposition"]
    rows = rows_of(spring.get(f"{REVENUE}&by=player_id&limit=1&format=csv").content)
    assert sorted((row["player_id"], row["adjusted"]) for row in rows) == [
        ("007", "0.000000"),
        ("ann", "2.50"),
        ("bo", "0.00"),
    ]
    assert rows_of(spring.get(f"{REVENUE}&format=csv&section=held").content)[0]["in_play"] == "7.00"


def test_every_section_goes_into_a_folder(spring, tmp_path):
    run(spring, "--section", "all", "--out", tmp_path / "month")
    names = {path.stem.rpartition("-")[2] for path in (tmp_path / "month").iterdir()}
    assert names == {each["name"] for each in figures(spring)["sections"]}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--large-win", "eur=5"], "not in ISO 4217"),
        (["--table", "nowhere"], "hold no table nowhere"),
        (["--section", "history"], "must be one that this report has: totals, days"),
        (["--section", "all"], "needs a folder"),
        (["--section", "days", "--format", "html"], "only for CSV"),
    ],
)
def test_a_wrong_option_is_named(spring, options, words):
    with pytest.raises(Unusable, match=words):
        run(spring, *options)


def test_a_report_that_the_released_version_stored_opens_and_keeps_its_csv(spring):
    path, stored = audited(spring, table="coins"), GOLDEN / "report-1"
    key = Keys(spring.name).audit(path.rpartition("/")[2])
    spring.desk.store.redis.hset(key, "figures", (stored / "report.json").read_bytes())
    released, now = (
        rows_of((stored / "report.csv").read_bytes()),
        rows_of(spring.get(f"{path}/report?format=csv").content),
    )
    assert [list(row.items())[: len(released[0])] for row in now[: len(released)]] == [
        list(row.items()) for row in released
    ]
    assert "Scope: Only table coins" in now[-1]["detail"]
    (totals,) = records(book_of(spring.get(f"{path}/report?format=xlsx").content)["Totals"])
    assert (totals["Bets"] > 0, "Bets placed" in totals) == (True, False)
    assert b"Only table coins" in spring.get(f"{path}/report?format=html").content


def test_a_win_that_the_wallet_refused_and_an_adjustment_there_are_owed(desk):
    with wallet() as server:
        bet = desk.refused_win(server)
    mistaken, upheld = (desk.do(complaints.adjust, bet, amount, "why", str(amount)) for amount in (9000, 90))
    desk.do(complaints.reverse, bet, mistaken.seq, "a typing mistake")
    with served(desk) as url:
        found = figures(AtDesk(desk), source=url)
    (totals,), paid = found["totals"], desk.events("bet_settled")[0].payout
    assert (totals["paid"], totals["adjusted"], totals["deposited"]) == (paid, 90, 0)
    assert totals["owed_to_wallet"] == found["held_for_players"][0]["total"] == paid + 90
    assert [(row["bet"], row["adjustment"], row["amount"]) for row in found["owed"]] == [
        (bet, None, paid),
        (None, upheld.seq, 90),
    ]


def test_an_audit_of_a_solo_game_has_its_players_own_tables(desk):
    desk.table("solo", solo=True)
    for player in ("ann", "bo"):
        desk.deposit(player, 100)
        table = desk.own_table(player)
        desk.bet(number := desk.open(table), player, {"player": 100}, table)
        desk.deal(number, table)
        desk.work(table)
    found = (api := AtDesk(desk)).get(f"{audited(api, table='solo')}/report").ok()
    assert [(row["table"], row["bets"]) for row in found["tables"] + found["pay_tables"]] == [("solo", 2)] * 2


def test_without_the_house_stream_a_report_warns_and_calls_no_coin_a_large_win(spring, tmp_path):
    (path := tmp_path / "coins.jsonl").write_bytes(spring.export("tables/coins"))
    (row,) = rows_of(run(spring, "--section", "totals", source=path))
    assert (row["staked"], row["scope"]) == ("24000008", "Only a part of the log, with table coins")
    assert "may not be the operator's" in row["note"] and "USDT are in minor units" in row["note"]
    assert figures(spring, source=path)["thresholds"][0]["large_win"] is None
