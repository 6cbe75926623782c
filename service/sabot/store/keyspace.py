"""The name of every Redis key.

An operator's keys share one hash tag, so that one script may touch them all, also on a Cluster. No id can contain
a brace, and only a player's id can contain a colon, so it always comes last.
"""

from enum import StrEnum
from functools import lru_cache
from typing import ClassVar, Literal

# --- Per deployment ---
# String: the deployment's public identity.
DEPLOYMENT = "sabot:deployment"
# Set: operator ids.
OPERATORS = "sabot:operators"
# Sorted set: the operators that hold free play, by when each may be deleted.
FREE_OPERATORS = "sabot:free-operators"
# RQ's queues of settlement jobs and of audits. They end in the store's format, so no other version takes their jobs.
PLAY_QUEUE = "sabot-2"
AUDIT_QUEUE = "sabot-audits-2"
# String: exists once the deployment has claimed an archive.
HAS_ARCHIVE = "sabot:has-shelf"
# String: the stage of a restore. It is deleted when the store is first opened with its secrets.
RESTORE = "sabot:restore"
# The hash tag of the next four, which puts them on one server.
SYSTEM = "sabot:system"
# With ":KIND", a sorted set: the deployment's incidents of that kind. See `incidents.py`.
INCIDENTS = f"sabot:incidents:{{{SYSTEM}}}"
# String: when a worker was last alive, and which servers it saw.
HEARTBEAT = f"sabot:heartbeat:{{{SYSTEM}}}"
# Hash: when the last complete backup ended, and whether a later one failed.
LAST_BACKUP = f"sabot:last-backup:{{{SYSTEM}}}"
# String: the failed check of a running worker's program. It expires.
PROGRAM_DIFFERS = f"sabot:program-differs:{{{SYSTEM}}}"


def copy_of(key: str, tag: str) -> str:
    """On a Cluster, a copy of one of the keys above. See `copies.py`."""
    return f"{key}:copy:{{{tag}}}"


class Stop(StrEnum):
    """Why an operator may not play. Each value names the field of the house hash that stores the reason."""

    # Events may have been lost. Only `sabot promote` ends this. Otherwise the field holds a fence: see `formats.py`.
    FROZEN = "held"
    REBUILDING = "frozen"


class Keys:
    # The kinds of key that a rebuild deletes and writes again. `house` and `retry` are only partly derived.
    DERIVED: ClassVar = frozenset(
        {"accounts", "alarms", "bets", "client-seeds", "clock", "debits", "expected", "history", "landmarks"}
        | {"mark-counts", "marks", "nodes", "protection", "rounds", "shelved", "table", "tables", "tallies"}
        | {"transactions", "tree", "unpaid", "usage"}
        | {"anchored", "anchors-due", "unanchored", "approvals", "journal", "owed", "revenue"}
    )

    def __new__(cls, operator: str) -> "Keys":
        return _keys_of(operator)

    def _name_keys(self, operator: str) -> None:
        self.operator, self._prefix = operator, f"sabot:{{{operator}}}:"
        self.everything = self._prefix + "*"

        # --- Derived from the log ---
        # Hash: the latest `at` of any event, so that the log's time never goes back. `timeline.py` may add 1 to it.
        self.clock = self._prefix + "clock"
        # Hash: the epoch, the switches, API keys, currencies, wallet and webhooks. See also `UNLOGGED_FIELDS`.
        self.house = self._prefix + "house"
        # Hash: each player's exclusion, suspension and limits.
        self.protection = self._prefix + "protection"
        # Sorted set: table ids, without players' own tables.
        self.tables = self._prefix + "tables"
        # Sorted set: the streams of players' own tables, by the `at` of their last event.
        self.own_tables = self._prefix + "tables:own"
        # Hash: for each bet, its table and the `seq` of its events.
        self.bets = self._prefix + "bets"
        # Hash: the files that index archived bets, with the number of records in each.
        self.archived_bets = self._prefix + "shelved:bets"
        # String: a time at or after that of every archived bet.
        self.archived_until = self._prefix + "shelved:until"
        # Sorted set: the cashier's transactions by player and by bet. It follows the log; see `transactions.py`.
        self.transactions = self._prefix + "transactions"
        # Sorted set: staff's changes, by what they concern. It follows the log; see `projector.py`.
        self.journal = self._prefix + "journal"
        # Hash: the `seq` of each request for approval that waits, and of each decision.
        self.approvals = self._prefix + "approvals"
        # Hash: by `seq`, the bet of each adjustment that staff have yet to carry out at a remote wallet.
        self.owed_adjustments = self._prefix + "owed"
        # Set: the account and tally keys that must exist. It tells a lost key from one that is not made yet.
        self.expected = self._prefix + "expected"
        # Sorted set: the streams that have work, by when the work is due.
        self.marks = self._prefix + "marks"
        # Hash: how often each stream has been marked.
        self.mark_counts = self._prefix + "mark-counts"
        # Sorted set: the timed tables, by when each next needs the table clock.
        self.alarms = self._prefix + "alarms"
        # Hash: by bet, each unfinished debit from a remote wallet.
        self.debits = self._prefix + "debits:requested"
        # Hash: by bet, the state of each unfinished debit. See `outbox.py`.
        self.debit_states = self._prefix + "debits:states"
        # Sorted set: unfinished debits, by when a worker should next handle each.
        self.debits_due = self._prefix + "debits:due"
        # Hash: by bet, who closed a stuck transfer by hand.
        self.debits_closed_by_hand = self._prefix + "debits:closed-by-hand"
        # Hash: the idempotency key and request hash of each debit that waits for the wallet's answer.
        self.debit_keys = self._prefix + "debits:keys"
        # Hash: each stream's size at its latest anchor. See `anchors.py`. Only an operator with witnesses has it.
        self.anchored = self._prefix + "anchored"
        # Hash: the size of each stream that has grown since its latest anchor.
        self.unanchored = self._prefix + "unanchored"
        # Sorted set: the next anchor and the next call to each witness, by when each is due.
        self.anchors_due = self._prefix + "anchors-due"

        # --- In no log ---
        # Hash: by witness, how far it has cosigned and what last went wrong.
        self.witnesses = self._prefix + "witnesses"
        # Hash: by bet, the attempts to send a transfer, and whether it is stuck. A rebuild keeps this key.
        self.debit_attempts = self._prefix + "debits:attempts"
        # Hash: the `seq` of the latest adjustment, so that two that are decided at once conflict.
        self.last_adjustment = self._prefix + "last-adjustment"
        # Stream: the latest refused bets.
        self.refusals = self._prefix + "refusals"
        # Sorted set: the latest failed sign-ins. See `incidents.py`.
        self.failed_sign_ins = self._prefix + "failed-sign-ins"
        # Hash: by API key, the time and address of its last use.
        self.key_uses = self._prefix + "key-uses"
        # Sorted set: audit ids, by when they were requested.
        self.audits = self._prefix + "audits"
        # Sorted set: unfinished audits, by when a worker should start each.
        self.audit_marks = self._prefix + "audit-marks"
        # Sorted set: the `seq` that each webhook has reached in each stream.
        self.delivered = self._prefix + "deliveries:done"
        # Sorted set: webhook deliveries, by when a worker should next try each.
        self.deliveries_due = self._prefix + "deliveries:due"
        # Hash: the last error of each failing webhook delivery.
        self.delivery_failures = self._prefix + "deliveries:failures"
        # Sorted set: the webhooks whose receivers asked for a pause, by when it ends.
        self.delivery_pauses = self._prefix + "deliveries:pauses"
        # String: the lock of the worker that is archiving.
        self.archiving = self._prefix + "archiving"
        # String: exists during the pause after a write of the external checkpoints.
        self.checkpoint_pause = self._prefix + "checkpoint-pause"
        # String: the lock of the process that is rebuilding.
        self.rebuilding = self._prefix + "rebuilding"
        # Hash: how many replicas each primary had. `Store.confirm` writes it. See `barrier.lua`.
        self.replica_counts = self._prefix + "replica-counts"

    @staticmethod
    def operator_of(key: str) -> str:
        return key.partition("{")[2].partition("}")[0]

    @staticmethod
    def kind_of(key: str) -> str:
        return key.partition("}:")[2].partition(":")[0]

    # --- The log ---

    def stream(self, stream: str) -> str:
        """Stream: the events. An entry's id is the event's `seq`, and its one field is the line."""
        return f"{self._prefix}log:{stream}"

    def segments(self, stream: str) -> str:
        """Stream: the files of a stream's archived lines. An entry's id is the last `seq` in its file."""
        return f"{self._prefix}segments:{stream}"

    # --- Derived from the log ---

    def archived(self, what: Literal["rounds", "shoes"], table_id: str) -> str:
        """Sorted set: the files that index a table's archived rounds or shoes, by the last in each."""
        return f"{self._prefix}shelved:{what}:{table_id}"

    def tree(self, stream: str) -> str:
        """Hash: the latest checkpoint, and the Merkle edge from which to extend it."""
        return f"{self._prefix}tree:{stream}"

    def idempotency(self, key_hash: str) -> str:
        """String: the hash of the request that used this key, and the `seq` of its event."""
        return f"{self._prefix}retry:{key_hash}"

    def table(self, table_id: str) -> str:
        """Hash: the table's state, the guards of its appends, and how far it is settled."""
        return f"{self._prefix}table:{table_id}"

    def landmarks(self, table_id: str) -> str:
        """Hash: the `seq` at which rounds and shoes begin and end, and the rounds before each shoe."""
        return f"{self._prefix}landmarks:{table_id}"

    def rounds(self, table_id: str) -> str:
        """Hash: the projection of each settled round."""
        return f"{self._prefix}rounds:{table_id}"

    def client_seeds(self, table_id: str) -> str:
        """Hash: the waiting shoe's seed hashes, by `seq`."""
        return f"{self._prefix}client-seeds:{table_id}"

    def tallies(self, table_id: str) -> str:
        """Hash: the sums over the open round's bets that limits apply to."""
        return f"{self._prefix}tallies:{table_id}"

    def accounts(self, player_id: str) -> str:
        """Hash: per currency, the balance, the last entry, and the most that open bets could pay."""
        return f"{self._prefix}accounts:{player_id}"

    def unpaid(self, table_id: str) -> str:
        """Hash: the bets that a settled round left unpaid, each with the `seq` at which it was placed."""
        return f"{self._prefix}unpaid:{table_id}"

    def repaired(self, table_id: str) -> str:
        """Hash: the rounds that have had a late payout, each with the `seq` of the last."""
        return f"{self._prefix}unpaid:repaired:{table_id}"

    def history(self, player_id: str) -> str:
        """Sorted set: the history cursors of a player's bets. They sort as text, which is time order."""
        return f"{self._prefix}history:{player_id}"

    def nodes(self, stream: str) -> str:
        """Hash: the roots of the tree's larger subtrees, by the leaves that they span."""
        return f"{self._prefix}nodes:{stream}"

    def usage(self, day: int) -> str:
        """Hash: what each player staked on this day of the operator's, and what those bets paid."""
        return f"{self._prefix}usage:{day}"

    def revenue(self, time_zone: str, part: str) -> str:
        """Hash: a part of the revenue as it is counted in this zone. It follows the log; see `projector.py`."""
        return f"{self._prefix}revenue:{time_zone}:{part}"

    # --- In no log ---

    def returns(self, table_id: str) -> str:
        """String: the table's recent actual return and its expected return. Only metrics use it."""
        return f"{self._prefix}returns:{table_id}"

    def seat_holds(self, table_id: str) -> str:
        """Hash: for each seat that is held only while its player watches, how long it is held and until when."""
        return f"{self._prefix}seat-holds:{table_id}"

    def audit(self, audit_id: str) -> str:
        """Hash: an audit's request, progress and result."""
        return f"{self._prefix}audit:{audit_id}"

    def session(self, token_hash: str) -> str:
        """String: a player's session, until it expires."""
        return f"{self._prefix}session:{token_hash}"

    def shuffled_seeds(self, commitment: str) -> str:
        """String: a copy of a shoe's seed hashes, so that its proofs need not search the log. It expires."""
        return f"{self._prefix}shuffled-seeds:{commitment}"

    def wallet_balance(self, player_id: str) -> str:
        """String: the balance that a remote wallet last gave with a win or rollback. It expires."""
        return f"{self._prefix}wallet-balance:{player_id}"

    def ended_session(self, token_hash: str) -> str:
        """Hash: the `mark` that ends a session, a launch's sessions, or with "player:ID" a player's. It expires.

        With "latest" it is a stream of the players concerned, which open views follow.
        """
        return f"{self._prefix}ended-session:{token_hash}"

    def signed_call(self, digest: str) -> str:
        """String: when a wallet token was first used in a launch. It expires."""
        return f"{self._prefix}signed-call:{digest}"

    def counts(self, day: int) -> str:
        """Hash: how often things with a daily quota were done on this day since 1970. It expires."""
        return f"{self._prefix}counts:{day}"

    def seeds_given(self, commitment: str) -> str:
        """Hash: how many client seeds each player's sessions gave this shoe. It expires."""
        return f"{self._prefix}seeds-given:{commitment}"


@lru_cache(maxsize=4096)
def _keys_of(operator: str) -> Keys:
    """Build an operator's `Keys`. They are cached, because every request needs them several times."""
    (keys := object.__new__(Keys))._name_keys(operator)
    return keys
