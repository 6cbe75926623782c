"""Reading tables, and adding client seeds."""

from typing import NamedTuple

from msgspec.structs import replace

from sabot.app.service import Caller, Service
from sabot.app.tables.commands import carry_out, game_for, load_for_reading
from sabot.errors import Code, Refusal
from sabot.house.idempotency import Idempotency
from sabot.log.lines import event_of
from sabot.log.receipts import receipt_text
from sabot.store.derived.rounds import Rounds
from sabot.store.derived.tables import list_table_ids, load_table
from sabot.store.log.idempotency import recall
from sabot.store.unlogged.sessions import count_seed
from sabot.table import commands, state
from sabot.table import events as e
from sabot.table.projection import RoundRecord

# The most seeds that one player may give a shoe, so that one player cannot use up the shoe's limit.
PLAYER_SEEDS = 10


class TableView(NamedTuple):
    table: state.Table
    round: RoundRecord | None
    waiting_for: str | None = None


class SeedReceipt(NamedTuple):
    shoe: int
    seed_hash: str
    receipt: str


def read_table(service: Service, caller: Caller, table_id: str) -> TableView:
    table = (seen := load_for_reading(service, caller.operator, table_id)).table
    rounds, waiting_for = Rounds(service.store, caller.operator, table_id), None
    if awaited := table.awaited_beacon:
        waiting_for = seen.waiting_for or f"Waiting for beacon {awaited.round}"
    if table.player_id:
        game = game_for(service, seen)
        table = replace(
            table, name=game.name, status=game.status if table.status == "active" else table.status
        )
    return TableView(table, rounds.read([table.round.number])[0] if table.round.number else None, waiting_for)


def list_tables(
    service: Service, caller: Caller, after: str | None, limit: int
) -> tuple[list[TableView], str | None]:
    if only := caller.session and caller.session.table:
        return [read_table(service, caller, only)] if only > (after or "") else [], None
    ids = list_table_ids(service.store, caller.operator, after, limit + 1)
    views = [read_table(service, caller, table_id) for table_id in ids[:limit]]
    return views, ids[limit - 1] if len(ids) > limit else None


def add_client_seed(
    service: Service,
    caller: Caller,
    table_id: str,
    seed: str,
    commitment: str | None,
    idempotency: Idempotency | None,
) -> SeedReceipt:
    store, operator, session = service.store, caller.operator, caller.session
    if session and recall(store, operator, idempotency) is None:
        shoe = load_table(store, operator, table_id).table.next_shoe
        if shoe and count_seed(store, operator, shoe.committed.commitment, session.player_id) > PLAYER_SEEDS:
            raise Refusal(
                Code.TOO_MANY_CLIENT_SEEDS, f"a player may give a shoe {PLAYER_SEEDS} seeds", "seed"
            )
    seq = carry_out(
        service,
        operator,
        table_id,
        idempotency,
        lambda seen, _: commands.add_client_seed(seen.table, seed, commitment),
    )
    rounds = Rounds(service.store, caller.operator, table_id)
    record = rounds.stream.record(seq)
    added = event_of(record, e.ClientSeedAdded)
    origin = service.origin(caller.operator, caller.epoch, rounds.stream.name)
    text = receipt_text(origin, rounds.committed_line(added.shoe), record.line)
    return SeedReceipt(added.shoe, added.seed_hash, service.signer.sign(text))
