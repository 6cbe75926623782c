"""What the back office does during the play, and the check of its revenue against the model."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from redis import ConnectionError

from sabot.app.bets import complaints
from sabot.app.office import approvals, revenue
from sabot.app.operators.authentication import authenticate
from sabot.app.operators.credentials import issue_key
from sabot.app.tables import administration
from sabot.errors import Refusal
from sabot.house.approvals import ApprovalGranted
from sabot.house.idempotency import Idempotency
from sabot.store.derived.projector import Projector
from sabot.table.solo import game_of


class Office:
    def __init__(self, play):
        self._play, self._dice = play, play.dice
        self._second = play.desk().do(issue_key, "admin", None, None)[1]
        self._adjusted = self._made = 0

    def _once(self):
        self._made += 1
        return Idempotency.of(f"office {self._made}", None)

    def manage(self, table):
        """The new maximum refuses none of the bets that the model expects to be taken."""
        once, most = self._once(), {"max": self._dice.randint(10**6, 10**7)}
        if self._dice.random() < 0.3:
            self._play.insist(lambda desk: desk.do(administration.end_shoe, table, None, "why", once))
            self._play.note("shoe ended")
        else:
            self._play.insist(
                lambda desk: desk.do(administration.change_limits, game_of(table), most, "why", once)
            )

    def compensate(self, _):
        """Alone and then taken back, or with a second admin."""
        if not (taken := list(self._play.taken.values())):
            return
        (request, receipt), amount, once = self._dice.choice(taken), self._dice.randint(1, 500), self._once()
        insist, bet = self._play.insist, receipt.bet
        if self._dice.random() < 0.5:
            made = insist(lambda desk: desk.do(complaints.adjust, bet, amount, "why", once.key_hash))
            insist(lambda desk: desk.do(complaints.reverse, bet, made.seq, "why"))
            return
        asked = insist(lambda desk: desk.do(approvals.request_adjustment, bet, amount, "why", once))
        insist(lambda desk: self._grant(desk, asked.event.approval))
        self._play.book(request.player_id, amount)
        self._adjusted += amount
        self._play.note("approved")

    def _grant(self, desk, approval):
        second = authenticate(desk.store, self._second, "admin")
        approvals.decide(desk.service, second, ApprovalGranted(approval, second.key_id))

    def count(self, _):
        """As a worker does, which gives up at a failure."""
        with suppress(Refusal, ConnectionError):
            Projector(self._play.desk().store, self._play.operator).catch_up(60)

    def check_end(self):
        play, today = self._play, datetime.now(UTC).date()
        found = play.desk().do(revenue.read_revenue, today - timedelta(2), today + timedelta(2), (), {})
        (totals,), (held,), dealt = found.totals, found.held, play.model.dealt_bets()
        assert {name: totals[name] for name in ("placed", "open", "bets", "staked", "paid", "adjusted")} == {
            "placed": len(play.taken),
            "open": 0,
            "bets": len(dealt),
            "staked": sum(sum(wagers.values()) for *_, wagers in dealt),
            "paid": sum(play.model.owed(*bet) for bet in dealt),
            "adjusted": self._adjusted,
        }, f"the revenue of {play.operator} is not the model's"
        due = self._adjusted if play.wallet_token else sum(map(play.balance, play.players))
        assert held["total"] == due, f"{play.operator} holds {held}, not {due}"
