"""Three days of a casino in Copenhagen around the start of summer time, and their sums by a second reckoning."""

import json
import uuid
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from unittest.mock import patch
from zoneinfo import ZoneInfo

from sabot.api.application import create_app
from sabot.store.keyspace import Keys
from tests.support.api import Operator, Reply

ZONE = ZoneInfo("Europe/Copenhagen")
EXPONENTS = {"EUR": 2, "USDT": 6}
VOID_REASON = '=HYPERLINK("x") på grund af <b>fejl</b>'
MARKUP = "<r><t>not markup</t></r>"
DAY = timedelta(1)
# The log's clock can be set forwards only, so this is next year's.
_END_OF_MARCH = date(datetime.now(UTC).year + 1, 3, 31)
SUNDAY = _END_OF_MARCH - _END_OF_MARCH.isoweekday() % 7 * DAY
FIRST, AFTER = SUNDAY - DAY, SUNDAY + 2 * DAY
# The columns of a sheet of figures.
TITLES = {
    "Bets": "bets",
    "Bets placed": "placed",
    "Bets cancelled": "cancelled",
    "Bets voided": "voided",
    "Bets open": "open",
}
COUNTS = set(TITLES.values())


class AtDesk(Operator):
    """Calls the API in this process."""

    def __init__(self, desk, url=None):
        super().__init__(desk.operator, url, desk.keys, str(desk.service.signer.verifier_key))
        self.desk, self._client = desk, create_app(desk.service).test_client()

    def call_once(self, method, path, body=None, key=None, role="admin"):
        headers = {"Authorization": f"Bearer {self.keys[role]}"} | ({"Idempotency-Key": key} if key else {})
        reply = self._client.open(f"/v1{path}", method=method, json=body, headers=headers)
        return Reply(reply.status_code, reply.headers, reply.data)


# Each event is at the very moment that is set for it.
@patch("sabot.store.server_clock.CATCHING_UP", 0)
def play_spring(desk):
    """Returns a client of the desk's API. One stake is left standing on the last day."""
    api = AtDesk(desk)
    midnight = datetime(SUNDAY.year, 3, SUNDAY.day, tzinfo=ZONE).timestamp()

    def at(hours):
        desk.store.redis.hset(Keys(desk.operator).clock, "at", int((midnight + hours * 3600) * 1000))

    def post(path, **body):
        return api.post(path, body, key=uuid.uuid4().hex).ok()

    at(-30)
    api.keys = api.keys | {"admin": post("/keys", role="admin", name="Søren")["key"]}
    post("/time-zone", time_zone=ZONE.key)
    post("/currencies", currency="USDT", exponent=6)
    post(
        "/thresholds",
        currency="EUR",
        large_wager=5000,
        large_win=3000,
        large_transaction=90_000,
        reason="licence",
    )
    api.table("salon", limits={"max": 50_000})
    api.table("coins", currency="USDT", rules={"preset": "no-commission"})
    api.deposit("ann", 1_000_000).ok()
    api.deposit("007", 112_000_000, "USDT").ok()
    post("/players/ann/limits", currency="EUR", stake={"day": 900_000})
    post("/tables/salon/pause", reason="not yet open")
    # That Sunday has 23 hours. A round on either side of each midnight, and of the change itself.
    for step, hours in enumerate((-12, -0.001, 0, 1.999, 2, 22.999, 23, 30)):
        at(hours)
        if not step:
            post("/tables/salon/resume", reason=MARKUP)
        api.deposit("bo", 20_000).ok()
        salon, coins = api.open("salon"), api.open("coins")
        bet = api.bet(salon, "ann", {"banker": 1010 + 1000 * step, "tie": 100}, "salon").ok()["bet"]
        api.bet(salon, "bo", {"player": 4000}, "salon").ok()
        api.bet(coins, "007", {"banker": 2_000_001, "player": 1_000_000}, "coins").ok()
        if step % 3 == 0:
            post(f"/bets/{api.bet(salon, 'ann', {'tie': 300 + step}, 'salon').ok()['bet']}/cancel")
        post(f"/tables/salon/rounds/{salon}/void", reason=VOID_REASON) if step == 3 else api.deal(
            salon, "salon"
        )
        api.deal(coins, "coins")
        if step == 4:
            post("/tables/salon/limits", limits={"max": 40_000}, reason="a quiet night")
            post("/tables/salon/end-shoe", reason="a player asked")
        for table in ("salon", "coins"):
            desk.work(table)
    post(f"/bets/{bet}/adjustments", amount=250, reason="slow video")
    post(
        f"/bets/{bet}/adjustments/{post(f'/bets/{bet}/adjustments', amount=9000, reason='a slip')['seq']}/reverse",
        reason="a slip",
    )
    post("/players/ann/withdrawals", currency="EUR", amount=95_000)
    api.bet(api.open("salon"), "bo", {"player": 700}, "salon").ok()
    post("/players/ann/exclusion", reason="her own wish, by telephone")
    at(50)
    api.deposit("bo", 1).ok()
    return api


def sums_of(exports, by):
    """By (`by`, currency), in major units. It reads the exported lines, and shares no code with the product."""
    events = {name: list(map(json.loads, export.splitlines()[1:])) for name, export in exports.items()}
    sums = defaultdict(Counter)

    def add(event, table, **figures):
        data, day = event["data"], datetime.fromtimestamp(event["at"] / 1000, ZONE).date()
        key = {"day": day, "table": table, "player_id": data["player_id"], "currency": data["currency"]}[by]
        for name, amount in figures.items() if FIRST <= day < AFTER else ():
            sums[key, data["currency"]][name] += Decimal(amount).scaleb(
                0 if name in COUNTS else -EXPONENTS[data["currency"]]
            )

    cashier = {"money_deposited": ("deposited", 1), "money_withdrawn": ("withdrawn", 1)}
    cashier |= {"balance_adjusted": ("adjusted", 1), "adjustment_reversed": ("adjusted", -1)}
    for event in events["cashier"]:
        name, sign = cashier[event["type"]]
        add(event, None, **{name: sign * event["data"]["amount"]})
    for table in ("salon", "coins"):
        log = events[f"table/{table}"]
        ends = {
            each["data"]["bet"]: each["data"]
            for each in log
            if each["type"] in ("bet_settled", "bet_cancelled")
        }
        winners = {
            each["data"]["round"]: each["data"]["winner"] for each in log if each["type"] == "round_resolved"
        }
        for event in (each for each in log if each["type"] == "bet_placed"):
            bet = event["data"]
            stake, end, winner = sum(bet["wagers"].values()), ends.get(bet["bet"]), winners.get(bet["round"])
            add(event, table, placed=1, placed_stakes=stake)
            if (
                state := "open"
                if not end
                else "cancelled"
                if "refund" in end
                else None
                if winner
                else "voided"
            ):
                add(event, table, **{state: 1, f"{state}_stakes": stake})
                continue
            add(event, table, bets=1, staked=stake, paid=end["payout"], house_result=stake - end["payout"])
            if (table, winner) == ("salon", "banker"):
                add(event, table, commission=-(-bet["wagers"].get("banker", 0) * 5 // 100))
    return {key: {name: it for name, it in each.items() if it} for key, each in sums.items()}


def sums_in(rows):
    """The same from a sheet's rows, of which the first has the titles. It fails on a number that is text."""
    titles, *rows = rows
    names, first = [TITLES.get(it, it.lower().replace(" ", "_")) for it in titles], titles.index("Currency")
    assert all(type(it) in (int, float) for row in rows for it in row[first + 1 :])
    return {
        (row[0].date() if isinstance(row[0], datetime) else row[0], row[first]): {
            name: Decimal(repr(it)) for name, it in list(zip(names, row, strict=True))[first + 1 :] if it
        }
        for row in rows
    }


def check_workbook(book, exports):
    for sheet, by in (
        ("Totals", "currency"),
        ("By day", "day"),
        ("By table", "table"),
        ("By player", "player_id"),
    ):
        assert sums_in(list(book[sheet].values)) == sums_of(exports, by), sheet
