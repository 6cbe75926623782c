"""Checks that each beacon is signed by its chain, and is the one that its round's deadline selects."""

from collections import Counter

from sabot.audit.checks.observer import ReplayedRound
from sabot.audit.checks.shoes import LiveShoe
from sabot.audit.report import Examiner, Fault, Gap
from sabot.game.beacon import Chain, randomness_of
from sabot.log.cosignatures import ROUNDING_MS, SKEW_MS
from sabot.log.streams import Origin
from sabot.table import events as e
from sabot.table.state import hash_beacons


class BeaconAudit:
    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        self._chains: set[Chain] = set()
        self._closes: Counter[str] = Counter()

    def open(self, event: e.RoundOpened, shoe: LiveShoe) -> int | None:
        """Check the beacon fields of a round's opening. Returns the beacon round that the rules give."""
        examiner, chain = self._examiner, shoe.rules.beacon
        if chain and event.closes_at is None:
            examiner.find(Fault.WRONG_DEADLINE, "a beacon table's round has no deadline")
        expected = chain.round_for(event.closes_at or 0) if chain else None
        examiner.agrees(Fault.WRONG_BEACON_ROUND, "the round's beacon", expected, event.beacon_round)
        earlier = hash_beacons(shoe.beacons) if chain else None
        examiner.agrees(
            Fault.WRONG_BEACON, "the hash of the shoe's earlier beacons", earlier, event.beacons_hash
        )
        self._chains |= {chain} if chain else set()
        return expected

    def end_betting(self, round_: ReplayedRound) -> None:
        """Count whether a quorum or a follower held the round's closing before the beacon was due.

        Call when a round closes or is voided. If the log does not extend that checkpoint, another check reports it.
        """
        examiner, chain = self._examiner, round_.shoe.rules.beacon
        origin = Origin.parse(examiner.stream)
        if chain and round_.beacon_round and origin:
            held = examiner.report.arrivals.get((origin.in_any_epoch, round_.number), [])
            arrivals = [at for size, at in held if size >= (examiner.seq or 0)]
            due_at, cosigned_at = chain.due_at(round_.beacon_round), examiner.cosigned_at
            is_in_time, is_late = any(at < due_at for at in arrivals), bool(arrivals)
            # A cosignature that is too near the beacon's time shows neither.
            if cosigned_at is not None:
                is_in_time |= cosigned_at + ROUNDING_MS + SKEW_MS <= due_at
                is_late |= cosigned_at - SKEW_MS >= due_at
            how = "in_time" if is_in_time else "late" if is_late else "unwitnessed"
            self._closes[how] += 1
            examiner.count(f"closings_{how}")

    def receive(self, event: e.BeaconReceived, at: int, round_: ReplayedRound) -> None:
        examiner, shoe, staked = self._examiner, round_.shoe, round_.bets.staked
        chain = shoe.rules.beacon
        if chain is None or round_.beacon_round is None or round_.beacon:
            examiner.misplaced(event)
            return
        what = "the beacon's round, by the deadline,"
        examiner.agrees(Fault.WRONG_BEACON_ROUND, what, round_.beacon_round, event.beacon_round, staked)
        if not chain.has_signed(event.beacon_round, event.signature):
            message = f"{chain.name} did not sign this as beacon {event.beacon_round}"
            examiner.find(Fault.WRONG_BEACON, message, recorded=event.signature, at_stake=staked)
        if at < (due_at := chain.due_at(event.beacon_round)):
            message = f"beacon {event.beacon_round} is logged {due_at - at} ms before it was due"
            examiner.find(Fault.BEACON_TOO_SOON, message, due_at, at, staked)
        round_.beacon = event
        shoe.beacons.append((round_.position, randomness_of(event.signature)))
        examiner.count("beacons")

    def move_on(self) -> None:
        self._closes.clear()

    def finish(self) -> None:
        for name in sorted({chain.name for chain in self._chains if not chain.is_quicknet}):
            message = (
                f"WARNING: {name} is no known public beacon, so the house may run it and know every card"
            )
            # Routine, because the table is then no worse than one without a beacon.
            self._examiner.leave_unchecked(Gap.UNKNOWN_BEACON_CHAIN, message, routine=True)
        if self._closes.keys() - {"in_time"}:
            in_time, late, unwitnessed = (self._closes[how] for how in ("in_time", "late", "unwitnessed"))
            message = (
                "the house writes the times, so only a closing that an outsider held before its beacon was due"
                f" shows that no bet or void was backdated: {in_time} held in time, {late} late,"
                f" {unwitnessed} not at all"
            )
            self._examiner.leave_unchecked(Gap.BEACON_TIMING, message, routine=not late)
