"""Money in and out."""

from sabot.app.service import Caller, Service
from sabot.house.events import Transfer
from sabot.house.retries import Retry
from sabot.log.lines import decode_line
from sabot.log.streams import CASHIER
from sabot.store.accounts import append_transfer, read_balances
from sabot.store.append import Repeat
from sabot.store.streams import Stream


def transfer(
    service: Service,
    caller: Caller,
    kind: type[Transfer],
    player_id: str,
    currency: str,
    amount: int,
    key: str,
) -> int:
    """Returns the balance that the transfer left, also to a repeat."""
    retry = Retry.of(key, [kind.type, player_id, currency, amount], player_id)
    return move_money(service, caller, kind(player_id, currency, amount, retry.logged, caller.key_id))


def move_money(service: Service, caller: Caller, event: Transfer) -> int:
    try:
        line = append_transfer(service.store, caller.operator, event)
    except Repeat as repeat:
        return Stream(service.store, caller.operator, CASHIER).record(repeat.seq).balance
    return decode_line(line).balance


def balances(service: Service, caller: Caller, player_id: str) -> dict[str, int]:
    return read_balances(service.store, caller.operator, player_id)
