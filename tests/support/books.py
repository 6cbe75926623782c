"""A whole operator's log as lists of dictionaries, to be edited and then signed with a manifest."""

import json
from collections import Counter

from sabot import canonical
from sabot.game.presets import STANDARD
from sabot.house.idempotency import Idempotency
from sabot.house.wallet import transaction_id
from sabot.log.checkpoints import SignedCheckpoint
from sabot.log.manifest import Manifest
from sabot.log.streams import Origin
from sabot.table import administration
from sabot.table.limits import Limits
from tests.support.forging import Log
from tests.support.logs import SIGNER, Play, sign

ADMIN, INTEGRATOR, AUDITOR = "a" * 16, "b" * 16, "c" * 16
WALLET = {"url": "u", "signature_header": "X-S", "send_losses": True, "public_key": "k", "sealed_key": "k"}
_CREDITS = {"money_deposited", "balance_adjusted", "debit_received"}


def _change(kind, data):
    if kind in _CREDITS or kind in ("money_withdrawn", "credit_queued"):
        return data["amount"] if kind in _CREDITS else -data["amount"]
    return -sum(data["wagers"].values()) if kind == "bet_placed" else data.get("refund", data.get("payout"))


class Books:
    """Ann bets 100 on both hands four times: she cancels one, one is voided, and two are dealt."""

    def __init__(self, is_remote=False):
        play = Play()
        for ending in (play.cancel, play.void, play.deal, play.deal):
            if ending != play.void:
                play.open()
            play.bet("ann", {"player": 50, "banker": 50})
            ending()
        play.apply(administration.change_rules(play.table, STANDARD, Limits(min=5), (), ADMIN))
        play.duties()
        self.house, self.cashier, self.table = Log(), Log(), Log(play.events)
        self.bets = [each for each in self.table if each["type"] == "bet_placed"]
        self.start, self.end = self.table[0]["at"], self.table[-1]["at"]
        self.table.change("round_voided", {}, by=ADMIN)
        self._open_house()
        if is_remote:
            self.administer(self.start - 5, "wallet_configured", **WALLET)
            self._pass_through_wallet()
        else:
            self.transfer(self.start, "money_deposited", 1000)

    def _open_house(self):
        self.administer(self.start - 9, "operator_created", operator="casino", by="command-line")
        for role, key in (("admin", ADMIN), ("integrator", INTEGRATOR), ("auditor", AUDITOR)):
            issued = {"key_id": key, "key_hash": key * 4, "role": role, "by": "command-line"}
            self.administer(self.start - 9, "key_issued", **issued)
        self.administer(self.start, "table_registered", table="t")
        changes = self.table[0], self.table.the("rules_changed")
        before, after = ({name: each["data"][name] for name in ("rules", "limits")} for each in changes)
        self.administer(changes[1]["at"], "table_reconfigured", table="t", before=before, after=after)

    def _pass_through_wallet(self):
        for event in self.table:
            kind, data, at = event["type"], event["data"], event["at"]
            if not kind.startswith("bet_"):
                continue
            money = {name: data[name] for name in ("bet", "player_id", "currency")}
            if kind == "bet_placed":
                data["transaction"] = transaction_id(data["bet"], "bet")
                money |= {"amount": 100, "transaction": data["transaction"], "request": data["request"]}
                self.log(at - 2, "debit_requested", **money, table="t", round=data["round"], sealed_token="x")
                self.log(at - 1, "debit_received", **money)
            else:
                call = "rollback" if data["round"] == 1 else "win"
                sent = transaction_id(data["bet"], call)
                self.log(
                    at + 1, "credit_queued", **money, amount=_change(kind, data), call=call, transaction=sent
                )
                self.log(at + 2, "transfer_closed", bet=data["bet"], transaction=sent, sent=True)

    def log(self, at, kind, **data):
        self.cashier.append({"at": at, "type": kind, "data": data})

    def administer(self, at, kind, by=ADMIN, **data):
        self.house.append({"at": at, "type": kind, "data": data | {"by": by}})

    def protect(self, at, before=None, by=ADMIN, **after):
        self.administer(at, "protection_changed", by, player_id="ann", before=before or {}, after=after)

    def transfer(self, at, kind, amount, by=ADMIN, player_id="ann", currency="EUR", **more):
        asked = [kind, more["bet"], amount, more["reason"]] if more else [kind, player_id, currency, amount]
        request = Idempotency.of(str(len(self.cashier)), asked, player_id).logged
        self.log(
            at, kind, player_id=player_id, currency=currency, amount=amount, request=request, by=by, **more
        )

    def streams(self):
        """Puts the events in order of time, and gives them the ledger entries that follow from them."""
        balances, entries = Counter(), Counter()
        for event in sorted([*self.cashier, *self.table], key=lambda each: each["at"]):
            if (change := _change(event["type"], event["data"])) is not None:
                account = event["data"]["player_id"], event["data"]["currency"]
                balances[account] += change
                entries[account] += 1
                event["ledger"] = {"balance": balances[account], "entry": entries[account]}
        return {
            name: [
                each | {"seq": seq} for seq, each in enumerate(sorted(log, key=lambda each: each["at"]), 1)
            ]
            for name, log in (("house", self.house), ("cashier", self.cashier), ("table/t", self.table))
        }


def a_house(at):
    """The shortest honest house stream that has table t."""
    return [each | {"at": at} for each in Books().house if each["type"] != "table_reconfigured"]


def signed(streams, with_manifest):
    exports = [sign(events, name) for name, events in streams.items()]
    if not with_manifest:
        return exports
    notes = [SignedCheckpoint.parse(json.loads(each.partition(b"\n")[0])["checkpoint"]) for each in exports]
    at = max(event["at"] for events in streams.values() for event in events)
    manifest = Manifest(Origin("test", "casino", 1, "house"), at, {n.origin: n.checkpoint for n in notes})
    return [*exports, SIGNER.sign(manifest.text).encode()]


def as_json(streams):
    return canonical.encode(list(streams.items())).decode()
