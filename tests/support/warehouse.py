"""A data warehouse that follows `GET /v1/bets`, and keeps its cursor with its rows."""

from tests.support.api import insist


class Warehouse:
    def __init__(self, api, limit=1000):
        self.api, self.limit, self.rows, self.cursor = api, limit, [], None

    def catch_up(self):
        while True:
            path = f"/bets?limit={self.limit}" + (f"&after={self.cursor}" if self.cursor else "")
            page = insist(lambda path=path: self.api.get(path)).ok()
            self.rows, self.cursor = self.rows + page["bets"], page["next"]
            if not page["more"]:
                return self.rows

    def totals(self):
        """As `sabot report` counts them."""
        played = [row for row in self.rows if row["status"] == "settled"]
        columns = {"staked": "stake", "paid": "payout", "commission": "commission"}
        return {"bets": len(played)} | {
            name: sum(row[key] for row in played) for name, key in columns.items()
        }
