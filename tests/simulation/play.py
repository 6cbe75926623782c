"""One operator's random commands, retries and jobs. Its money is in Sabot's ledger, and its tables are untimed.

The second table is Ann's own, in a solo game.
"""

import random
from collections import Counter
from contextlib import contextmanager, nullcontext, suppress

import redis

from sabot.app.bets import cancelling, placing
from sabot.app.money import cashier
from sabot.app.operators.house import DECISION_MS, set_time_zone
from sabot.app.operators.operators import create_operator, new_keys
from sabot.app.service import Service
from sabot.app.tables import rounds, tables
from sabot.errors import Code, Refusal
from sabot.house.events import MoneyDeposited, MoneyWithdrawn
from sabot.store.derived.usage import read_days
from sabot.table.protection import LimitName, set_own_limits
from sabot.table.solo import game_of, is_own, own_table_id
from tests.simulation import checks
from tests.simulation.half_rebuilt import work_while_half_rebuilt
from tests.simulation.mishaps import Mishaps
from tests.simulation.model import Model
from tests.simulation.office import Office
from tests.support.desk import Desk
from tests.support.waiting import until

# The 503s, which a caller answers by sending the same request again.
_TRY_AGAIN = (Code.OPERATOR_FROZEN, Code.WALLET_UNAVAILABLE, Code.TABLE_BUSY)
# Later tries meet no mishap. A batch makes many appends, and would seldom get through them all.
_TROUBLED_TRIES, _MOST_TRIES = 2, 50
_DEPOSITS = LimitName("EUR", "deposit", "month")
_UNAFFORDABLE = {"player": 10**9}


@contextmanager
def passing_failures():
    """Suppresses the failures after which it is right to try again."""
    try:
        yield
    except (redis.ConnectionError, Refusal) as error:
        if isinstance(error, Refusal) and error.code not in _TRY_AGAIN:
            raise


class Play:
    operator, tables, players = "ledger", ("t", own_table_id("u", "ann")), ("ann", "bo", "cy")
    wallet_token, batch_size = None, 16

    def __init__(self, deployment, seed):
        self.deployment, self.seed, self.service = deployment, seed, Service(deployment.settings)
        self.dice, self.model = random.Random(f"{seed} {self.operator}"), Model()
        # All that happened, in order. Two runs of one seed are compared by it.
        self.history = []
        # By player and idempotency key: the request and the receipt of every bet that was taken.
        self.taken = {}
        # By table: the last round that is known to be settled.
        self.settled = Counter()
        # How many events have left Redis.
        self.archived = 0
        self._answers, self._keys, self._requests = [], new_keys(self.operator), 0
        create_operator(self.service.store, self.operator, self._keys, sandbox=True)
        self.mishaps, self.office = Mishaps(self), Office(self)
        self.desk().introduce(deployment.witness)
        self.set_up()
        deployment.plays.append(self)

    def set_up(self):
        for table in self.tables:
            # Short shoes, because the archive leaves the latest ones in Redis.
            rules, seed = {"decks": 6, "cut_card": 260}, f"{self.seed} {table}"
            self.desk().table(game_of(table), rules, sandbox_seed=seed, solo=is_own(table))
            if is_own(table):
                self.desk().own_table("ann", game_of(table))
        self.desk().do(set_time_zone, "Atlantic/Reykjavik", None, None)
        self.fund_players()

    def await_time_zone(self):
        """A bet that is decided on a table from before the zone holds is decided again, and takes another throw."""
        store = self.service.store
        until(lambda: read_days(store, self.operator).offsets[0][0] < store.now_ms(self.operator))

    def fund_players(self):
        for player in self.players:
            self.desk().deposit(player, 5000)
            self.model.deposited[player] += 5000

    def desk(self):
        """Authenticates afresh, as the API does for each request."""
        return Desk(self.service, self.operator, self._keys)

    def note(self, what):
        self.history.append(what)

    def state(self, table):
        return self.desk().do(tables.read_table, table).table

    def shoes_and_rounds(self):
        return {each.id: (each.shoes, each.round.number) for each in map(self.state, self.tables)}

    def step(self):
        # The first table gets most of the play, so that it soon has enough for the archive.
        table = self.tables[0 if self.dice.random() < 0.75 else -1]
        weights = self.actions(self.state(table).round.phase == "open")
        (action,) = self.dice.choices(list(weights), list(weights.values()))
        self.note(action.__name__)
        try:
            with self.mishaps.troubled():
                action(table)
        except Refusal as refusal:
            assert refusal.code != Code.IDEMPOTENCY_KEY_REUSED, refusal
            self.note(refusal.code)
        checks.check_rounds(self)
        self.check_balance(self.dice.choice(self.players))
        self.deployment.inspect(self, "step")

    def actions(self, is_open):
        """With their weights. Some are sure to be refused, such as a bet on a round that is over."""
        usual = {self.bet: 4, self.batch: 4, self.deal: 3, self.void: 0.6, self.open: 0.3}
        between = {self.bet: 0.5, self.batch: 0.2, self.deal: 0.3, self.void: 0.3, self.open: 12}
        return (usual if is_open else between) | {
            self.transfer: 2,
            self.repeat: 1.5,
            self.job: 2,
            self.witness: 2,
            self.limit: 0.7,
            self.office.manage: 0.7,
            self.office.compensate: 0.7,
            self.office.count: 1,
        }

    def insist(self, call):
        for tries in range(_MOST_TRIES):
            with passing_failures(), self.mishaps.calm() if tries >= _TROUBLED_TRIES else nullcontext():
                return call(self.desk())
            self.before_retry()
        raise AssertionError(f"a request failed {_MOST_TRIES} times")

    def before_retry(self):
        """What the workers do while a caller waits."""

    def _remember(self, call):
        self._answers.append((call, answer := self.insist(call)))
        return answer

    def _new_key(self):
        self._requests += 1
        return str(self._requests)

    def _number(self, table):
        return max(self.state(table).round.number, 1)

    def transfer(self, _):
        kind, amount = self.dice.choice([MoneyDeposited] * 2 + [MoneyWithdrawn]), self.dice.randint(1, 3000)
        player, key = self.dice.choice(self.players), self._new_key()
        self._remember(lambda desk: desk.do(cashier.transfer, kind, player, "EUR", amount, key))
        self.model.deposited[player] += amount if kind is MoneyDeposited else -amount

    def book(self, player, amount):
        """An adjustment, or with a negative amount its reversal."""
        self.model.deposited[player] += amount

    def limit(self, _):
        """Cy lowers or raises limits. The audits hold every bet and deposit to them."""
        wishes = {LimitName("EUR", "stake", "month"): self.dice.randint(2000, 6000), _DEPOSITS: 10**6}
        self.insist(
            lambda desk: desk.protect(
                "cy", lambda it, now: set_own_limits(it, wishes, now, now + DECISION_MS)
            )
        )

    def _new_bet(self, table, number, wagers=None):
        spots, player = self.dice.sample(["player", "banker", "tie"], 2), self.dice.choice(self.players)
        player = "ann" if is_own(table) else player
        wagers = wagers or {spot: self.dice.randint(1, 200) for spot in spots}
        return placing.BetRequest(table, number, player, wagers, None, self.wallet_token), self._new_key()

    def _take(self, request, key, receipt):
        name = (request.player_id, key)
        if name not in self.taken:
            assert request[:2] not in self.model.results, "a bet was taken on a decided round"
            self.taken[name] = (request, receipt)
            self.model.bets[name] = (request.table_id, request.round, request.wagers)
        assert self.taken[name] == (request, receipt), "a repeated bet got another answer"

    def bet(self, table):
        request, key = self._new_bet(table, self._number(table))
        receipt = self._remember(lambda desk: desk.do(placing.place_bet, request, key))
        self._take(request, key, receipt)
        if self.dice.random() < 0.25:
            self.insist(lambda desk: desk.do(cancelling.cancel_bet, receipt.bet, None))
            del self.model.bets[request.player_id, key]

    def batch(self, table):
        """New bets, often mixed with repeated ones and with some that must be refused."""
        number = self._number(table)
        new = [self._new_bet(table, number) for _ in range(self.dice.randint(2, self.batch_size))]
        earlier = [(bet, key) for (_, key), (bet, _) in self.taken.items() if bet.table_id == table]
        repeated = self.dice.sample(earlier, min(2, len(earlier)))
        bad = [self._new_bet(table, number, wagers) for wagers in (_UNAFFORDABLE, {"dragon_7": 5})]
        bad += [(request._replace(wagers={"tie": 999}), key) for request, key in repeated[:1]]
        # Only a batch of nothing but new bets can share one append, so some are left that way.
        self.dice.shuffle(batch := [*new, new[0], *repeated, *bad] if self.dice.random() < 0.6 else new)
        for each, outcome in zip(batch, self.insist(lambda desk: _place_batch(desk, batch)), strict=True):
            if isinstance(outcome, Refusal):
                assert each not in repeated, f"a repeated bet got another answer: {outcome}"
                self.note("refused in a batch")
            else:
                assert each not in bad, f"a bad bet got a receipt as its answer: {each}"
                self.note("repeated in a batch" if each in repeated else "placed in a batch")
                self._take(*each, outcome)

    def open(self, table):
        def seed_and_open(desk):
            if is_own(table) and not self.state(table).live_shoe:
                desk.own_table("ann", game_of(table))
            return desk.open(table)

        self.insist(seed_and_open)

    def deal(self, table):
        number = self._number(table)
        self.model.learn(table, number, self.insist(lambda desk: desk.deal(number, table)).winner)

    def void(self, table):
        number = self._number(table)
        self.insist(lambda desk: desk.do(rounds.void_round, table, number, "why", None))
        self.model.learn(table, number, None)

    def repeat(self, _):
        for call, answer in self.dice.sample(self._answers, min(1, len(self._answers))):
            assert self.insist(call) == answer, "a repeat got another answer"

    def job(self, table):
        # Nobody runs a job again when it fails: it is abandoned where it stands.
        with passing_failures():
            self.desk().work(table)

    def witness(self, _):
        """Now and then the witness is down, or has lost its state."""
        witness, luck = self.deployment.witness, self.dice.random()
        witness.fault = (503, "") if luck < 0.2 else None
        if luck > 0.9:
            witness.latest.pop(str(self.service.origin(self.operator, 1, "anchors")), None)
        with passing_failures():
            self.desk().witness()
        witness.fault = None

    def catch_up(self):
        """Settles every round that is over, as the workers would in time."""

        def is_settled(table):
            self.desk().work(table)
            checks.check_rounds(self)
            latest = self.state(table).round
            return self.settled[table] >= latest.number - (latest.phase != "over")

        until(lambda: all(map(is_settled, self.tables)))

    def archive(self):
        self.catch_up()
        self.archived += self.desk().archive()

    def settle_during_rebuilds(self):
        """A round with bets waits. One job after another tries to settle it, each meeting a rebuild one read later."""
        table, reads = self.tables[0], 0
        self.catch_up()
        if self.state(table).round.phase != "open":
            self.open(table)
        self.fund_players()
        self.batch(table)
        self.deal(table)
        while work_while_half_rebuilt(self, table, reads):
            self.note("half rebuilt")
            checks.check_rounds(self)
            reads += 1

    def balance(self, player):
        return self.desk().do(cashier.balances, player).get("EUR", 0)

    def check_balance(self, player):
        (least, most), balance = self.model.balance_range(player), self.balance(player)
        assert max(least, 0) <= balance <= most, f"{player}'s balance is outside {least} to {most}"
        self.note((player, balance))

    def finish(self):
        """Ends every round and pays everything."""
        for table in self.tables:
            with suppress(Refusal):
                self.deal(table)
        self.catch_up()


def _place_batch(desk, batch):
    outcomes = desk.do(placing.place_batch, batch)
    for outcome in outcomes:
        if isinstance(outcome, Refusal) and outcome.code in _TRY_AGAIN:
            raise outcome
    return outcomes
