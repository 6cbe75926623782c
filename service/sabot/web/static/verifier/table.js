// Replays a table's events in the order that docs/log.md allows. Each event type has a method of its name.

import { Beacons } from "./beacons.js";
import { Bets } from "./bets.js";
import { fromHex, sameBytes, sha256, toHex, utf8 } from "./bytes.js";
import { burnLength, newCoup, nextHand, outcomeOf } from "./drawing.js";
import { canonical } from "./json.js";
import { need } from "./report.js";
import { Seating } from "./seating.js";
import { Shoe, chainTo, linkBefore, saltOf } from "./shoe.js";

const DAY_MS = 86_400_000;
const DEADLINE_SLACK_MS = 500;

const inOrder = (condition, message) => need(condition, "misplaced_event", message);
const termsOf = ({ rules, limits }) => canonical({ rules, limits });
const isLastCoup = ({ rules, deck }) => rules.shuffle_every_coup || deck.left <= rules.cut_card;

export class Table {
  opening = null;
  terms = null;
  waiting = null;
  live = null;
  round = null;
  unsettled = new Map();
  commitments = new Set();
  paused = false;
  closedAt = null;
  firstShoe = null;
  firstRound = null;
  shuffles = 0;
  passedOver = 0;

  // `view` is "whole", "slice" or "coup". The last two start in the middle, where numbers and terms are unknown.
  constructor(stream, view, report) {
    Object.assign(this, { stream, view, report });
    this.lastShoe = this.lastRound = view === "whole" ? 0 : null;
  }

  async apply(event) {
    inOrder(this.opening || event.type === "table_opened", "The table has not been opened.");
    if (this.#isBeforeSlice(event)) {
      this.passedOver++;
      return;
    }
    this.seating?.watch(event);
    await this[event.type](event.data, event.at);
  }

  // A slice holds play from the shoe before its first, without what it takes to replay that.
  #isBeforeSlice({ type, data }) {
    if (this.view !== "slice" || this.firstShoe === null) return false;
    if (type === "bet_settled" || type === "round_settled") return data.round < (this.firstRound ?? Infinity);
    if (this.shuffles) return false;
    if (data.shoe === undefined) return data.round !== undefined;
    return data.shoe < this.firstShoe && ["round_opened", "card_drawn", "shoe_retired"].includes(type);
  }

  table_opened(data) {
    inOrder(!this.opening, "The table is opened twice.");
    this.report.same(`table/${data.table}`, this.stream, "misplaced_event", "The table that is opened");
    this.opening = data;
    if (this.view === "whole") {
      this.terms = termsOf(data);
      this.seating = new Seating(data.seats, this.report);
    }
    if (data.sandbox_seed !== undefined) {
      this.report.skip("sandbox", "Fairness: this is a sandbox table, whose cards anyone could know in advance.");
    }
  }

  rules_changed(data) {
    inOrder(this.closedAt === null, "The rules change at a closed table.");
    this.terms = termsOf(data);
    if (this.waiting) this.waiting.outdated = true;
  }

  table_paused() {
    this.paused = true;
  }

  table_resumed() {
    this.paused = false;
  }

  table_closed(data, at) {
    inOrder(this.closedAt === null, "The table is closed twice.");
    this.closedAt = at;
  }

  // Seating watches these three.
  player_seated() {}
  player_left() {}
  shoe_passed() {}

  shoe_committed(data) {
    const { report } = this;
    inOrder(!this.waiting && this.closedAt === null, "A shoe is committed while another waits, or after closing.");
    if (this.lastShoe !== null) report.same(data.shoe, this.lastShoe + 1, "misplaced_event", "The shoe's number");
    const fresh = !this.commitments.has(data.commitment) || this.opening.sandbox_seed !== undefined;
    report.check(fresh, "shoe_reused", `Shoe ${data.shoe} has the commitment of an earlier shoe.`);
    const link = fromHex(data.commitment);
    this.commitments.add(data.commitment);
    this.firstShoe ??= data.shoe;
    this.lastShoe = data.shoe;
    this.waiting = { number: data.shoe, decks: data.decks, commitment: data.commitment, link, seedHashes: [] };
  }

  client_seed_added(data) {
    need(this.waiting?.number === data.shoe, "late_client_seed", `Shoe ${data.shoe} is not waiting for seeds.`);
    this.waiting.seedHashes.push(data.seed_hash);
  }

  async shoe_shuffled(data) {
    const { report, waiting: shoe } = this;
    need(this.live?.number !== data.shoe, "shoe_reused", `Shoe ${data.shoe} is shuffled twice.`);
    inOrder(shoe?.number === data.shoe, `Shoe ${data.shoe} is shuffled but is not the one waiting.`);
    if (this.live) report.find("shoe_not_revealed", `Shoe ${this.live.number} is replaced without being retired.`);
    report.check(!this.round && this.closedAt === null, "misplaced_event", "A shuffle comes in a round or after closing.");
    report.check(!shoe.outdated, "wrong_rules", "The shoe that waited when the rules changed is used.");
    report.check(!shoe.restarted, "shoe_cut_short", "A restart retired the live shoe but not the waiting one.");
    report.same(data.salt, toHex(await saltOf(shoe.link, shoe.seedHashes)), "wrong_salt", "The salt");
    this.terms ??= termsOf(data);
    const agreed = termsOf(data) === this.terms && data.decks === shoe.decks && data.decks === data.rules.decks;
    report.check(agreed, "wrong_rules", `Shoe ${data.shoe} does not have the table's rules and limits.`);
    if (this.listedTerms !== termsOf(data)) report.list("rules", data);
    this.listedTerms = termsOf(data);
    this.live = Object.assign(shoe, {
      rules: data.rules,
      limits: data.limits,
      salt: data.salt,
      rulesHash: toHex(await sha256(utf8(canonical(data.rules)))),
      deck: new Shoe(shoe.decks, fromHex(data.salt)),
      beacons: new Beacons(data.rules.beacon, report),
      burnLength: data.rules.burn ? 1 : 0,
      rounds: 0,
      coups: 0,
    });
    this.waiting = null;
    this.shuffles++;
    report.checked.shoes++;
  }

  // For a coup's proof: deals the live shoe's burn and earlier coups again, from the link of a later card.
  async dealUpTo({ link, position }, beacons) {
    const shoe = this.live;
    need(shoe && position <= shoe.deck.left, "wrong_position", `No live shoe has a card ${position}.`);
    shoe.beacons.received = beacons;
    const links = await chainTo(fromHex(link), position);
    need(sameBytes(links[0], shoe.link), "wrong_link", "The first card's link does not lead to the commitment.");
    let coup = newCoup();
    for (const earlier of links.slice(1, -1)) {
      if (shoe.deck.drawn < shoe.burnLength) {
        await this.#draw(shoe, earlier);
        continue;
      }
      if (!coup.player.length) shoe.finished ||= isLastCoup(shoe);
      coup[nextHand(coup, shoe.rules.drawing)].push(await this.#draw(shoe, earlier));
      if (nextHand(coup, shoe.rules.drawing)) continue;
      coup = newCoup();
      shoe.coups++;
    }
    this.report.check(!coup.player.length, "wrong_position", "The round starts in the middle of an earlier coup.");
  }

  async round_opened(data, at) {
    const { report, live: shoe } = this;
    inOrder(shoe?.number === data.shoe, `Round ${data.round} opens on a shoe that is not live.`);
    inOrder(!this.unsettled.has(data.round), `Round ${data.round} opens twice.`);
    report.check(!this.round, "misplaced_event", "A round opens before the last has ended.");
    report.check(!this.paused && this.closedAt === null, "misplaced_event", "A round opens at a paused or closed table.");
    if (this.lastRound !== null) report.same(data.round, this.lastRound + 1, "misplaced_event", "The round's number");
    report.check(this.waiting, "wrong_commitment", "A round opens while the next shoe has no commitment.");
    report.same(data.commitment, shoe.commitment, "wrong_commitment", "The round's commitment");
    report.same(data.salt, shoe.salt, "wrong_salt", "The round's salt");
    report.same(data.rules_hash, shoe.rulesHash, "wrong_rules", "The round's rules hash");
    report.same(data.position, shoe.deck.drawn + 1, "wrong_position", "The round's first position");
    report.check(shoe.deck.drawn >= shoe.burnLength, "wrong_burn", "Too few cards are burned.");
    report.check(!shoe.finished && !shoe.abandoned, "dealt_past_end", `Shoe ${data.shoe} has had its last coup.`);
    report.check(!shoe.restarted, "shoe_cut_short", "A restart retired the waiting shoe but not the live one.");
    report.check(!shoe.closedEarly, "wrong_deadline", "The shoe plays on after a round closed before its deadline.");
    const seconds = this.opening.betting_seconds;
    const short = at + seconds * 1000 - data.closes_at;
    const timely = seconds ? short >= 0 && short < DEADLINE_SLACK_MS : data.closes_at === undefined;
    report.check(timely, "wrong_deadline", "The round's deadline does not follow from the table's betting time.");
    await shoe.beacons.open(data);
    this.round = {
      number: data.round,
      closesAt: data.closes_at ?? Infinity,
      closedAt: null,
      endedAt: null,
      isLast: isLastCoup(shoe),
      coup: newCoup(),
      bets: new Bets(shoe, this.opening.currency, this.view !== "coup", report),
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
    Object.assign(this.round, { outcome, endedAt: at });
    this.round = null;
  }

  bet_placed(data, at) {
    const open = this.#isOpen(data.round, at) && this.closedAt === null;
    this.report.check(open, "late_bet", `Bet ${data.bet} is placed while round ${data.round} is not open.`);
    this.unsettled.get(data.round)?.bets.place(data);
  }

  bet_cancelled(data, at) {
    this.report.check(this.#isOpen(data.round, at), "late_cancellation", `Bet ${data.bet} is cancelled too late.`);
    this.unsettled.get(data.round)?.bets.cancel(data);
  }

  betting_closed(data, at) {
    inOrder(this.round?.number === data.round && this.round.closedAt === null, `Round ${data.round} is not open.`);
    this.round.closedAt = at;
    if (this.opening.betting_seconds && at < this.round.closesAt) this.live.closedEarly = true;
  }

  async beacon_received(data, at) {
    this.#closed(data.round);
    await this.live.beacons.receive(data, at, this.live.deck.drawn + 1);
  }

  async #draw(shoe, link) {
    const card = await shoe.deck.draw(link, shoe.beacons.at(shoe.deck.drawn + 1));
    if (shoe.deck.drawn === 1 && shoe.rules.burn) shoe.burnLength = burnLength(card);
    shoe.link = link;
    return card;
  }

  async card_drawn(data) {
    const { report, live: shoe } = this;
    inOrder(shoe?.number === data.shoe, `A card comes from shoe ${data.shoe}, which is not live.`);
    need(shoe.deck.left, "dealt_past_end", "The shoe has no card left.");
    const round = data.to === "burn" ? null : this.#closed(data.round);
    need(!round || !shoe.beacons.awaited, "beacon_missing", "A card is dealt without its round's beacon.");
    const mayBurn = !shoe.rounds && shoe.deck.drawn < shoe.burnLength && data.round === undefined;
    const [link, expected] = [fromHex(data.link), shoe.link];
    report.same(data.position, shoe.deck.drawn + 1, "wrong_position", "The card's position");
    const [before, card] = await Promise.all([linkBefore(link), this.#draw(shoe, link)]);
    report.check(sameBytes(before, expected), "wrong_link", "The card's link does not lead to the commitment.");
    report.same(data.card, card, "wrong_card", `Card ${data.position} of shoe ${data.shoe}`);
    report.checked.cards++;
    if (!round) {
      report.check(mayBurn, "wrong_burn", "A card is burned that the rules do not burn.");
      return;
    }
    const hand = nextHand(round.coup, shoe.rules.drawing);
    need(hand, "wrong_draw", `Round ${data.round} draws a card after the coup is over.`);
    report.same(data.to, hand, "wrong_draw", "The hand that gets the card");
    round.coup[hand].push(card);
  }

  round_resolved(data, at) {
    const { coup, isLast } = this.#closed(data.round);
    const owed = nextHand(coup, this.live.rules.drawing);
    this.report.check(!owed, "wrong_draw", `Round ${data.round} ends while ${owed} is owed a card.`);
    const outcome = coup.banker.length < 2 ? null : outcomeOf(coup);
    if (!owed) this.report.same(data.winner, outcome.winner, "wrong_winner", `The winner of round ${data.round}`);
    this.live.coups++;
    this.live.finished ||= isLast;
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
    const due = !coup.player.length && at - closedAt >= this.live.rules.abandon_after_seconds * 1000;
    this.report.list("voids", { round: data.round, reason: data.reason });
    this.report.find("round_abandoned", `Round ${data.round} closed and was never dealt.`);
    this.report.check(due, "misplaced_event", "The round is abandoned too soon, or after a card.");
    this.live.abandoned = true;
    this.#end(null, at);
  }

  bet_settled(data) {
    const round = this.unsettled.get(data.round);
    need(round, "payout_without_bet", `Round ${data.round} has no bet that waits to be paid.`);
    inOrder(round.endedAt !== null, `A bet is paid before round ${data.round} has ended.`);
    this.#passOverBefore(data.round);
    round.bets.settle(data, round.outcome);
  }

  round_settled(data) {
    inOrder(this.unsettled.get(data.round)?.endedAt != null, `Round ${data.round} is not waiting to be settled.`);
    this.#passOverBefore(data.round);
    this.#reportUnpaid(this.unsettled.get(data.round));
    this.unsettled.delete(data.round);
  }

  #passOverBefore(later) {
    for (const [number, round] of this.unsettled) {
      if (number === later) break;
      this.report.find("payout_missing", `Round ${number} is left unsettled while round ${later} is paid.`);
      this.#reportUnpaid(round);
      this.unsettled.delete(number);
    }
  }

  #reportUnpaid({ number, bets }) {
    for (const id of bets.unpaid.keys()) this.report.find("payout_missing", `Bet ${id} of round ${number} is not paid.`);
  }

  async shoe_retired({ shoe: number, reason, seed }) {
    const { report } = this;
    const place = ["live", "waiting"].find((each) => this[each]?.number === number);
    inOrder(place, `Shoe ${number} is neither live nor waiting.`);
    inOrder(place === "waiting" || !this.round, "A shoe is retired with a round in play.");
    const shoe = this[place];
    this[place] = null;
    const borneOut = {
      finished: shoe.finished,
      restart: true,
      round_abandoned: shoe.abandoned,
      secret_lost: seed === null,
      rules_changed: shoe.outdated,
      table_closed: this.closedAt !== null,
    };
    report.check(borneOut[reason], "shoe_cut_short", `The log does not bear out retiring shoe ${number} as ${reason}.`);
    if (reason === "restart" && (this.live ?? this.waiting)) (this.live ?? this.waiting).restarted = true;
    need(seed !== null, "shoe_not_revealed", `Shoe ${number} ends without its seed.`);
    // The links so far already lead to the commitment, so the seed need only lead to the last of them.
    const [link] = await chainTo(fromHex(seed), shoe.deck?.left ?? 52 * shoe.decks);
    report.check(sameBytes(link, shoe.link), "wrong_seed", `The seed of shoe ${number} does not lead to its commitment.`);
  }

  // What is still open at the end of an export, whose last event was at `at`.
  finish(at) {
    const { report } = this;
    const open = [...this.unsettled.values()];
    for (const round of open) if (round.endedAt !== null && at - round.endedAt > DAY_MS) this.#reportUnpaid(round);
    if (open.length) {
      const more = open.length > 1 ? ` and ${open.length - 1} more` : "";
      report.skip("round_unfinished", `The result or payouts of round ${open[0].number}${more}, still under way.`);
    }
    for (const shoe of [this.live, this.waiting].filter(Boolean)) {
      const overdue = this.closedAt !== null && at - this.closedAt > DAY_MS;
      report.check(!overdue, "shoe_not_revealed", `The table closed over a day ago without revealing shoe ${shoe.number}.`);
    }
    if (this.live) {
      report.skip("live_shoe", `The seed of shoe ${this.live.number}, still in play. Its cards so far are checked by their links.`);
    }
  }
}
