"""The `eventsourcing` library, rebuilding a table's bets and payouts from SQLite. It checks nothing."""

import sys
import time
import uuid

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event


class Table(Aggregate):
    def __init__(self):
        self.open_bets, self.balances = {}, {}

    @event("BetPlaced")
    def place(self, bet, round_, player_id, currency, wagers, request):
        self.open_bets[bet] = wagers
        self.balances[player_id] = self.balances.get(player_id, 0) - sum(wagers.values())

    @event("BetSettled")
    def settle(self, bet, round_, player_id, currency, payouts, payout):
        del self.open_bets[bet]
        self.balances[player_id] += payout


def write(application, events):
    table = Table()
    for number in range(events // 2):
        bet, player_id = uuid.uuid4().hex, f"player-{number % 50}"
        table.place(bet, number // 50, player_id, "EUR", {"banker": 100}, f"{bet}:{bet}")
        table.settle(bet, number // 50, player_id, "EUR", {"banker": 195}, 195)
        if number % 5000 == 0:
            application.save(table)
    application.save(table)
    return table.id


def rebuild(application, table_id):
    started = time.perf_counter()
    return application.repository.get(table_id).version / (time.perf_counter() - started)


if __name__ == "__main__":
    path, verb, argument = sys.argv[1:]
    opened = Application(env={"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": path})
    print(write(opened, int(argument)) if verb == "write" else rebuild(opened, uuid.UUID(argument)))
