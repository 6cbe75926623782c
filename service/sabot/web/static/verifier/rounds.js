// Replays a table's events in the order that docs/log.md allows. Each event type has a method of its name, here or in Shoes.

import { beaconDueAt } from "./beacons.js";
import { Bets } from "./bets.js";
import { Cancellations } from "./cancellations.js";
import { textOfLimits, withoutMaxLoss } from "./changes.js";
import { newCoup, nextHand, outcomeOf } from "./drawing.js";
import { LatePayouts } from "./late.js";
import { DAY_MS, inOrder, need } from "./report.js";
import { Seating } from "./seating.js";
import { Shoes, isLastCoup, isOver } from "./shoes.js";
import { checkSoloEvent, checkSoloOpening } from "./solo.js";

const DEADLINE_SLACK_MS = 500;
const MAX_BET_IDS = 2_000_000;

export class Rounds {
  shoes = null;
  round = null;
  unsettled = new Map();
  // Null where a slice has not yet shown it.
  paused = null;
  #betIds = new Set();
  #lacksFirstShoe = false;
  // The cancelled bets that the next coup of the live shoe would have decided.
  #unpriced = [];
  firstRound = null;
  passedOver = 0;
  passedInPeriod = 0;

  // `view` is "whole", "slice" or "coup". The last two start in the middle, where numbers and terms are unknown.
  constructor(stream, view, report) {
    Object.assign(this, { stream, view, report, late: new LatePayouts(report), lastRound: view === "whole" ? 0 : null });
    this.cancellations = Cancellations.of(report);
    if (view === "whole") this.paused = false;
  }

  async apply({ type, data, at }, isInPeriod = false) {
    inOrder(this.shoes || type === "table_opened", "The table has not been opened.");
    this.at = at;
    if (this.#lacksFirstShoe) this.#checkFirstShoe(type);
    if (data.late) this.late.list(data, at);
    if (this.#isBeforeSlice(type, data)) {
      this.passedOver++;
      if (isInPeriod && !data.late) this.passedInPeriod++;
    } else {
      if (type === "betting_closed" || type === "round_voided") this.shoes.live?.beacons.endBetting();
      this.seating?.watch(type, data);
      if (this.shoes) checkSoloEvent(type, data, this.shoes, this.report);
      await (type in this ? this : this.shoes)[type](data, at, this.round);
    }
    if (type === "shoe_shuffled") this.hasShuffled = true;
  }

  #checkFirstShoe(typeAfterOpening) {
    this.#lacksFirstShoe = false;
    this.report.check(typeAfterOpening === "shoe_committed", "misplaced_event", "The table's opening is not followed by shoe_committed.");
  }

  // Whether an event belongs to the shoe before a slice's first. The slice lacks the data to replay such events.
  #isBeforeSlice(type, data) {
    if (this.view !== "slice" || !this.shoes?.firstShoe) return false;
    if (type === "bet_settled" || type === "round_settled") return data.round < (this.firstRound ?? Infinity);
    if (this.hasShuffled) return false;
    if (data.shoe === undefined) return data.round !== undefined;
    return data.shoe < this.shoes.firstShoe && ["round_opened", "card_drawn", "shoe_ended", "shoe_retired"].includes(type);
  }

  async table_opened(data) {
    inOrder(!this.shoes, "The table is opened twice.");
    this.report.same(`table/${data.table}`, this.stream, "misplaced_event", "The table that is opened");
    this.shoes = new Shoes(data, this.view === "whole", this.report);
    this.#lacksFirstShoe = this.view === "whole";
    if (this.view === "whole") this.seating = new Seating(data.seats, this.report);
    await checkSoloOpening(data, this.report);
    if (data.sandbox_seed !== undefined) {
      this.report.skip("sandbox", "Fairness: this is a sandbox table, whose cards anyone could know in advance.", { routine: true });
    }
  }

  table_renamed() {
    inOrder(this.shoes.closedAt === null, "A closed table is renamed.");
  }

  #setPaused(paused) {
    inOrder(this.paused !== paused && this.shoes.closedAt === null, "The table is closed, or has that status already.");
    this.paused = paused;
  }

  table_paused() {
    this.#setPaused(true);
  }

  table_resumed() {
    this.#setPaused(false);
  }

  async shoe_shuffled(data, at) {
    this.report.check(!this.paused, "misplaced_event", "A shoe is shuffled at a paused table.");
    await this.shoes.shoe_shuffled(data, at, this.round);
  }

  async shoe_retired(data, at) {
    const { live } = this.shoes;
    const unpriced = live?.number === data.shoe ? this.#unpriced.splice(0) : [];
    await this.shoes.shoe_retired(data, at, this.round);
    const outcome = unpriced.length && (await this.shoes.nextOutcome(live, data.seed));
    if (outcome) this.cancellations.price(unpriced, outcome, live.rules);
  }

  // `Seating.watch` checks the rest of these three events.
  player_seated() {
    inOrder(this.shoes.closedAt === null, "The seating changes at a closed table.");
  }
  player_left() {
    this.player_seated();
  }
  shoe_passed() {}

  async round_opened(data, at) {
    const { report, live: shoe } = this.shoes;
    inOrder(shoe?.number === data.shoe, `Round ${data.round} opens on a shoe that is not live.`);
    inOrder(!this.unsettled.has(data.round), `Round ${data.round} opens twice.`);
    report.check(!this.round, "misplaced_event", "A round opens before the last has ended.");
    report.check(!this.paused && this.shoes.closedAt === null, "misplaced_event", "A round opens at a paused or closed table.");
    if (this.lastRound !== null) report.same(data.round, this.lastRound + 1, "misplaced_event", "The round's number");
    report.check(this.shoes.waiting, "wrong_commitment", "A round opens while the next shoe has no commitment.");
    report.same(data.commitment, shoe.commitment, "wrong_commitment", "The round's commitment");
    report.same(data.salt, shoe.salt, "wrong_salt", "The round's salt");
    report.same(data.rules_hash, shoe.rulesHash, "wrong_rules", "The round's rules hash");
    // A coup's proof has no `limits_changed`, and takes the round's word for it.
    if (this.view === "coup" && data.limits) Object.assign(shoe, { limits: data.limits, hasNewLimits: true });
    const shown = shoe.hasNewLimits && withoutMaxLoss(shoe.limits);
    report.same(textOfLimits(data.limits), textOfLimits(shown), "wrong_rules", "The round's own set of limits");
    report.same(data.position, shoe.deck.drawn + 1, "wrong_position", "The round's first position");
    report.check(shoe.deck.drawn >= shoe.burnLength, "wrong_burn", "Too few cards are burned.");
    report.check(!isOver(shoe), "dealt_past_end", `Shoe ${data.shoe} has had its last coup.`);
    report.check(!shoe.restarted, "shoe_cut_short", "A restart retired the waiting shoe but not the live one.");
    report.check(!shoe.closedEarly, "wrong_deadline", "The shoe plays on after a round closed before its deadline.");
    const seconds = this.shoes.opening.betting_seconds;
    const short = at + seconds * 1000 - data.closes_at;
    const timely = seconds ? short >= 0 && short < DEADLINE_SLACK_MS : data.closes_at === undefined;
    report.check(timely, "wrong_deadline", "The round's deadline does not follow from the table's betting time.");
    await shoe.beacons.open(data);
    this.round = {
      number: data.round,
      closesAt: data.closes_at ?? Infinity,
      beaconDue: shoe.rules.beacon && beaconDueAt(shoe.rules.beacon, shoe.beacons.awaited),
      closedAt: null,
      endedAt: null,
      isLast: isLastCoup(shoe),
      coup: newCoup(),
      bets: new Bets(shoe, this.shoes.opening, this.view !== "coup", report),
    };
    this.unsettled.set(data.round, this.round);
    this.firstRound ??= data.round;
    this.lastRound = data.round;
    shoe.rounds++;
  }

  #isOpen(number, at) {
    return this.round?.number === number && this.round.closedAt === null && at < this.round.closesAt;
  }

  #closed(number) {
    inOrder(this.round && this.round.number === number && this.round.closedAt !== null, "That round is not being dealt.");
    return this.round;
  }

  #end(outcome, at) {
    const { live: shoe } = this.shoes;
    // On a beacon table, the cards of a round that was called off stay unknown.
    if (outcome || !shoe.rules.beacon) this.#unpriced = this.#unpriced.concat(this.round.bets.cancelled);
    if (outcome) this.cancellations.price(this.#unpriced.splice(0), outcome, shoe.rules);
    if (isOver(shoe)) shoe.endedAt = at;
    Object.assign(this.round, { outcome, endedAt: at });
    this.round = null;
  }

  async bet_placed(data, at) {
    const open = this.#isOpen(data.round, at) && this.shoes.closedAt === null;
    this.report.check(open, "late_bet", `Bet ${data.bet} is placed while round ${data.round} is not open.`);
    await this.unsettled.get(data.round)?.bets.place(data);
    this.report.check(!this.#betIds.has(data.bet), "bet_repeated", `Bet ${data.bet} has the id of an earlier bet.`);
    if (this.#betIds.size < MAX_BET_IDS) this.#betIds.add(data.bet);
    else this.hasForgottenIds = true;
  }

  bet_cancelled(data, at) {
    this.report.check(this.#isOpen(data.round, at), "late_cancellation", `Bet ${data.bet} is cancelled too late.`);
    this.unsettled.get(data.round)?.bets.cancel(data);
    this.cancellations.summary.count++;
  }

  betting_closed(data, at) {
    inOrder(this.round?.number === data.round && this.round.closedAt === null, `Round ${data.round} is not open.`);
    this.round.closedAt = at;
    this.report.check(!(data.seat && this.shoes.opening.betting_seconds), "wrong_seating", "A player deals at a timed table.");
    if (this.shoes.opening.betting_seconds && at < this.round.closesAt) this.shoes.live.closedEarly = true;
  }

  async beacon_received(data, at) {
    this.#closed(data.round);
    await this.shoes.live.beacons.receive(data, at, this.shoes.live.deck.drawn + 1);
  }

  async card_drawn(data) {
    const { report, live: shoe } = this.shoes;
    inOrder(shoe?.number === data.shoe, `A card comes from shoe ${data.shoe}, which is not live.`);
    need(shoe.deck.left, "dealt_past_end", "The shoe has no card left.");
    const round = data.to === "burn" ? null : this.#closed(data.round);
    need(!round || !shoe.beacons.awaited, "beacon_missing", "A card is dealt without its round's beacon.");
    const mayBurn = !shoe.rounds && shoe.deck.drawn < shoe.burnLength && data.round === undefined;
    const card = await this.shoes.reveal(data);
    if (!round) return report.check(mayBurn, "wrong_burn", "A card is burned that the rules do not burn.");
    const hand = nextHand(round.coup, shoe.rules.drawing);
    need(hand, "wrong_draw", `Round ${data.round} draws a card after the coup is over.`);
    report.same(data.to, hand, "wrong_draw", "The hand that gets the card");
    round.coup[hand].push(card);
  }

  round_resolved(data, at) {
    const { coup, isLast } = this.#closed(data.round);
    const owed = nextHand(coup, this.shoes.live.rules.drawing);
    this.report.check(!owed, "wrong_draw", `Round ${data.round} ends while ${owed} is owed a card.`);
    const outcome = coup.banker.length < 2 ? null : outcomeOf(coup);
    if (!owed) this.report.same(data.winner, outcome.winner, "wrong_winner", `The winner of round ${data.round}`);
    this.shoes.live.coups++;
    this.shoes.live.finished ||= isLast;
    this.report.checked.coups++;
    this.#end(outcome, at);
  }

  round_voided(data, at) {
    this.report.list("voids", { round: data.round, reason: data.reason });
    this.report.check(this.#isOpen(data.round, at), "late_void", `Round ${data.round} is voided after betting closed.`);
    if (this.round?.number === data.round) this.#end(null, at);
  }

  round_abandoned(data, at) {
    const { closedAt, coup } = this.#closed(data.round);
    const due = !coup.player.length && at - closedAt >= this.shoes.live.rules.abandon_after_seconds * 1000;
    this.report.list("voids", { round: data.round, reason: data.reason });
    this.report.find("round_abandoned", `Round ${data.round} closed and was never dealt.`);
    this.report.check(due, "misplaced_event", "The round is abandoned too soon, or after a card.");
    this.shoes.live.abandoned = true;
    this.#end(null, at);
  }

  bet_settled(data) {
    if (data.late && this.late.pay(data)) return;
    const round = this.unsettled.get(data.round);
    need(round, "payout_without_bet", `Round ${data.round} has no bet that waits to be paid.`);
    inOrder(round.endedAt !== null, `A bet is paid before round ${data.round} has ended.`);
    this.#passOverBefore(data.round);
    round.bets.settle(data, round.outcome);
  }

  round_settled(data, at) {
    const round = this.unsettled.get(data.round);
    inOrder(round?.endedAt != null, `Round ${data.round} is not waiting to be settled.`);
    this.#passOverBefore(data.round);
    if (!this.late.keep(round, at)) round.bets.reportUnpaid(round.outcome);
    this.unsettled.delete(data.round);
  }

  #passOverBefore(later) {
    for (const [number, round] of this.unsettled) {
      if (number === later) break;
      this.report.find("payout_missing", `Round ${number} is left unsettled while round ${later} is paid.`);
      round.bets.reportUnpaid(round.outcome);
      this.unsettled.delete(number);
    }
  }

  // When the house had to take a round's next step. An untimed round may stay open as long as its table.
  #owedSince({ endedAt, closedAt, closesAt, beaconDue }) {
    if (endedAt !== null) return endedAt;
    return closedAt === null ? Math.min(closesAt, this.shoes.closedAt ?? Infinity) : (beaconDue ?? closedAt);
  }

  // `goesOn` says that the house has signed more of the stream, which may hold what is not yet overdue here.
  finish({ goesOn = false }) {
    const { report } = this;
    this.late.finish();
    for (const round of this.unsettled.values()) {
      const atStake = round.bets.outstanding(round.outcome);
      const fault = round.endedAt !== null && atStake ? "payout_missing" : "round_overdue";
      const message = `The result or payouts of round ${round.number}, still under way.`;
      const dueBy = this.#owedSince(round) + DAY_MS;
      if (goesOn && this.at <= dueBy) report.skip("outside_slices", `The end of round ${round.number}, beyond this slice.`, { routine: true, atStake });
      else report.owe(dueBy, fault, "round_unfinished", message, { atStake });
    }
    if (this.hasForgottenIds) {
      report.skip("stopped_early", "Whether the ids of bets after this table's first two million repeat: use sabot verify.");
    }
    this.shoes?.finish(goesOn, this.at);
  }
}
