"""Makes the sessions behind the wallet protocols' links: one that launches a game, and one that shows a bet.

A launch has no timestamp and no nonce, so a replay looks like a player who opens the game again. Only the wallet
knows whether the player's token is still good. A signature therefore counts only for the first launch with a token,
and for its retries. Every other launch is checked at the wallet.
"""

from typing import NamedTuple

from msgspec.structs import replace

from sabot.app.bets.lookup import BetView
from sabot.app.money import wallets
from sabot.app.operators.authentication import limit_launches
from sabot.app.operators.credentials import Visit, first_launch, token_for
from sabot.app.operators.house import exponent_of
from sabot.app.service import Caller, Service
from sabot.app.tables.free_play import start_free_play
from sabot.app.tables.own_tables import table_for
from sabot.app.tables.tables import read_table
from sabot.errors import Code, Refusal, invalid
from sabot.store.derived.house import read_protections
from sabot.store.unlogged import sessions
from sabot.store.unlogged.sessions import Session
from sabot.table.limits import limits_in
from sabot.table.protection import require_admitted

LAUNCH_SECONDS = 4 * 3600
RETRY_SECONDS = 300
BET_LINK_SECONDS = 3600


class LaunchRequest(NamedTuple):
    table_id: str
    player_id: str
    currency: str
    wallet_token: str
    visit: Visit


def launch(service: Service, caller: Caller, request: LaunchRequest, is_signed: bool) -> tuple[Session, str]:
    """Return a new session for the player at this table, or in a solo game at the player's own, and its token."""
    store, operator = service.store, caller.operator
    table_id, player_id, currency, wallet_token, visit = request
    table = read_table(service, caller, table_id).table
    if exponent_of(store, operator, currency) is None:
        raise invalid("currency", "unknown currency")
    limits_in(table.limits, table.currency, currency)
    name, first = first_launch(service, operator, player_id, wallet_token, now := store.now_ms(operator))
    sealed, expires_at = service.secrets.seal(operator, wallet_token), now + LAUNCH_SECONDS * 1000
    session = Session(
        player_id,
        currency,
        expires_at,
        "",
        sealed,
        name=name,
        player_mark=first.player_mark,
        started_at=now,
        **visit._asdict(),
    )
    if not is_signed or now >= first.at + RETRY_SECONDS * 1000:
        limit_launches(operator, name)
        # A wallet need not name the currency. Then only a signed call is believed about it.
        _prove_at_wallet(service, caller._replace(session=session) if is_signed else caller, request)
    # After the proof, so that a stranger cannot find out who is excluded.
    require_admitted(read_protections(store, operator, [player_id])[player_id], now)
    if sessions.have_ended(store, operator, [session])[0]:
        raise Refusal(Code.UNAUTHORIZED, "its session was ended; launch with a new token", "token")
    sessions.remember_launch(store, operator, name, first)
    session = replace(session, table=table_for(service, operator, table_id, player_id))
    return session, token_for(service, caller, session)


def launch_demo(
    service: Service, caller: Caller, table_id: str, player_id: str | None, visit: Visit, is_signed: bool
) -> tuple[Session, str]:
    """Free play never calls the wallet, so only a signed call can say who is playing."""
    store, operator = service.store, caller.operator
    if not is_signed:
        limit_launches(operator, None)
    elif player_id:
        require_admitted(read_protections(store, operator, [player_id])[player_id], store.now_ms(operator))
    return start_free_play(service, operator, table_id, visit)


def _prove_at_wallet(service: Service, caller: Caller, request: LaunchRequest) -> None:
    balances = wallets.read_balance(service, caller, request.player_id, request.wallet_token)
    if request.currency not in balances:
        raise Refusal(Code.CURRENCY_NOT_ACCEPTED, "the wallet has this token in another currency", "currency")


def mint_bet_link(service: Service, caller: Caller, view: BetView) -> str:
    """Return the token of a session that can only read this bet and its round."""
    store, bet = service.store, view.placed
    session = Session(
        bet.player_id,
        bet.currency,
        store.now_ms(caller.operator) + BET_LINK_SECONDS * 1000,
        key_id="",
        sealed_token=None,
        read_only=True,
        table=view.table_id,
        bet=bet.bet,
        round=bet.round,
        player_mark=sessions.read_player_mark(store, caller.operator, bet.player_id),
    )
    return token_for(service, caller, session)
