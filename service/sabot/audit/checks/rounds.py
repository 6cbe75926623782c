"""Re-derives the course of every round: its opening, its draws, its winner and its end."""

from dataclasses import replace

from sabot.audit.checks.beacons import BeaconAudit
from sabot.audit.checks.bets import BetAudit
from sabot.audit.checks.late_payouts import LatePayoutAudit
from sabot.audit.checks.observer import MAX_CHANGES, Observers, ReplayedCard, ReplayedRound
from sabot.audit.checks.shoes import LiveShoe, ShoeAudit
from sabot.audit.report import OVERDUE_MS, Examiner, Fault, Gap
from sabot.game.cards import VALUE
from sabot.game.coup import Coup
from sabot.game.drawing import next_side
from sabot.game.payouts import Paytable
from sabot.table import events as e
from sabot.table.betting import Terms
from sabot.table.public import public_limits
from sabot.table.state import MAX_OPENING_DELAY_MS


class RoundAudit:
    def __init__(
        self, examiner: Examiner, table: e.TableOpened, shoes: ShoeAudit, observers: Observers, midway: bool
    ) -> None:
        self._examiner = examiner
        self._table = table
        self._shoes = shoes
        self._observers = observers
        self._midway = midway
        self.beacons = BeaconAudit(examiner)
        self.late_payouts = LatePayoutAudit(examiner, self._let_go)
        # Voided rounds whose cards the log has yet to reveal.
        self._voided: list[ReplayedRound] = []
        self._ended_by: e.ShoeEnded | None = None
        self.current: ReplayedRound | None = None
        # A round leaves here once it is settled, so memory does not grow with the log.
        self._unsettled: dict[int, ReplayedRound] = {}

    def open(self, event: e.RoundOpened, at: int) -> None:
        examiner, shoe = self._examiner, self._shoes.live
        self.require_none_in_play()
        self._shoes.require_next_commitment()
        last = self.current.number if self.current else event.round - 1 if self._midway else 0
        examiner.agrees(Fault.MISPLACED_EVENT, "the round's number", last + 1, event.round)
        if shoe is None or shoe.number != event.shoe:
            examiner.find(Fault.MISPLACED_EVENT, f"the round opens on shoe {event.shoe}, which is not live")
            return
        if shoe.closed_early:
            shoe.closed_early = False
            examiner.find(Fault.WRONG_DEADLINE, "the round before closed early, yet its shoe plays on")
        if shoe.ending:
            examiner.find(Fault.DEALT_PAST_END, f"the round opens after shoe {shoe.number} has ended")
        if shoe.shoe.is_restarted:
            examiner.find(Fault.SHOE_CUT_SHORT, "a restart retired the waiting shoe but not the live one")
        if shoe.drawn < shoe.burn_size:
            examiner.agrees(Fault.WRONG_BURN, "the number of burned cards", shoe.burn_size, shoe.drawn)
        examiner.agrees(
            Fault.WRONG_COMMITMENT, "the commitment", shoe.shoe.committed.commitment, event.commitment
        )
        examiner.agrees(Fault.WRONG_SALT, "the salt", shoe.salt.hex(), event.salt)
        examiner.agrees(Fault.WRONG_POSITION, "the first card's position", shoe.drawn + 1, event.position)
        examiner.agrees(Fault.WRONG_RULES, "the hash of the rules", shoe.rules_hash, event.rules_hash)
        self._check_deadline(event, at)
        if shoe.has_new_limits is None:
            shoe.limits, shoe.has_new_limits = event.limits or shoe.limits, event.limits is not None
        if event.limits != (public_limits(shoe.limits) if shoe.has_new_limits else None):
            examiner.find(
                Fault.WRONG_RULES, "the round does not name the limits that have changed since the shuffle"
            )
        terms = Terms(self._table.currency, shoe.rules, shoe.limits, shoe.coups + 1)
        self.current = self._unsettled[event.round] = ReplayedRound(
            examiner.stream,
            event.round,
            shoe,
            shoe.drawn + 1,
            at,
            event.closes_at,
            BetAudit(examiner, terms, self._table.table),
            self.beacons.open(event, shoe),
            event.limits,
        )
        examiner.count("rounds")

    def _check_deadline(self, event: e.RoundOpened, at: int) -> None:
        seconds = self._table.betting_seconds
        due = at + seconds * 1000 if seconds else None
        if not (due and event.closes_at and 0 <= due - event.closes_at < MAX_OPENING_DELAY_MS):
            self._examiner.agrees(Fault.WRONG_DEADLINE, "the round's deadline", due, event.closes_at)

    def require_none_in_play(self) -> None:
        if self.current and not self.current.is_over:
            message = f"round {self.current.number} is neither dealt nor voided"
            self._examiner.find(Fault.MISPLACED_EVENT, message, at_stake=self.current.bets.staked)

    def note_change(self, event: e.LimitsChanged | e.ShoeEnded) -> None:
        if self.current and not self.current.is_over and len(self.current.changes) < MAX_CHANGES:
            self.current.changes.append(event)

    def end_shoe(self, event: e.ShoeEnded, at: int) -> None:
        shoe = self._shoes.live
        if shoe is None or shoe.number != event.shoe or shoe.ending:
            self._examiner.find(Fault.MISPLACED_EVENT, f"shoe {event.shoe} is ended, but is not in play")
            return
        shoe.ending, self._ended_by = "ended_early", event
        self.note_change(event)
        if self.current is None or self.current.is_over:
            shoe.ended_at = at

    def retire_shoe(self, event: e.ShoeRetired) -> None:
        live = self._shoes.live
        if self.current and self.current.shoe.number == event.shoe:
            self.require_none_in_play()
        self._shoes.retire(event)
        if self._voided and (first := self._voided[0]).shoe.number == event.shoe:
            self._disclose_voids(first.shoe.coup_at(first.position))
        if live and live.number == event.shoe and live.ending == "ended_early":
            self._disclose_early_end(live)

    def _disclose_early_end(self, shoe: LiveShoe) -> None:
        """The withheld coup had no bets yet, so it is priced with those of the shoe's last round."""
        if self.current and self.current.shoe is shoe:
            position = shoe.drawn + 1
            withheld = replace(self.current, position=position, void=self._ended_by)
            for observer in self._observers:
                observer.on_early_end(withheld, shoe.coup_at(position))

    def _disclose_voids(self, coup: Coup | None) -> None:
        for round_ in self._voided:
            for observer in self._observers:
                observer.on_void(round_, coup)
        self._voided = []

    def place(self, event: e.BetPlaced, seq: int, at: int) -> None:
        round_ = self._unsettled.get(event.round)
        if round_ is None or not round_.is_open(at) or self._shoes.is_table_closed:
            message = f"bet {event.bet} is placed while round {event.round} is not open"
            self._examiner.find(Fault.LATE_BET, message, at_stake={event.currency: event.stake})
        if round_:
            round_.bets.place(event, seq, at)

    def cancel(self, event: e.BetCancelled, at: int) -> None:
        round_ = self._unsettled.get(event.round)
        if round_ is None or not round_.is_open(at):
            message = f"bet {event.bet} is cancelled while round {event.round} is not open"
            self._examiner.find(Fault.LATE_CANCELLATION, message, at_stake={event.currency: event.refund})
        if round_:
            round_.bets.cancel(event, at)

    def close(self, event: e.BettingClosed, at: int) -> None:
        if round_ := self._in_status(event.round, "open", "betting closes"):
            round_.status, round_.closed_at = "closed", at
            if event.seat and round_.closes_at:
                self._examiner.find(Fault.WRONG_SEATING, "a player deals at a timed table")
            self.beacons.end_betting(round_)
            round_.shoe.closed_early |= round_.closes_at is not None and at < round_.closes_at

    def receive_beacon(self, event: e.BeaconReceived, at: int) -> None:
        if round_ := self._in_status(event.round, "closed", "a beacon is received"):
            self.beacons.receive(event, at, round_)

    def draw(self, event: e.CardDrawn) -> None:
        if event.to == "burn":
            self._examiner.agrees(Fault.WRONG_BURN, "a burned card's round", None, event.round)
            self._shoes.draw(event, None)
            return
        round_ = self._in_status(event.round, "closed", "a card is dealt")
        if round_ and round_.beacon_round and not round_.beacon and not round_.cards:
            self._examiner.find(
                Fault.BEACON_MISSING, "a card is dealt without a beacon", at_stake=round_.bets.staked
            )
        card = self._shoes.draw(event, round_.bets.staked if round_ else None) or event.card
        if round_ is None or card not in VALUE:
            return
        side = next_side(round_.shoe.rules.drawing, round_.coup)
        what = f"the hand that takes card {event.position}"
        self._examiner.agrees(Fault.WRONG_DRAW, what, side or "neither", event.to, round_.bets.staked)
        if side:
            round_.coup = round_.coup.with_card(side, card)
            round_.cards.append(ReplayedCard(event.position, card, side, event.link))

    def resolve(self, event: e.RoundResolved, at: int) -> None:
        round_ = self._in_status(event.round, "closed", "a winner is named")
        if round_ is None:
            return
        shoe, staked = round_.shoe, round_.bets.staked
        if side := next_side(shoe.rules.drawing, round_.coup):
            self._examiner.find(
                Fault.WRONG_DRAW, f"the coup ends though {side} must draw", side, "neither", staked
            )
        self._examiner.agrees(Fault.WRONG_WINNER, "the winner", round_.coup.winner, event.winner, staked)
        # Fewer than four cards decide no wager. The missing draw was reported above.
        is_coup = round_.coup.size >= 4
        round_.status, round_.ended_at = "resolved", at
        round_.bets.paytable = Paytable(shoe.rules, round_.coup if is_coup else None)
        # On a beacon table, the voided round had a different beacon, so its cards stay unknown.
        self._disclose_voids(round_.coup if is_coup and not shoe.rules.beacon else None)
        shoe.coups += 1
        if shoe.rules.is_last_coup(shoe.size - round_.position + 1):
            shoe.ending = "finished"
        shoe.ended_at = at if shoe.ending else None

    def void(self, event: e.RoundVoided, at: int) -> None:
        round_ = self._unsettled.get(event.round)
        if round_ is None or not round_.is_open(at):
            message = f"round {event.round} is voided while it is not open"
            self._examiner.find(Fault.LATE_VOID, message, at_stake=round_.bets.staked if round_ else None)
        if round_ and not round_.is_over:
            self.beacons.end_betting(round_)
            self._call_off(round_, event, at)
        self._examiner.count("rounds_voided")

    def abandon(self, event: e.RoundAbandoned, at: int) -> None:
        if round_ := self._in_status(event.round, "closed", "the round is abandoned"):
            waited, delay = (at - (round_.closed_at or at)) // 1000, round_.shoe.rules.abandon_after_seconds
            message = (
                f"the round is abandoned {waited} s after the close (the rules ask {delay} s): {event.reason}"
            )
            self._examiner.find(Fault.ROUND_ABANDONED, message, at_stake=round_.bets.staked)
            if waited < delay or round_.cards:
                self._examiner.find(Fault.MISPLACED_EVENT, "the round is abandoned too soon, or after a card")
            round_.shoe.ending = "round_abandoned"
            self._call_off(round_, event, at)

    def pay(self, event: e.BetSettled, at: int) -> None:
        if event.late and self.late_payouts.pay(event, at):
            return
        if round_ := self._unsettled.get(event.round):
            if round_.bets.has_no_payout:
                self._require_settled_before(event.round)
            round_.bets.settle(event, at)
            return
        was_played = self.current and event.round <= self.current.number
        code = Fault.PAYOUT_DOUBLED if was_played else Fault.PAYOUT_WITHOUT_BET
        message = f"bet {event.bet} is paid though round {event.round} has nothing left to settle"
        self._examiner.find(code, message, 0, event.payout, {event.currency: event.payout})

    def settle(self, event: e.RoundSettled, at: int) -> None:
        round_ = self._unsettled.get(event.round)
        if round_ is None or not round_.is_over:
            self._examiner.find(Fault.MISPLACED_EVENT, f"round {event.round} is not waiting to be settled")
            return
        self._require_settled_before(event.round)
        round_.is_settled = True
        del self._unsettled[event.round]
        if not self.late_payouts.keep(round_, at):
            self._let_go(round_)

    def _let_go(self, round_: ReplayedRound) -> None:
        if round_.bets.is_whole:
            round_.bets.require_all_settled()
        self._hand_over(round_)

    def _hand_over(self, round_: ReplayedRound) -> None:
        for observer in self._observers:
            observer.on_round(round_)

    def _require_settled_before(self, number: int) -> None:
        """Report every earlier round that is still unsettled. Rounds settle in order, so it never will be."""
        while (first := next(iter(self._unsettled))) < number:
            self._examiner.round = first
            self._examiner.find(Fault.PAYOUT_MISSING, f"round {first} is never reported settled")
            self._let_go(self._unsettled.pop(first))
        self._examiner.round = number

    def finish(self, goes_on: bool) -> None:
        examiner = self._examiner
        self.hand_over_rounds(goes_on)
        for number, round_ in self._unsettled.items():
            examiner.round, at_stake = number, round_.bets.outstanding()
            state = "still settling" if round_.is_over else round_.status
            message = f"round {number} is {state}, with {round_.bets.unpaid} bet(s) unpaid"
            since = self._owed_since(round_)
            if goes_on and (since is None or examiner.now <= since + OVERDUE_MS):
                message = f"the end of round {number} is beyond this slice"
                examiner.leave_unchecked(Gap.OUTSIDE_SLICES, message, True, at_stake)
            elif since is None:
                examiner.leave_unchecked(Gap.ROUND_UNFINISHED, message, True, at_stake)
            else:
                fault = Fault.PAYOUT_MISSING if round_.is_over and round_.bets.unpaid else Fault.ROUND_OVERDUE
                examiner.leave_owed(since + OVERDUE_MS, fault, Gap.ROUND_UNFINISHED, message, at_stake)
        examiner.round = None

    def _owed_since(self, round_: ReplayedRound) -> int | None:
        """When the house had to take the round's next step. An untimed round may stay open as long as its table."""
        if round_.is_over:
            return round_.ended_at
        if round_.closed_at is None:
            return min(
                (at for at in (round_.closes_at, self._shoes.closed_at) if at is not None), default=None
            )
        if (chain := round_.shoe.rules.beacon) and round_.beacon_round:
            return chain.due_at(round_.beacon_round)
        return round_.closed_at

    def hand_over_rounds(self, goes_on: bool) -> None:
        """Pass all remaining rounds to the observers. Call at the end of the log."""
        self.beacons.finish()
        self._disclose_voids(None)
        self.late_payouts.finish()
        for round_ in self._unsettled.values():
            round_.is_beyond_slice = goes_on
            self._hand_over(round_)

    def _in_status(self, number: int | None, status: str, what: str) -> ReplayedRound | None:
        if self.current and (self.current.number, self.current.status) == (number, status):
            return self.current
        self._examiner.find(Fault.MISPLACED_EVENT, f"{what} while round {number} is not {status}")
        return None

    def _call_off(self, round_: ReplayedRound, event: e.RoundVoided | e.RoundAbandoned, at: int) -> None:
        round_.ended_at, round_.shoe.ended_at = at, at if round_.shoe.ending else None
        round_.status, round_.void, round_.bets.paytable = "voided", event, Paytable(round_.shoe.rules, None)
        self._voided.append(round_)
