"""The play of an operator whose money is in a remote wallet, which misbehaves."""

import json
from fractions import Fraction

from sabot.app.history import exports
from sabot.app.money.wallet_outbox import advance_transfer
from sabot.remote.dialects import DIALECTS
from sabot.walletkit.books import Books, ValkyrieBooks
from tests.simulation.play import Play, passing_failures
from tests.support.peers import UNITS, age_rollbacks
from tests.support.waiting import until

# Without `timeout` and `reorder`, which take four seconds each.
_FAULTS = dict.fromkeys(["error", "drop", "duplicate", "garbage", "wrong_uuid", "wrong_currency"], 0.05)


class WalletPlay(Play):
    operator, tables = "remote", ("t",)
    wallet_token, batch_size = "token", 4

    def __init__(self, deployment, seed, wallet):
        self.wallet, self._seed, self._lines_read = wallet, seed, 0
        # By bet, oldest first: the last event of each debit that has not ended.
        self._debits = {}
        super().__init__(deployment, seed)

    def set_up(self):
        # The seed chooses the protocol, and whether the wallet has Valkyrie's habits.
        books = ValkyrieBooks if self._seed % 2 else Books
        protocol = list(DIALECTS)[self._seed % len(DIALECTS)]
        self.wallet.books = books("EUR", self.wallet.books.opening_balance, protocol)
        self.wallet.header = DIALECTS[protocol].header
        self.desk().connect(self.wallet)
        self.wallet.faults = _FAULTS
        self.model.deposited.update(dict.fromkeys(self.players, self.wallet.books.opening_balance // UNITS))
        super().set_up()

    def fund_players(self):
        """The wallet has done that."""

    def book(self, player, amount):
        """It is only owed, so the wallet's balance stays."""

    def batch(self, table):
        # Its bets go to the wallet on several threads. The seed could not fix which of them meets a fault.
        self.wallet.faults = {}
        with self.mishaps.calm():
            super().batch(table)
        self.wallet.faults = _FAULTS

    def transfer(self, _):
        """Sends some of the wins and rollbacks that are owed, as a worker does."""
        with passing_failures(), self.mishaps.calm():
            age_rollbacks(self.desk().store, self.operator)
        for bet in self._debits_at("credit_queued", "debit_aborted")[:8]:
            self._advance(bet)

    def before_retry(self):
        # A worker aborts an interrupted debit after eight seconds. Until then a retry would only wait for it.
        while interrupted := self._debits_at("debit_requested"):
            self._advance(interrupted[0])

    def _advance(self, bet):
        with passing_failures():
            advance_transfer(self.desk().service, self.operator, bet)

    def _debits_at(self, *last_events):
        lines, _ = self.desk().do(exports.read_events, "cashier", self._lines_read, 100_000)
        self._lines_read += len(lines)
        for line in map(json.loads, lines):
            kind, event = line["type"], line["data"]
            if "transaction" in event:
                self._debits[event["bet"]] = kind
            if kind == "transfer_closed" or (kind == "debit_aborted" and not event.get("rollback")):
                del self._debits[event["bet"]]
        return [bet for bet, kind in self._debits.items() if kind in last_events]

    def applied(self, call):
        return [each for each in self.wallet.books.transactions.values() if each["call"] == call]

    def balance(self, player):
        books = self.wallet.books
        return Fraction(books.balances.get(player, books.opening_balance), UNITS)

    def check_balance(self, player):
        """There is no lower bound while rollbacks are on their way."""
        most = self.model.balance_range(player)[1]
        assert self.balance(player) <= most, f"{player}'s balance at the wallet is above {most}"

    def finish(self):
        def is_all_sent():
            self.transfer(None)
            return not self._debits_at("credit_queued", "debit_aborted")

        super().finish()
        until(is_all_sent, every=0)
        assert not self._debits, f"debits never ended: {self._debits}"
        wins = sorted(each["amount"] for each in self.applied("win"))
        owed = sorted(self.model.owed(*bet) * UNITS for bet in self.model.dealt_bets())
        assert wins == owed, "the wallet did not get one win for each bet that was dealt"
