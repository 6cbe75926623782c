"""What the money should do, written apart from the product. It is told only what a caller is told."""

from collections import Counter

from tests.support.api import standard_payout


class Model:
    def __init__(self):
        self.deposited = Counter()
        # By player and retry key: the table, round and wagers.
        self.bets = {}
        # By table and round: the winner, or None for a void.
        self.results = {}

    def owed(self, table, number, wagers):
        winner = self.results[table, number]
        return sum(
            standard_payout(winner, spot, stake) if winner else stake for spot, stake in wagers.items()
        )

    def balance_range(self, player):
        """With none of the decided bets paid yet, and with all of them."""
        own = [bet for (who, _), bet in self.bets.items() if who == player]
        least = self.deposited[player] - sum(sum(wagers.values()) for _, _, wagers in own)
        return least, least + sum(self.owed(*bet) for bet in own if bet[:2] in self.results)
