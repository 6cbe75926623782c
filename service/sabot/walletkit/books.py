"""The reference wallet's rules.

A player is created on first use. A token that starts with `expired` is treated as expired, one that starts with
`invalid` as unknown, and one that starts with `limited` as that of a player who has reached a limit.
"""

from typing import Any

from sabot.remote.dialects import DIALECTS
from sabot.remote.wallet import OK

_COMMON = {"request_uuid": str, "token": str, "game_code": str}
_TRANSACTION = {"transaction_uuid": str, "round": str, "round_closed": bool}
_MONEY = {"supplier_user": str, "amount": int, "currency": str, "is_free": bool}
REQUIRED: dict[str, dict[str, type]] = {
    "balance": _COMMON | {"supplier_user": str},
    "bet": _COMMON | _TRANSACTION | _MONEY,
    "win": _COMMON | _TRANSACTION | _MONEY | {"reference_transaction_uuid": str},
    "rollback": _COMMON | _TRANSACTION | {"reference_transaction_uuid": str},
}

Request = dict[str, Any]


class Books:
    def __init__(self, currency: str, opening_balance: int, protocol: str | None = None) -> None:
        self.protocol, self.dialect = protocol, DIALECTS[protocol]
        self.currency = currency
        self.opening_balance = opening_balance
        self.balances: dict[str, int] = {}
        # What was applied, by transaction id.
        self.transactions: dict[str, Request] = {}
        self.rolled_back: set[str] = set()

    def answer(self, call: str, request: Request) -> Request:
        if (
            any(type(request.get(name)) is not kind for name, kind in REQUIRED[call].items())
            or request.get("amount", 0) < 0
        ):
            return {"status": "RS_ERROR_WRONG_SYNTAX", "request_uuid": request.get("request_uuid")}
        player = self.player_of(call, request)
        if player:
            self.balances.setdefault(player, self.opening_balance)
        error = self._error(call, request)
        reply = {"status": f"RS_ERROR_{error}" if error else OK, "request_uuid": request["request_uuid"]}
        return reply | (
            {"user": player, "currency": self.currency, "balance": self.balance_of(player)} if player else {}
        )

    def player_of(self, call: str, request: Request) -> str:
        return str(request.get(self.dialect.user_fields(call)[0], ""))

    def balance_of(self, player: str) -> int:
        return self.balances[player]

    def _error(self, call: str, request: Request) -> str | None:
        content = {name: request[name] for name in REQUIRED[call] if name not in _COMMON} | {"call": call}
        if earlier := self.transactions.get(content.get("transaction_uuid", "")):
            return None if earlier == content else "DUPLICATE_TRANSACTION"
        if call in ("balance", "bet") and request["token"].startswith("expired"):
            return "TOKEN_EXPIRED"
        if request["token"].startswith("invalid"):
            return "INVALID_TOKEN"
        if call == "bet" and request["token"].startswith("limited"):
            return "BET_LIMIT_EXCEEDED" if self.protocol == "caleta" else "LIMIT_REACHED"
        if call == "balance":
            return None
        if content.get("currency", self.currency) != self.currency:
            return "WRONG_CURRENCY"
        error = {"bet": self.bet, "win": self.win, "rollback": self.rollback}[call](content)
        if not error:
            self.transactions[content["transaction_uuid"]] = content
        return error

    def bet(self, bet: Request) -> str | None:
        if bet["transaction_uuid"] in self.rolled_back:
            return "TRANSACTION_ROLLED_BACK"
        if bet["amount"] > self.balances[bet["supplier_user"]]:
            return "NOT_ENOUGH_MONEY"
        self.balances[bet["supplier_user"]] -= bet["amount"]
        return None

    def win(self, win: Request) -> str | None:
        if win["reference_transaction_uuid"] in self.rolled_back:
            return "TRANSACTION_ROLLED_BACK"
        if win["reference_transaction_uuid"] not in self.transactions:
            return "TRANSACTION_DOES_NOT_EXIST"
        self.balances[win["supplier_user"]] += win["amount"]
        return None

    def rollback(self, rollback: Request) -> str | None:
        """Undo a bet. A rollback may arrive before its bet, and that bet is then refused."""
        reference = rollback["reference_transaction_uuid"]
        bet = self.transactions.get(reference)
        if bet and bet["call"] == "bet" and reference not in self.rolled_back:
            self.balances[bet["supplier_user"]] += bet["amount"]
        self.rolled_back.add(reference)
        return None


class ValkyrieBooks(Books):
    """A wallet with the habits of Valkyrie, an open-source gateway.

    A balance passes through a float and is truncated. A rollback that does not name its player, or that comes before
    its bet, does nothing and is forgotten. It still gets RS_OK, with a balance of 0.
    """

    def answer(self, call: str, request: Request) -> Request:
        is_whole = all(type(request.get(name)) is kind for name, kind in REQUIRED[call].items())
        if call == "rollback" and is_whole and not request["token"].startswith("invalid"):
            bet = self.transactions.get(request["reference_transaction_uuid"], {})
            if bet.get("supplier_user") != self.player_of(call, request):
                return {
                    "status": OK,
                    "request_uuid": request["request_uuid"],
                    "currency": self.currency,
                    "balance": 0,
                }
        return super().answer(call, request)

    def player_of(self, call: str, request: Request) -> str:
        return str(request.get(self.dialect.user_fields(call)[-1], ""))

    def balance_of(self, player: str) -> int:
        return int(self.balances[player] / 100_000 * 100_000)
