"""What one operator's money should do, written apart from the product. It is told only what a caller is told."""

from collections import Counter

from tests.support.api import standard_payout


class Model:
    def __init__(self):
        self.deposited = Counter()
        # By player and idempotency key: the table, round and wagers.
        self.bets = {}
        # By table and round: the winner, or None for a void.
        self.results = {}

    def learn(self, table, number, winner):
        assert self.results.setdefault((table, number), winner) == winner, "a round changed its result"

    def owed(self, table, number, wagers):
        winner = self.results[table, number]
        return sum(
            standard_payout(winner, spot, stake) if winner else stake for spot, stake in wagers.items()
        )

    def bets_on(self, table, number):
        return [bet for bet in self.bets.values() if bet[:2] == (table, number)]

    def dealt_bets(self):
        return [bet for bet in self.bets.values() if self.results.get(bet[:2])]

    def balance_range(self, player):
        """With none of the decided bets paid yet, and with all of them."""
        own = [bet for (who, _), bet in self.bets.items() if who == player]
        least = self.deposited[player] - sum(sum(wagers.values()) for _, _, wagers in own)
        return least, least + sum(self.owed(*bet) for bet in own if bet[:2] in self.results)
