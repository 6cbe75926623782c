"""Compares what the API serves, projections and balances, with what the replay gave."""

from collections.abc import Mapping

from sabot.audit.observer import Observer
from sabot.audit.report import Fault
from sabot.audit.rounds import ReplayedRound
from sabot.audit.run import Audit
from sabot.house.accounts import movement
from sabot.log.streams import table_of
from sabot.store.accounts import all_accounts
from sabot.store.connection import Store
from sabot.store.rounds import Rounds
from sabot.store.streams import Stream, sizes_at_one_instant
from sabot.table.projection import Totals, add_to_totals


class ProjectionCheck(Observer):
    audit: Audit

    def __init__(self, store: Store, operator: str) -> None:
        self._store = store
        self._operator = operator

    def on_round(self, round_: ReplayedRound) -> None:
        if not round_.is_settled:
            return
        totals: dict[str, Totals] = {}
        for bet in round_.bets.bets.values():
            totals = add_to_totals(totals, bet.placed, bet.settled.payout) if bet.settled else totals
        status, winner = ("voided", None) if round_.void else ("settled", round_.coup.winner)
        replayed = {"status": status, "winner": winner, "coup": round_.coup, "totals": totals}
        examiner, table_id = self.audit.examiner(round_.stream), table_of(round_.stream.split("/", 3)[3])
        examiner.round = round_.number
        stored = Rounds(self._store, self._operator, table_id or "").projection(round_.number)
        served = stored and {name: getattr(stored, name) for name in replayed}
        if served != replayed:
            examiner.find(
                Fault.LIVE_STATE_DIFFERS,
                "the round's projection is not what its events give",
                replayed,
                served,
            )
        examiner.count("projections")


def check_balances(store: Store, operator: str, name: str, sizes: Mapping[str, int], audit: Audit) -> None:
    """Play has gone on since `sizes`, so a balance may also be one that a later event left."""
    live = all_accounts(store, operator)
    replayed = {tuple(account.split(" ")[1:]): point for account, point in audit.ledger.balances.items()}
    differing = {
        account for account in live.keys() | replayed.keys() if live.get(account) != replayed.get(account)
    }
    for stream_name, size in sizes_at_one_instant(store, operator)[1].items() if differing else ():
        for record in Stream(store, operator, stream_name).records(sizes.get(stream_name, 0), size):
            if (moved := movement(record.event)) and record.ledger:
                account = (moved.player_id, moved.currency)
                if live.get(account) == (record.ledger.entry, record.ledger.balance):
                    differing.discard(account)
    for player_id, currency in sorted(differing):
        (_, expected), (_, served) = (each.get((player_id, currency), (0, 0)) for each in (replayed, live))
        message = f"the stored {currency} account of {player_id} is not what the log gives"
        audit.examiner(name).find(
            Fault.LIVE_STATE_DIFFERS, message, expected, served, {currency: abs(expected - served)}
        )
    audit.report.checked["live_balances"] += len(live)
