"""Checks that every balance follows from its account's entries, across streams read in any order.

An entry is a step from (entry - 1, balance before) to (entry, balance after). Consecutive entries within a
stream are compared directly. Where a run of them ends, a keyed hash of its last point is added to the
account's sum and that of its first is subtracted. If the runs of all streams join into one path from (0, 0),
only its two ends are left. So memory follows the number of accounts, not of events.
"""

from dataclasses import dataclass
from hashlib import blake2b

from sabot.audit.report import Examiner, Fault, Gap
from sabot.house.accounts import movement
from sabot.log.lines import Record

_Point = tuple[int, int]


@dataclass(slots=True)
class _Account:
    entries: int = 0
    highest: _Point = (0, 0)
    run_end: _Point = (0, 0)
    run_stream: str | None = None
    loose_ends: int = 0
    has_finding: bool = False


class LedgerAudit:
    """One operator's accounts. `hash_key` is random, so that a forger cannot aim at the sum."""

    def __init__(self, hash_key: bytes) -> None:
        self._hash_key = hash_key
        self._accounts: dict[tuple[str, str], _Account] = {}
        self._read_to: dict[str, int] = {}

    def check(self, record: Record, position: int, examiner: Examiner) -> None:
        """`position` is the line's place in its stream; a line that another file supplied is counted once."""
        moved, ledger = movement(record.event), record.ledger
        if moved is None or ledger is None:
            if moved or ledger:
                state = "lacks its" if moved else "moves no money but has a"
                examiner.find(Fault.WRONG_BALANCE, f"the {record.event.type} event {state} ledger entry")
            return
        if position <= self._read_to.get(examiner.stream, 0):
            return
        self._read_to[examiner.stream] = position
        account = self._accounts.setdefault((moved.player_id, moved.currency), _Account())
        start, end = (ledger.entry - 1, ledger.balance - moved.change), (ledger.entry, ledger.balance)
        known = account.run_end if start[0] == account.run_end[0] else (0, 0) if start[0] == 0 else None
        if account.run_stream == examiner.stream and ledger.entry <= account.run_end[0]:
            account.has_finding = True
            message = f"entry {ledger.entry} of {moved.player_id} comes after entry {account.run_end[0]}"
            examiner.find(Fault.WRONG_BALANCE, message, at_stake={moved.currency: abs(moved.change)})
        elif known and known != start:
            account.has_finding = True
            what, due = f"the balance of {moved.player_id}", known[1] + moved.change
            off_by = {moved.currency: abs(due - ledger.balance)}
            examiner.agrees(Fault.WRONG_BALANCE, what, due, ledger.balance, off_by)
        elif start[1] < 0:
            account.has_finding = True
            examiner.find(Fault.WRONG_BALANCE, f"the balance of {moved.player_id} must have been negative")
        if start != account.run_end:
            account.loose_ends += self._hash(account.run_end) - self._hash(start)
        account.entries += 1
        account.run_end, account.run_stream, account.highest = end, examiner.stream, max(account.highest, end)

    def finish(self, examiner: Examiner) -> None:
        incomplete = []
        for (player_id, currency), account in self._accounts.items():
            if account.has_finding:
                continue
            if account.entries < account.highest[0]:
                incomplete.append(
                    f"{player_id} {currency} lacks {account.highest[0] - account.entries} of {account.highest[0]}"
                )
            elif account.loose_ends + self._hash(account.run_end) != self._hash(account.highest):
                message = f"the {currency} entries of {player_id} do not join up across the streams"
                examiner.find(Fault.WRONG_BALANCE, message)
            else:
                examiner.count("accounts")
        if incomplete:
            named = ", ".join(incomplete[:3]) + (", and more" if len(incomplete) > 3 else "")
            message = f"{len(incomplete)} balance(s) rest on entries that are in no export given: {named}"
            examiner.leave_unchecked(Gap.STREAMS_NOT_SUPPLIED, message)

    def _hash(self, point: _Point) -> int:
        return int.from_bytes(blake2b(b"%d %d" % point, key=self._hash_key, digest_size=16).digest())
