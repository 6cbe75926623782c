"""Plays a table with the pure code alone, and signs any list of events as the house could."""

import json
from collections import Counter

from msgspec.structs import replace

from sabot import canonical
from sabot.game.coup import Coup
from sabot.game.payouts import Paytable
from sabot.game.presets import STANDARD
from sabot.house.accounts import movement
from sabot.house.events import MoneyDeposited
from sabot.house.idempotency import Idempotency
from sabot.log.checkpoints import Checkpoint
from sabot.log.export import header_line
from sabot.log.lines import Ledger
from sabot.log.merkle import Tree
from sabot.log.notes import Signer
from sabot.table import administration, commands, state
from sabot.table import events as e
from sabot.table.betting import accept_bet, cancel_bet, settle_bet
from sabot.table.dealer import Dealer
from sabot.table.duties import next_duty
from sabot.table.limits import Limits
from sabot.table.protection import UNPROTECTED
from tests.support import relay

SIGNER = Signer("test", bytes(32))
KEY = str(SIGNER.verifier_key)
NO_LIMITS = Limits()


def encode_line(seq, at, event, ledger):
    """The same bytes as the append script writes."""
    line = {"at": at, "data": event, "seq": seq, "type": event.type}
    return canonical.encode(line | {"ledger": ledger} if ledger else line)


def sign(events, stream="table/t", renumber=True, signer=SIGNER, epoch=1):
    """An export of these events, as dictionaries, with a true tree and signature."""
    lines = [
        canonical.encode(event | {"seq": seq} if renumber else event) for seq, event in enumerate(events, 1)
    ]
    tree = Tree()
    for line in lines:
        tree.append(line)
    note = signer.sign(Checkpoint(f"test/casino/{epoch}/{stream}", tree.size, tree.root()).text)
    return b"\n".join([header_line(note), *lines, b""])


class Play:
    def __init__(self, rules=STANDARD, limits=NO_LIMITS, secret=bytes(32), **settings):
        self.events, self.cashier, self.owed, self._overlooked = [], [], [], set()
        self.balances, self._entries, self._at, self._secret = Counter(), Counter(), 1_800_000_000_000, secret
        opening = administration.open_table(
            e.TableOpened("t", "EUR", rules, limits, tuple(rules.pays), **settings), self.dealer
        )
        self.table = state.opened(opening[0])
        self.apply(opening)

    @property
    def dealer(self):
        return Dealer("casino/table/t", f"{len(self.events):032x}", {"secret": self._secret})

    def _log(self, stream, event):
        ledger, self._at = None, self._at + 7
        if moved := movement(event):
            self.balances[moved[:2]] += moved.change
            self._entries[moved[:2]] += 1
            ledger = Ledger(self.balances[moved[:2]], self._entries[moved[:2]])
        stream.append(json.loads(encode_line(len(stream) + 1, self._at, event, ledger)))

    def apply(self, events):
        for event in events:
            self._log(self.events, event)
        self.table = state.evolve_all(self.table, events)
        return events

    def duties(self):
        done = []
        while duty := next_duty(self.table, self.dealer, False, self._at, self._await_beacon()):
            done += self.apply(duty)
        return done

    def _await_beacon(self):
        if awaited := self.table.awaited_beacon:
            self._at = awaited.due_at
            return {awaited.round: relay.signature(awaited.round)}
        return None

    def deposit(self, player, amount):
        request = Idempotency.of(str(self._at), ["money_deposited", player, "EUR", amount], player)
        self._log(self.cashier, MoneyDeposited(player, "EUR", amount, request.logged, "a" * 16))

    def open(self):
        self.apply(commands.shuffle_if_needed(self.table, self.dealer, self._seed_hashes))
        self.apply(commands.open_round(self.table, self.dealer, self._at))
        self._bets, self._rules = [], self.table.live.rules
        return self.table.round.number

    def _seed_hashes(self):
        seeds = (event["data"] for event in self.events if event["type"] == "client_seed_added")
        return [seed["seed_hash"] for seed in seeds if seed["shoe"] == self.table.shoes]

    def cancel(self):
        self.apply([cancel_bet(self.table, self._bets.pop(), self._at)[0]])

    def bet(self, player, wagers):
        unique = f"{self._at:032x}"
        number = self.table.round.number
        request = Idempotency.of(unique, ["bet_placed", self.table.id, number, player, None, wagers], player)
        bet = e.BetPlaced(unique, number, player, "EUR", wagers, request.logged)
        accept_bet(self.table, bet, UNPROTECTED, False, self._at)
        self._bets += self.apply([bet])

    def overlook(self):
        """Settlement will leave the last bet unpaid, and put its late payout in `owed`."""
        self._overlooked.add(self._bets[-1].bet)

    def deal(self):
        if self.table.round.closes_at:
            self._at = self.table.round.closes_at
        else:
            self.apply(commands.close_betting(self.table, self.table.round.number))
        coup = Coup()
        for event in self.duties():
            if isinstance(event, e.CardDrawn):
                coup = coup.with_card(event.to, event.card)
        self._settle(coup)
        return coup

    def void(self, reason="misdeal"):
        self.apply(commands.void_round(self.table, self.table.round.number, reason, "a" * 16))
        self._settle(None)

    def _settle(self, coup):
        paytable = Paytable(self._rules, coup)
        payouts = [settle_bet(bet, paytable) for bet in self._bets]
        self.owed += [replace(each, late=True) for each in payouts if each.bet in self._overlooked]
        on_time = [each for each in payouts if each.bet not in self._overlooked]
        self.apply([*on_time, e.RoundSettled(self.table.round.number)])


def a_shoe_and_a_bit():
    """A whole shoe with two players and a void, then one round of the next."""
    play = Play(limits=Limits(min=10, max=5000))
    play.apply(commands.add_client_seed(play.table, "lucky", None))
    for player in ("ann", "bo"):
        play.deposit(player, 1_000_000)
    while play.table.shoes < 3:
        number = play.open()
        play.bet("ann", {"banker": 1010, "tie": 100})
        play.bet("bo", {"player": 500})
        play.void() if number == 3 else play.deal()
        if number == 5:
            play.deposit("ann", 777)
    return play
