"""One seeded run of random commands, retries and jobs against the real store, with replies and requests lost.

The seed fixes the commands, the faults and the cards, so a failure repeats.
"""

import random
from contextlib import suppress

import redis

from sabot.app import bets, cashier, rounds, tables
from sabot.app.operators import create_operator, new_keys
from sabot.errors import Code, Refusal
from sabot.house.events import MoneyDeposited, MoneyWithdrawn
from tests.simulation.model import Model
from tests.support.desk import Desk

PLAYERS, TABLES = ("ann", "bo", "cy"), ("t", "u")


class Simulation:
    def __init__(self, service, seed):
        self.dice, self.model, self.store, self.answers = random.Random(seed), Model(), service.store, []
        create_operator(self.store, name := f"seed-{seed}", keys := new_keys(name), sandbox=True)
        self.desk, self.lost, self.steps = Desk(service, name, keys), 0, 0
        for table in TABLES:
            self.desk.table(table, rules={"decks": 6, "cut_card": 260}, sandbox_seed=f"{seed} {table}")
        self._real_run, self._is_overlapping = self.store.run, False

    def _unreliable_run(self, script, *arguments):
        """The real script on the real server. Around an append, a request or reply is lost, or another job runs."""
        luck = self.dice.random() if script == "append" else 1
        if luck < 0.15 and not self._is_overlapping:
            self._is_overlapping = True
            for table in TABLES:
                with suppress(redis.ConnectionError):
                    self.desk.work(table)
            self._is_overlapping = False
        result = None if 0.15 <= luck < 0.25 else self._real_run(script, *arguments)
        if 0.15 <= luck < 0.4:
            self.lost += 1
            raise redis.ConnectionError
        return result

    def insist(self, call):
        while True:
            with suppress(redis.ConnectionError):
                return call()

    def remember(self, call):
        self.answers.append((call, answer := self.insist(call)))
        return answer

    def transfer(self, player, table, number, key):
        kind, amount = self.dice.choice([MoneyDeposited] * 2 + [MoneyWithdrawn]), self.dice.randint(1, 900)
        self.remember(lambda: self.desk.do(cashier.transfer, kind, player, "EUR", amount, key))
        self.model.deposited[player] += amount if kind is MoneyDeposited else -amount

    def bet(self, player, table, number, key):
        wagers = {
            spot: self.dice.randint(1, 200) for spot in self.dice.sample(["player", "banker", "tie"], 2)
        }
        bet = self.remember(lambda: self.desk.bet(number, player, wagers, table, key)).bet
        assert (table, number) not in self.model.results, "a bet was taken on a decided round"
        self.model.bets[player, key] = (table, number, wagers)
        if self.dice.random() < 0.15:
            self.insist(lambda: self.desk.do(bets.cancel_bet, bet, None))
            del self.model.bets[player, key]

    def deal(self, player, table, number, key):
        winner = self.insist(lambda: self.desk.deal(number, table)).winner
        assert self.model.results.setdefault((table, number), winner) == winner, "a round changed its result"

    def void(self, player, table, number, key):
        self.insist(lambda: self.desk.do(rounds.void_round, table, number, "why", None))
        assert self.model.results.setdefault((table, number), None) is None, "a dealt round was voided"

    def open(self, player, table, number, key):
        self.insist(lambda: self.desk.open(table))

    def repeat(self, *_):
        for call, answer in self.dice.sample(self.answers, min(1, len(self.answers))):
            assert self.insist(call) == answer, "a repeat got another answer"

    def job(self, player, table, *_):
        # Nobody runs a job again when it fails: it is abandoned where it stands.
        with suppress(redis.ConnectionError):
            self.desk.work(table)

    def step(self):
        self.steps += 1
        player, table = self.dice.choice(PLAYERS), self.dice.choice(TABLES)
        number = max(self.desk.do(tables.read_table, table).table.round.number, 1)
        actions = [self.bet, self.transfer, self.open, self.deal, self.void, self.repeat, self.job]
        try:
            self.dice.choices(actions, [8, 3, 4, 2, 0.5, 2, 2])[0](player, table, number, str(self.steps))
        except Refusal as refusal:
            assert refusal.code != Code.IDEMPOTENCY_KEY_REUSED, refusal
        least, most = self.model.balance_range(player)
        assert max(least, 0) <= self._balance(player) <= most, (
            f"{player}'s balance is outside {least} to {most}"
        )

    def _balance(self, player):
        return self.desk.do(cashier.balances, player).get("EUR", 0)

    def finish(self):
        for table in TABLES:
            with suppress(Refusal):
                self.deal(
                    None, table, max(self.desk.do(tables.read_table, table).table.round.number, 1), None
                )
            self.desk.work(table)
        for player in PLAYERS:
            assert self._balance(player) == self.model.balance_range(player)[1], (
                f"{player}'s last balance is wrong"
            )
        findings = self.desk.findings()
        assert not findings, findings


def simulate(service, seed, steps=150):
    simulation = Simulation(service, seed)
    try:
        service.store.run = simulation._unreliable_run
        for _ in range(steps):
            simulation.step()
        del service.store.run
        simulation.finish()
    except Exception as error:
        again = f"SIMULATION_SEED={seed} ops/test tests/simulation"
        raise AssertionError(
            f"step {simulation.steps} failed: {error!r}. To see it again: {again}"
        ) from error
    finally:
        vars(service.store).pop("run", None)
    return simulation
