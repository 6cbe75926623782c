"""Bets whose stakes come from a remote wallet.

1. Check the bet against every rule and limit, and log `debit_requested`.
2. Ask the wallet for the stake.
3. Place the bet together with `debit_received`. If it can no longer be placed, log that a rollback is owed.
"""

import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from msgspec.structs import replace

from sabot.app.bets.appending import Intent, Outcome, Placed, append_bets
from sabot.app.money import wallets
from sabot.app.money.wallet_outbox import abort
from sabot.app.operators.house import exponent_of
from sabot.app.quotas import this_thread
from sabot.app.service import Caller, Service
from sabot.errors import Code, Refusal, invalid
from sabot.house import wallet as w
from sabot.log.lines import event_of
from sabot.remote.dialects import DIALECTS
from sabot.remote.wallet import OK
from sabot.store.derived.house import read_wallet
from sabot.store.derived.outbox import Outbox
from sabot.store.derived.placements import AtTheWallet
from sabot.store.log.append import Repeat

_CALLS_AT_ONCE = 16
_BET_SECONDS, _BATCH_SECONDS = 4, 20


def place_through_wallet(
    service: Service, caller: Caller, table_id: str, intents: Sequence[Intent], tokens: Sequence[str | None]
) -> list[Outcome]:
    debits = list(map(partial(_with_debit, service, caller, table_id), intents, tokens))
    too_slow = Refusal(Code.WALLET_UNAVAILABLE, "the wallet was too slow for this bet to be tried")
    outcomes: list[Outcome] = [too_slow] * len(debits)
    waiting = list(range(len(debits)))
    deadline = time.monotonic() + (_BATCH_SECONDS if len(debits) > 1 else _BET_SECONDS)
    with ExitStack() as slots:
        try:
            for _ in debits[:_CALLS_AT_ONCE]:
                slots.enter_context(wallets.acquire_call(caller))
        except Refusal as refusal:
            return [refusal] * len(debits)
        while waiting and time.monotonic() < deadline:
            now, waiting = waiting[:_CALLS_AT_ONCE], waiting[_CALLS_AT_ONCE:]
            results = _place(service, caller, table_id, [debits[n] for n in now])
            for index, outcome in zip(now, results, strict=True):
                if isinstance(outcome, AtTheWallet):
                    waiting.append(index)
                    this_thread.step_aside()
                    time.sleep(0.02)
                else:
                    outcomes[index] = outcome
    return outcomes


def _with_debit(service: Service, caller: Caller, table_id: str, intent: Intent, token: str | None) -> Intent:
    # Wallets expect a version 4 UUID as the transaction id, which is derived from the bet id.
    bet_id = uuid.UUID(intent.bet.bet, version=4).hex
    bet = replace(intent.bet, bet=bet_id, transaction=(transaction := w.transaction_id(bet_id, "bet")))
    session = caller.session
    sealed = session.sealed_token if session else token and service.secrets.seal(caller.operator, token)
    refusal = None if sealed else invalid("wallet_token", "is required with a remote wallet")
    if (exponent_of(service.store, caller.operator, bet.currency) or 0) > w.WALLET_EXPONENT:
        detail = "is finer than the wallet protocol; use a scaled one, such as uBTC"
        refusal = refusal or Refusal(Code.CURRENCY_NOT_ACCEPTED, detail, "currency")
    money = (transaction, bet.player_id, bet.currency, bet.stake)
    debit = w.DebitRequested(bet_id, *money, table_id, bet.round, bet.request, sealed or "")
    return Intent(bet, intent.idempotency, debit, refusal)


def _place(service: Service, caller: Caller, table_id: str, intents: Sequence[Intent]) -> list[Outcome]:
    outcomes = append_bets(service, caller, table_id, intents)
    debits = {
        n: event_of(it.record, w.DebitRequested) for n, it in enumerate(outcomes) if isinstance(it, Placed)
    }
    if not debits:
        return outcomes
    wallet = read_wallet(service.store, caller.operator)
    call = partial(wallets.call_about, service, caller.operator, wallet)
    this_thread.step_aside()
    with ThreadPoolExecutor(len(debits)) as threads:
        each = threads.map if len(debits) > 1 else map
        answers = list(each(lambda debit: call(debit, "bet", debit.amount), debits.values()))
    give_up = partial(abort, Outbox(service.store, caller.operator), caller.standing.generation)
    debited = {}
    for (index, debit), answer in zip(debits.items(), answers, strict=True):
        if answer.status == OK:
            shown = wallets.balance_in(answer, service, caller.operator, debit.currency)
            intent = intents[index]
            debited[index] = Intent(replace(intent.bet, wallet_balance=shown), intent.idempotency)
        else:
            may_be_taken = answer.is_unknown or answer.status not in DIALECTS[wallet.protocol].not_taken
            give_up(debit, answer.detail, may_be_taken, None if answer.is_unknown else answer.status)
            outcomes[index] = wallets.refusal_for(answer)
    # The first append has checked the caller. The stake is taken, so place the bet even if the session has ended
    # since.
    checked = caller._replace(remembered=None)
    placed = append_bets(service, checked, table_id, list(debited.values())) if debited else []
    for index, outcome in zip(debited, placed, strict=True):
        if isinstance(outcome, Refusal | Repeat):
            give_up(debits[index], getattr(outcome, "code", "repeated"), may_be_taken=True, debit_status=OK)
        outcomes[index] = outcome
    return outcomes
