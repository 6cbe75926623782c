"""Checks that a wallet follows the rules that Sabot relies on. It moves a test player's money and puts it back."""

import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sabot.errors import Unusable
from sabot.remote.dialects import CALETA
from sabot.remote.wallet import OK, Answer, WalletClient, load_private_key, new_private_key

# One major unit, which every currency can hold.
STAKE = 100_000


class Verdict(NamedTuple):
    rule: str
    # None if the wallet keeps the rule.
    broken: str | None


class _Broken(Exception):
    pass


@dataclass
class Conformance:
    client: WalletClient
    player: str
    token: str = field(repr=False)
    currency: str
    game: str
    expired_token: str | None = field(default=None, repr=False)

    @property
    def _who(self) -> dict[str, object]:
        return {"token": self.token, "game_code": self.game}

    def run(self) -> Iterator[Verdict]:
        try:
            if self._balance() < 10 * STAKE:
                raise Unusable("the test player needs a balance of at least ten major units")
        except _Broken as error:
            raise Unusable(f"the wallet does not give the test player's balance: {error}") from None
        rules: list[Callable[[str], None]] = [
            self._moves,
            self._repeats,
            self._races,
            self._duplicates,
            self._funds,
            self._rolls_back,
            self._early_rollback,
            self._loss,
            self._orphan,
            self._signature,
            *([self._expired] if self.expired_token else []),
        ]
        for rule in rules:
            try:
                rule(str(uuid.uuid4()))
                yield Verdict(rule.__doc__ or "", None)
            except _Broken as error:
                yield Verdict(rule.__doc__ or "", str(error))

    def _balance(self) -> int:
        answer = self.client.call("balance", self.player, **self._who)
        if answer.status != OK or answer.balance is None:
            raise _Broken(f"a balance call got {answer.detail}")
        return answer.balance

    def _call(
        self, call: str, bet: str, amount: int = STAKE, client: WalletClient | None = None, **changes: object
    ) -> Answer:
        fields = self._who | {"round": bet, "round_closed": call != "bet", "transaction_uuid": bet}
        if call != "bet":
            fields["transaction_uuid"] = str(uuid.uuid5(uuid.UUID(bet), call))
            fields["reference_transaction_uuid"] = bet
        if call != "rollback":
            fields |= {"amount": amount, "currency": self.currency, "is_free": False}
        return (client or self.client).call(call, self.player, **fields | changes)

    def _expect(self, what: str, action: Callable[[], Answer], status: str | None, change: int) -> None:
        """Run `action`, and check its status and the change in balance. A `status` of None accepts any refusal."""
        before, answer = self._balance(), action()
        if answer.status != status and (status or answer.status == OK):
            raise _Broken(f"{what} got {answer.detail}, not {status or 'a refusal'}")
        # A wallet that converts balances through a float can be off by one unit.
        if abs((moved := self._balance() - before) - change) > 1:
            raise _Broken(f"{what} changed the balance by {moved}, not {change}")

    def _bet(self, bet: str) -> None:
        self._expect("a bet", lambda: self._call("bet", bet), OK, -STAKE)

    def _moves(self, bet: str) -> None:
        """A bet takes its amount and a win adds its amount"""
        self._bet(bet)
        self._expect("a win", lambda: self._call("win", bet), OK, STAKE)

    def _repeats(self, bet: str) -> None:
        """An identical repeat gets RS_OK and moves nothing"""
        self._bet(bet)
        self._expect("a repeated bet", lambda: self._call("bet", bet), OK, 0)
        self._call("win", bet)
        self._expect("a repeated win", lambda: self._call("win", bet), OK, 0)

    def _races(self, bet: str) -> None:
        """Copies that arrive together are applied once"""

        def eight(call: str) -> Answer:
            with ThreadPoolExecutor(8) as pool:
                return max(
                    pool.map(lambda _: self._call(call, bet), range(8)), key=lambda each: each.status == OK
                )

        self._expect("eight copies of a bet", lambda: eight("bet"), OK, -STAKE)
        self._expect("eight copies of a win", lambda: eight("win"), OK, STAKE)

    def _duplicates(self, bet: str) -> None:
        """The same id with other content gets RS_ERROR_DUPLICATE_TRANSACTION"""
        self._bet(bet)
        # Caleta's rule names the user, the round and the game, but not the amount.
        is_caleta = self.client.dialect is CALETA
        amount, round_ = (STAKE, str(uuid.uuid4())) if is_caleta else (2 * STAKE, bet)
        try:
            self._expect(
                "another round" if is_caleta else "another amount",
                lambda: self._call("bet", bet, amount, round=round_),
                "RS_ERROR_DUPLICATE_TRANSACTION",
                0,
            )
        finally:
            self._call("win", bet)

    def _funds(self, bet: str) -> None:
        """A bet above the balance gets RS_ERROR_NOT_ENOUGH_MONEY"""
        too_much = ((self._balance() + 1) // STAKE + 1) * STAKE
        try:
            self._expect(
                "such a bet", lambda: self._call("bet", bet, too_much), "RS_ERROR_NOT_ENOUGH_MONEY", 0
            )
        finally:
            self._call("rollback", bet)

    def _rolls_back(self, bet: str) -> None:
        """A rollback returns its bet, once"""
        self._bet(bet)
        self._expect("a rollback", lambda: self._call("rollback", bet), OK, STAKE)
        self._expect("a repeated rollback", lambda: self._call("rollback", bet), OK, 0)

    def _early_rollback(self, bet: str) -> None:
        """A rollback before its bet gets RS_OK, and the bet is then refused, or returned by a repeat of the rollback"""
        self._expect("an early rollback", lambda: self._call("rollback", bet), OK, 0)

        def late_bet_and_repeat() -> Answer:
            self._call("bet", bet)
            return self._call("rollback", bet)

        self._expect("the late bet with a repeated rollback", late_bet_and_repeat, OK, 0)

    def _loss(self, bet: str) -> None:
        """A win of 0 gets RS_OK"""
        self._bet(bet)
        self._expect("a win of 0", lambda: self._call("win", bet, 0), OK, 0)
        self._bet(other := str(uuid.uuid4()))
        self._call("win", other, 2 * STAKE)

    def _orphan(self, bet: str) -> None:
        """A win without a bet is refused"""
        self._expect("such a win", lambda: self._call("win", bet), None, 0)

    def _signature(self, bet: str) -> None:
        """A call signed with another key is refused"""
        stranger = replace(self.client, key=load_private_key(new_private_key()))
        try:
            self._expect("such a bet", lambda: self._call("bet", bet, client=stranger), None, 0)
        finally:
            self._call("rollback", bet)

    def _expired(self, bet: str) -> None:
        """A win is paid after its token has expired"""
        self._bet(bet)
        self._expect("such a win", lambda: self._call("win", bet, token=self.expired_token), OK, STAKE)
