"""The name of every Redis key.

An operator's keys share one hash tag, so that one script may touch them all, also on a Cluster. No id can hold
a brace, and the one that can hold a colon, a player's, always comes last.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

DEPLOYMENT = "sabot:deployment"
OPERATORS = "sabot:operators"
# RQ's queue of settlement jobs.
PLAY_QUEUE = "sabot"
HAS_SHELF = "sabot:has-shelf"
# How far a restore has got, until the store has first been opened with its secrets.
RESTORE = "sabot:restore"


@dataclass(frozen=True, slots=True)
class Keys:
    operator: str

    # The kinds of key that a rebuild deletes and writes again, besides `house` and `retry`.
    DERIVED: ClassVar = frozenset(
        {"accounts", "alarms", "bets", "client-seeds", "clock", "debits", "expected", "history", "landmarks"}
        | {"mark-counts", "marks", "nodes", "protection", "rounds", "shelved", "table", "tables", "tallies"}
        | {"tree", "unpaid", "usage"}
    )

    @staticmethod
    def operator_of(key: str) -> str:
        return key.partition("{")[2].partition("}")[0]

    @staticmethod
    def kind_of(key: str) -> str:
        return key.partition("}:")[2].partition(":")[0]

    @property
    def everything(self) -> str:
        return self._key("*")

    def _key(self, *parts: str) -> str:
        return f"sabot:{{{self.operator}}}:{':'.join(parts)}"

    def stream(self, stream: str) -> str:
        """The log. An entry's id is its `seq` and its one field is the line."""
        return self._key("log", stream)

    def segments(self, stream: str) -> str:
        """Stream: the files that hold its archived lines. An entry's id is the last `seq` in its file."""
        return self._key("segments", stream)

    def shelved(self, what: Literal["rounds", "shoes"], table_id: str) -> str:
        """Sorted set: the files that index a table's archived rounds or shoes, by the last in each."""
        return self._key("shelved", what, table_id)

    @property
    def shelved_bets(self) -> str:
        """Hash: the files that index archived bets, with the number of records in each."""
        return self._key("shelved", "bets")

    @property
    def archiving(self) -> str:
        """String: held by the worker that is archiving, so that others need not."""
        return self._key("archiving")

    def tree(self, stream: str) -> str:
        """Hash: the latest checkpoint, and the Merkle edge from which to extend it."""
        return self._key("tree", stream)

    @property
    def clock(self) -> str:
        """Hash: the latest `at`."""
        return self._key("clock")

    @property
    def house(self) -> str:
        """Hash: the epoch, the switches, and the events that stand for its keys, currencies, wallet and webhooks."""
        return self._key("house")

    @property
    def marks(self) -> str:
        """Sorted set: the streams that have work, by when it is due."""
        return self._key("marks")

    @property
    def mark_counts(self) -> str:
        """Hash: how often each stream has been marked."""
        return self._key("mark-counts")

    @property
    def alarms(self) -> str:
        """Sorted set: the timed tables, by when the clock must next attend to each."""
        return self._key("alarms")

    def retry(self, key_hash: str) -> str:
        """String: the hash of the request that used this key, and the `seq` of its event."""
        return self._key("retry", key_hash)

    @property
    def tables(self) -> str:
        """Sorted set: table ids."""
        return self._key("tables")

    def table(self, table_id: str) -> str:
        """Hash: the table's state, the guards of its appends, and how far it is settled."""
        return self._key("table", table_id)

    def landmarks(self, table_id: str) -> str:
        """Hash: the `seq` at which rounds and shoes begin and end, and the rounds before each shoe."""
        return self._key("landmarks", table_id)

    def rounds(self, table_id: str) -> str:
        """Hash: the projection of each settled round."""
        return self._key("rounds", table_id)

    def returns(self, table_id: str) -> str:
        """String: the table's recent return against the exact one. It is in no log, and only metrics show it."""
        return self._key("returns", table_id)

    def client_seeds(self, table_id: str) -> str:
        """Hash: the waiting shoe's seed hashes, by `seq`."""
        return self._key("client-seeds", table_id)

    def tallies(self, table_id: str) -> str:
        """Hash: the sums over the open round's bets that limits apply to."""
        return self._key("tallies", table_id)

    @property
    def bets(self) -> str:
        """Hash: for each bet, its table and the `seq` of its events."""
        return self._key("bets")

    def accounts(self, player_id: str) -> str:
        """Hash: per currency, the balance, the last entry, and the most that open bets could pay."""
        return self._key("accounts", player_id)

    @property
    def expected(self) -> str:
        """Set: the account and tally keys that must exist. It tells a lost key from one that is not made yet."""
        return self._key("expected")

    def unpaid(self, table_id: str) -> str:
        """Hash: the bets that a settled round left unpaid, each with the `seq` at which it was placed."""
        return self._key("unpaid", table_id)

    def repaired(self, table_id: str) -> str:
        """Hash: the rounds that have had a late payout, each with the `seq` of the last."""
        return self._key("unpaid", "repaired", table_id)

    def history(self, player_id: str) -> str:
        """Sorted set: a player's bets, in time order by name."""
        return self._key("history", player_id)

    def nodes(self, stream: str) -> str:
        """Hash: the roots of the tree's larger subtrees, by the leaves that they span."""
        return self._key("nodes", stream)

    @property
    def barrier(self) -> str:
        """String: written only so that there is a write to wait for."""
        return self._key("barrier")

    @property
    def rebuilding(self) -> str:
        """String: held by the one process that is rebuilding."""
        return self._key("rebuilding")

    @property
    def refusals(self) -> str:
        """Stream: the latest refused bets. Like the three below, it is in no log and cannot be rebuilt."""
        return self._key("refusals")

    def audit(self, audit_id: str) -> str:
        """Hash: an audit's request, progress and result."""
        return self._key("audit", audit_id)

    @property
    def audits(self) -> str:
        """Sorted set: audit ids, by when they were asked for."""
        return self._key("audits")

    @property
    def audit_marks(self) -> str:
        """Sorted set: unfinished audits, by when a worker should take each up."""
        return self._key("audit-marks")

    @property
    def protection(self) -> str:
        """Hash: each player's exclusion, suspension and limits."""
        return self._key("protection")

    def usage(self, day: int) -> str:
        """Hash: what each player staked on this day since 1970, and what those bets paid."""
        return self._key("usage", str(day))

    def session(self, token_hash: str) -> str:
        """String: a player's session, until it expires. It is in no log."""
        return self._key("session", token_hash)

    @property
    def debits(self) -> str:
        """Hash: by bet, each debit from a remote wallet that has not ended."""
        return self._key("debits", "requested")

    @property
    def debit_states(self) -> str:
        """Hash: what each of those waits for."""
        return self._key("debits", "states")

    @property
    def debit_attempts(self) -> str:
        """Hash: how sending each has gone, and whether it is stuck. It is in no log, so a rebuild keeps it."""
        return self._key("debits", "attempts")

    @property
    def debits_due(self) -> str:
        """Sorted set: by when a worker should take each up."""
        return self._key("debits", "due")

    @property
    def debits_closed_by_hand(self) -> str:
        """Hash: who closed each."""
        return self._key("debits", "closed-by-hand")

    def seeds_given(self, commitment: str) -> str:
        """Hash: how many client seeds each player's sessions gave this shoe. It expires, and is in no log."""
        return self._key("seeds-given", commitment)

    @property
    def debit_keys(self) -> str:
        """Hash: the retry keys of those still at the wallet, with their request's hash."""
        return self._key("debits", "keys")

    @property
    def delivered(self) -> str:
        """Sorted set: the `seq` that each webhook has reached in each stream. Like the two below, it is in no log."""
        return self._key("deliveries", "done")

    @property
    def deliveries_due(self) -> str:
        """Sorted set: by when a worker should take each up."""
        return self._key("deliveries", "due")

    @property
    def delivery_failures(self) -> str:
        """Hash: why each is failing."""
        return self._key("deliveries", "failures")
