"""The name of every Redis key.

An operator's keys share one hash tag, so that one script may touch them all, also on a Cluster. No id can hold
a brace, and the one that can hold a colon, a player's, always comes last.
"""

from enum import StrEnum
from functools import lru_cache
from typing import ClassVar, Literal

DEPLOYMENT = "sabot:deployment"
OPERATORS = "sabot:operators"
# RQ's queue of settlement jobs.
PLAY_QUEUE = "sabot"
HAS_ARCHIVE = "sabot:has-shelf"
# How far a restore has got, until the store has first been opened with its secrets.
RESTORE = "sabot:restore"


class Stop(StrEnum):
    """Why an operator may not play. Each value is the stored name of the field of its house that gives the reason."""

    # Events may have been lost. Only `sabot promote` ends this.
    FROZEN = "held"
    REBUILDING = "frozen"


class Keys:
    # The kinds of key that a rebuild deletes and writes again, besides `house` and `retry`.
    DERIVED: ClassVar = frozenset(
        {"accounts", "alarms", "bets", "client-seeds", "clock", "debits", "expected", "history", "landmarks"}
        | {"mark-counts", "marks", "nodes", "protection", "rounds", "shelved", "table", "tables", "tallies"}
        | {"tree", "unpaid", "usage"}
    )

    def __new__(cls, operator: str) -> "Keys":
        return _keys_of(operator)

    def _name_keys(self, operator: str) -> None:
        self.operator, self._prefix = operator, f"sabot:{{{operator}}}:"
        self.everything = self._prefix + "*"
        # Hash: the files that index archived bets, with the number of records in each.
        self.archived_bets = self._prefix + "shelved:bets"
        # String: held by the worker that is archiving, so that others need not.
        self.archiving = self._prefix + "archiving"
        # Hash: the latest `at`.
        self.clock = self._prefix + "clock"
        # Hash: the epoch, the switches, and the events that stand for its keys, currencies, wallet and webhooks.
        self.house = self._prefix + "house"
        # Sorted set: the streams that have work, by when it is due.
        self.marks = self._prefix + "marks"
        # Hash: how often each stream has been marked.
        self.mark_counts = self._prefix + "mark-counts"
        # Sorted set: the timed tables, by when the clock must next attend to each.
        self.alarms = self._prefix + "alarms"
        # Sorted set: table ids.
        self.tables = self._prefix + "tables"
        # Hash: for each bet, its table and the `seq` of its events.
        self.bets = self._prefix + "bets"
        # Set: the account and tally keys that must exist. It tells a lost key from one that is not made yet.
        self.expected = self._prefix + "expected"
        # String: written only so that there is a write to wait for.
        self.barrier = self._prefix + "barrier"
        # String: held by the one process that is rebuilding.
        self.rebuilding = self._prefix + "rebuilding"
        # Stream: the latest refused bets. Like the three below, it is in no log and cannot be rebuilt.
        self.refusals = self._prefix + "refusals"
        # Sorted set: audit ids, by when they were asked for.
        self.audits = self._prefix + "audits"
        # Sorted set: unfinished audits, by when a worker should take each up.
        self.audit_marks = self._prefix + "audit-marks"
        # Hash: each player's exclusion, suspension and limits.
        self.protection = self._prefix + "protection"
        # Hash: by bet, each debit from a remote wallet that has not ended.
        self.debits = self._prefix + "debits:requested"
        # Hash: what each of those waits for.
        self.debit_states = self._prefix + "debits:states"
        # Hash: how sending each has gone, and whether it is stuck. It is in no log, so a rebuild keeps it.
        self.debit_attempts = self._prefix + "debits:attempts"
        # Sorted set: by when a worker should take each up.
        self.debits_due = self._prefix + "debits:due"
        # Hash: who closed each.
        self.debits_closed_by_hand = self._prefix + "debits:closed-by-hand"
        # Hash: the retry keys of those still at the wallet, with their request's hash.
        self.debit_keys = self._prefix + "debits:keys"
        # Sorted set: the `seq` that each webhook has reached in each stream. Like the two below, it is in no log.
        self.delivered = self._prefix + "deliveries:done"
        # Sorted set: by when a worker should take each up.
        self.deliveries_due = self._prefix + "deliveries:due"
        # Hash: why each is failing.
        self.delivery_failures = self._prefix + "deliveries:failures"

    @staticmethod
    def operator_of(key: str) -> str:
        return key.partition("{")[2].partition("}")[0]

    @staticmethod
    def kind_of(key: str) -> str:
        return key.partition("}:")[2].partition(":")[0]

    def _key(self, *parts: str) -> str:
        return self._prefix + ":".join(parts)

    def stream(self, stream: str) -> str:
        """The log. An entry's id is its `seq` and its one field is the line."""
        return self._key("log", stream)

    def segments(self, stream: str) -> str:
        """Stream: the files that hold its archived lines. An entry's id is the last `seq` in its file."""
        return self._key("segments", stream)

    def archived(self, what: Literal["rounds", "shoes"], table_id: str) -> str:
        """Sorted set: the files that index a table's archived rounds or shoes, by the last in each."""
        return self._key("shelved", what, table_id)

    def tree(self, stream: str) -> str:
        """Hash: the latest checkpoint, and the Merkle edge from which to extend it."""
        return self._key("tree", stream)

    def idempotency(self, key_hash: str) -> str:
        """String: the hash of the request that used this key, and the `seq` of its event."""
        return self._key("retry", key_hash)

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

    def accounts(self, player_id: str) -> str:
        """Hash: per currency, the balance, the last entry, and the most that open bets could pay."""
        return self._key("accounts", player_id)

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

    def audit(self, audit_id: str) -> str:
        """Hash: an audit's request, progress and result."""
        return self._key("audit", audit_id)

    def usage(self, day: int) -> str:
        """Hash: what each player staked on this day since 1970, and what those bets paid."""
        return self._key("usage", str(day))

    def session(self, token_hash: str) -> str:
        """String: a player's session, until it expires. It is in no log."""
        return self._key("session", token_hash)

    def seeds_given(self, commitment: str) -> str:
        """Hash: how many client seeds each player's sessions gave this shoe. It expires, and is in no log."""
        return self._key("seeds-given", commitment)


@lru_cache(maxsize=4096)
def _keys_of(operator: str) -> Keys:
    """Every request asks for its operator's keys several times."""
    (keys := object.__new__(Keys))._name_keys(operator)
    return keys
