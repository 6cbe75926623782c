"""Free play: a guest's own table, with the rules of a real one and a purse of play money.

Each day, each game gets an operator of its own for this. The same code then deals and pays, while nothing reaches the
real operator's log, reports or wallet. That operator has no keys, and is deleted after its last session has ended.
"""

import secrets
from contextlib import suppress

from msgspec.structs import replace

from sabot.app.operators.authentication import keyless_caller
from sabot.app.operators.credentials import Visit, token_for
from sabot.app.operators.house import exponent_of
from sabot.app.service import Service
from sabot.app.tables.commands import game_for
from sabot.app.tables.own_tables import open_once, table_for
from sabot.errors import Code, Refusal, Unusable
from sabot.house.events import CurrencyAdded, MoneyDeposited, OperatorCreated
from sabot.house.free_play import CURRENCY, free_operator
from sabot.house.idempotency import Idempotency
from sabot.ids import MAX_AMOUNT
from sabot.log.streams import table_stream
from sabot.store.derived.accounts import move_money, read_balances
from sabot.store.derived.tables import load_table
from sabot.store.log.streams import Stream
from sabot.store.registry import register_free_play
from sabot.store.unlogged import deployment
from sabot.store.unlogged.sessions import Session, count_today
from sabot.table.betting import play_suspended
from sabot.table.commands import require_active
from sabot.table.days import DAY_MS
from sabot.table.events import TableOpened
from sabot.table.public import public_limits
from sabot.table.solo import MAX_GAME_ID

SESSION_MS = 4 * 3_600_000

_BY = "free-play"
# After a session's end, time for a round that it left open to be dealt and paid.
_GRACE_MS = 3_600_000


def spend_free_play(service: Service, host: str) -> None:
    """Count a launch, or a guest's call that can write. Free play takes Redis's memory, and strangers can play."""
    if count_today(service.store, host, "free play") > (most := service.settings.free_play_calls):
        raise Refusal(Code.FREE_PLAY_EXHAUSTED, f"today's {most} calls of free play are used up")


def start_free_play(service: Service, host: str, table_id: str, visit: Visit) -> tuple[Session, str]:
    """Return a new guest's session and its token."""
    store, seen = service.store, load_table(service.store, host, table_id)
    require_active(real := game_for(service, seen))
    if seen.is_suspended:
        raise play_suspended()
    spend_free_play(service, host)
    terms = real.live_shoe or real
    game = TableOpened(
        real.id[:MAX_GAME_ID],
        CURRENCY,
        replace(terms.rules, beacon=None),
        replace(public_limits(terms.limits), other_currencies={}),
        tuple(terms.rules.pays),
        sandbox_seed=real.sandbox_seed,
        name=real.name or real.id,
        solo=True,
    )
    exponent, today = exponent_of(store, host, real.currency) or 0, seen.now // DAY_MS
    operator = free_operator(host, today, game, exponent)
    register_free_play(store, operator, (today + 1) * DAY_MS + SESSION_MS + _GRACE_MS)
    if not Stream(store, operator, table_stream(game.table)).size():
        with suppress(Unusable):
            deployment.create_operator(
                store, OperatorCreated(operator, _BY), [CurrencyAdded(CURRENCY, exponent, _BY)]
            )
        open_once(service, operator, game, _BY)
    guest = f"guest-{secrets.token_hex(8)}"
    own = table_for(service, operator, game.table, guest)
    session = Session(
        guest,
        CURRENCY,
        seen.now + SESSION_MS,
        "",
        None,
        table=own,
        started_at=seen.now,
        host=host,
        **visit._asdict(),
    )
    fill_purse(service, operator, session)
    return session, token_for(service, keyless_caller(store, operator), session)


def fill_purse(service: Service, operator: str, session: Session) -> int:
    """Bring the guest's balance up to a full purse, and return the balance."""
    store, seen = service.store, load_table(service.store, operator, session.table or "")
    unit = 10 ** (exponent_of(store, operator, CURRENCY) or 0)
    purse = min(max(1000 * unit, 200 * max(map(seen.table.limits.least, seen.table.rules.pays))), MAX_AMOUNT)
    if (balance := read_balances(store, operator, session.player_id).get(CURRENCY, 0)) < purse:
        request = Idempotency.of(secrets.token_hex(16), []).logged
        deposit = MoneyDeposited(session.player_id, CURRENCY, purse - balance, request, _BY)
        return move_money(store, operator, seen.generation, deposit)
    return balance
