// Replays a table's terms and shoes. Each event type has a method of its name.

import { Beacons } from "./beacons.js";
import { fromHex, sameBytes, sha256, toHex, utf8 } from "./bytes.js";
import { limitsForLiveShoe } from "./changes.js";
import { burnLength, newCoup, nextHand, outcomeOf } from "./drawing.js";
import { canonical } from "./json.js";
import { DAY_MS, inOrder, need } from "./report.js";
import { checkPlayable, checkSettings, isPlayable } from "./settings.js";
import { Shoe, chainTo, linkBefore, saltOf } from "./shoe.js";

const MAX_CLIENT_SEEDS = 1000;

const termsOf = ({ rules, limits }) => canonical({ rules, limits });
export const isOver = ({ finished, abandoned, ended }) => Boolean(finished || abandoned || ended);
export const isLastCoup = ({ rules, deck }) => rules.shuffle_every_coup || deck.left <= rules.cut_card;

// By report: the table that first made each commitment, of whichever operator.
const COMMITTERS = new WeakMap();

// Returns false if another table has made this commitment.
function claim(report, commitment) {
  if (!COMMITTERS.has(report)) COMMITTERS.set(report, new Map());
  const tables = COMMITTERS.get(report);
  const [deployment, operator, , ...stream] = (report.origin ?? "").split("/");
  const table = [deployment, operator, ...stream].join("/");
  if (!tables.has(commitment)) tables.set(commitment, table);
  return tables.get(commitment) === table;
}

export class Shoes {
  waiting = null;
  live = null;
  commitments = new Set();
  closedAt = null;
  firstShoe = null;

  // When the replay starts in the middle of a log, the first shoe's number and terms are accepted unchecked.
  constructor(opening, isWhole, report) {
    Object.assign(this, { opening, report, terms: isWhole ? termsOf(opening) : null, lastShoe: isWhole ? 0 : null });
    if (isWhole) checkSettings(opening, opening, report);
  }

  rules_changed(data) {
    inOrder(this.closedAt === null, "The rules change at a closed table.");
    checkSettings(data, this.opening, this.report);
    this.report.check(this.terms !== termsOf(data), "wrong_setting", "The change of rules changes nothing.");
    this.terms = termsOf(data);
    if (this.waiting) this.waiting.outdated = true;
  }

  limits_changed({ limits }) {
    const { live } = this;
    inOrder(this.closedAt === null, "The limits change at a closed table.");
    // A slice learns the rules at its first shuffle, which has these limits too.
    if (this.terms === null) return;
    const { rules } = JSON.parse(this.terms);
    this.report.check(isPlayable({ rules, limits }, this.opening), "wrong_setting", "No table with these rules can have these limits.");
    this.terms = termsOf({ rules, limits });
    if (!live) return;
    Object.assign(live, { limits: limitsForLiveShoe(limits, rules, live.limits), hasNewLimits: true });
    this.report.list("rules", { shoe: live.number, rules: live.rules, limits: live.limits, isMidway: true });
  }

  shoe_ended(data, at, roundInPlay) {
    const { live } = this;
    inOrder(this.closedAt === null, "A shoe is ended at a closed table.");
    inOrder(live?.number === data.shoe && !isOver(live), `Shoe ${data.shoe} is not live, or has ended already.`);
    live.ended = data;
    if (!roundInPlay) live.endedAt = at;
  }

  table_closed(data, at) {
    inOrder(this.closedAt === null, "The table is closed twice.");
    this.closedAt = at;
  }

  async shoe_committed(data) {
    const { report } = this;
    inOrder(!this.waiting && this.closedAt === null, "A shoe is committed while another waits, or after closing.");
    if (this.lastShoe !== null) report.same(data.shoe, this.lastShoe + 1, "misplaced_event", "The shoe's number");
    const fresh = Boolean(this.opening.sandbox_seed) || (!this.commitments.has(data.commitment) && claim(report, data.commitment));
    report.check(fresh, "shoe_reused", `Shoe ${data.shoe} has the commitment of an earlier shoe.`);
    if (this.opening.sandbox_seed) {
      const seed = await sha256(utf8(`sabot/sandbox/v1\n${data.shoe}\n${this.opening.sandbox_seed}`));
      const [derived] = await chainTo(seed, 52 * data.decks);
      report.same(data.commitment, toHex(derived), "wrong_commitment", "The commitment, by the sandbox seed,");
    }
    const link = fromHex(data.commitment);
    this.commitments.add(data.commitment);
    this.firstShoe ??= data.shoe;
    this.lastShoe = data.shoe;
    this.waiting = { number: data.shoe, decks: data.decks, commitment: data.commitment, link, seedHashes: [] };
  }

  client_seed_added(data) {
    need(this.waiting?.number === data.shoe, "late_client_seed", `Shoe ${data.shoe} is not waiting for seeds.`);
    this.report.check(this.closedAt === null, "misplaced_event", "A client seed is added at a closed table.");
    const isOneTooMany = this.waiting.seedHashes.push(data.seed_hash) === MAX_CLIENT_SEEDS + 1;
    this.report.check(!isOneTooMany, "late_client_seed", `Shoe ${data.shoe} takes more than ${MAX_CLIENT_SEEDS} seeds.`);
  }

  async shoe_shuffled(data, at, roundInPlay) {
    const { report, waiting: shoe } = this;
    need(this.live?.number !== data.shoe, "shoe_reused", `Shoe ${data.shoe} is shuffled twice.`);
    inOrder(shoe?.number === data.shoe, `Shoe ${data.shoe} is shuffled but is not the one waiting.`);
    if (this.live) report.find("shoe_not_revealed", `Shoe ${this.live.number} is replaced without being retired.`);
    report.check(!roundInPlay && this.closedAt === null, "misplaced_event", "A shuffle comes in a round or after closing.");
    report.check(!shoe.outdated, "wrong_rules", "The shoe that waited when the rules changed is used.");
    report.check(!shoe.restarted, "shoe_cut_short", "A restart retired the live shoe but not the waiting one.");
    report.same(data.salt, toHex(await saltOf(shoe.link, shoe.seedHashes)), "wrong_salt", "The salt");
    if (this.terms === null) checkPlayable(data, this.opening, report);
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

  async #draw(shoe, link) {
    const card = await shoe.deck.draw(link, shoe.beacons.at(shoe.deck.drawn + 1));
    if (shoe.deck.drawn === 1 && shoe.rules.burn) shoe.burnLength = burnLength(card);
    shoe.link = link;
    return card;
  }

  // Checks a card of the live shoe, and returns the one that its link gives.
  async reveal(data) {
    const { report, live: shoe } = this;
    const [link, expected] = [fromHex(data.link), shoe.link];
    report.same(data.position, shoe.deck.drawn + 1, "wrong_position", "The card's position");
    const [before, card] = await Promise.all([linkBefore(link), this.#draw(shoe, link)]);
    report.check(sameBytes(before, expected), "wrong_link", "The card's link does not lead to the commitment.");
    report.same(data.card, card, "wrong_card", `Card ${data.position} of shoe ${data.shoe}`);
    report.checked.cards++;
    return card;
  }

  // The outcome of the coup that starts at the next card of a retired shoe, from its seed.
  async nextOutcome(shoe, seed) {
    if (shoe.deck.left < 6) return null;
    const [links, coup] = [(await chainTo(fromHex(seed), shoe.deck.left)).slice(1), newCoup()];
    for (let hand; (hand = nextHand(coup, shoe.rules.drawing)); ) coup[hand].push(await shoe.deck.draw(links.shift()));
    return outcomeOf(coup);
  }

  async shoe_retired({ shoe: number, reason, seed }, at, roundInPlay) {
    const { report } = this;
    const place = ["live", "waiting"].find((each) => this[each]?.number === number);
    inOrder(place, `Shoe ${number} is neither live nor waiting.`);
    inOrder(place === "waiting" || !roundInPlay, "A shoe is retired with a round in play.");
    const shoe = this[place];
    this[place] = null;
    const borneOut = {
      finished: shoe.finished,
      restart: true,
      round_abandoned: shoe.abandoned,
      secret_lost: seed === null,
      rules_changed: shoe.outdated,
      table_closed: this.closedAt !== null,
      ended_early: shoe.ended && !shoe.finished && !shoe.abandoned,
    };
    if (borneOut.ended_early) report.list("earlyEnds", shoe.ended);
    report.check(borneOut[reason], "shoe_cut_short", `The log does not bear out retiring shoe ${number} as ${reason}.`);
    if (reason === "restart" && (this.live ?? this.waiting)) (this.live ?? this.waiting).restarted = true;
    need(seed !== null, "shoe_not_revealed", `Shoe ${number} ends without its seed.`);
    // The links so far already lead to the commitment, so the seed need only lead to the last of them.
    const [link] = await chainTo(fromHex(seed), shoe.deck?.left ?? 52 * shoe.decks);
    report.check(sameBytes(link, shoe.link), "wrong_seed", `The seed of shoe ${number} does not lead to its commitment.`);
  }

  finish(goesOn, at) {
    const { report, live, waiting, closedAt } = this;
    const owe = (message, since) =>
      since === null || (goesOn && at <= since + DAY_MS)
        ? report.skip("live_shoe", message, { routine: true })
        : report.owe(since + DAY_MS, "shoe_not_revealed", "live_shoe", message);
    if (live) owe(`The seed of shoe ${live.number}, still in play. Its cards so far are checked by their links.`, live.endedAt ?? closedAt);
    if (waiting && closedAt !== null) owe(`The seed of shoe ${waiting.number}, at a closed table.`, closedAt);
  }
}
