"""Holds each beacon to its chain and to its round's deadline."""

from typing import NamedTuple

from sabot.audit.report import Examiner, Fault, Gap
from sabot.audit.shoes import LiveShoe
from sabot.game.beacon import Chain, randomness_of
from sabot.table import events as e
from sabot.table.state import hash_beacons


class Awaiting(NamedTuple):
    """A closed round."""

    shoe: LiveShoe
    position: int
    beacon_round: int | None
    closed_at: int
    staked: dict[str, int]


class BeaconAudit:
    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        self._chains: set[Chain] = set()
        self._late_closes = 0

    def open(self, event: e.RoundOpened, shoe: LiveShoe) -> int | None:
        """Returns the beacon round that the rules give."""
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

    def receive(self, event: e.BeaconReceived, at: int, round_: Awaiting) -> None:
        examiner, shoe, staked = self._examiner, round_.shoe, round_.staked
        if (
            (chain := shoe.rules.beacon) is None
            or round_.beacon_round is None
            or shoe.has_beacon(round_.position)
        ):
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
        self._late_closes += round_.closed_at >= chain.due_at(round_.beacon_round)
        shoe.beacons.append((round_.position, randomness_of(event.signature)))
        examiner.count("beacons")

    def finish(self) -> None:
        for name in sorted({chain.name for chain in self._chains if not chain.is_quicknet}):
            message = (
                f"WARNING: {name} is no known public beacon, so the house may run it and know every card"
            )
            self._examiner.leave_unchecked(Gap.UNKNOWN_BEACON_CHAIN, message)
        if self._chains:
            message = (
                "the house writes the times, so only a closing checkpoint that was held before its beacon was due"
                " shows that no bet or void was backdated"
            )
            late = f"; {self._late_closes} round(s) closed too late for one" if self._late_closes else ""
            self._examiner.leave_unchecked(Gap.BEACON_TIMING, message + late)
