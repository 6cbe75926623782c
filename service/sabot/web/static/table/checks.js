// Verifies each coup in this browser, against what the server told the page before and after the coup.

import { h } from "../common/dom.js";
import { t } from "../common/language.js";
import { sha256, toHex, utf8 } from "../verifier/bytes.js";
import { verifyCoup } from "../verifier/coup.js";
import { totalOf } from "../verifier/drawing.js";
import { openNote } from "../verifier/notes.js";

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const sorted = (wagers) => Object.entries(wagers).sort();
const terms = ({ round, commitment, salt, position }) => [round, commitment, salt, position];

export class Checks {
  #marks = new Map();
  #promised = new Map();
  #commitments = new Map();
  seeds = [];
  #receipts = new Map();

  constructor(proofs, keys, closings, onChange) {
    Object.assign(this, { proofs, keys, closings, onChange });
  }

  // Keep the first values seen for a shoe or an open round, so that the server cannot change them later.
  noteTable({ id, round, live_shoe: live, next_shoe: next }) {
    const keep = (map, number, value) => map.has(`${id} ${number}`) || map.set(`${id} ${number}`, value);
    for (const shoe of [live, next].filter(Boolean)) keep(this.#commitments, shoe.shoe, shoe.commitment);
    if (round?.status === "open") keep(this.#promised, round.round, terms(round));
  }

  noteSeed(table, shoe, seed) {
    this.seeds.push({ table, shoe, seed });
  }

  noteReceipt({ bet, receipt }) {
    this.#receipts.set(bet, receipt);
  }

  state(table, round, bet = "") {
    return this.#marks.get(`${table} ${round} ${bet}`)?.state;
  }

  mark(table, round, bet = "") {
    const { state, why } = this.#marks.get(`${table} ${round} ${bet}`) ?? {};
    return state && h("span", { class: `mark ${state}` }, t(`mark.${state}`), why && `: ${why}`);
  }

  // Returns the worst verification result among a coup and the given bets on it.
  worstMark(table, round, bets) {
    const names = ["", ...bets.map((bet) => bet.bet)];
    const rank = (bet) => ["failed", "unchecked", "checking", "doubtful", "verified", undefined].indexOf(this.state(table, round, bet));
    return this.mark(table, round, names.sort((a, b) => rank(a) - rank(b))[0]);
  }

  // `round` is the round as shown, or only its number. `isComing` means that the view should push the proof.
  async check(table, round, bet, isComing) {
    const name = `${table} ${round.round} ${bet?.bet ?? ""}`;
    if (![undefined, "unchecked"].includes(this.#marks.get(name)?.state)) return;
    const set = (state, why) => {
      this.#marks.set(name, { state, why });
      this.onChange();
    };
    if (!crypto.subtle) return set("unchecked", t("unchecked.https"));
    set("checking");
    try {
      const text = await this.proofs.get(table, round.round, bet?.bet, isComing);
      const verified = await verifyCoup(text, this.keys);
      const wrong = await this.#fault(table, round, bet, text, verified);
      const judged = wrong ? {} : await this.closings.judge(table, round.round, JSON.parse(text), verified.events);
      const { fault = wrong, remark, isDoubtful } = judged;
      set(fault ? "failed" : isDoubtful ? "doubtful" : "verified", fault ?? remark);
    } catch {
      set("unchecked", t("unchecked.no_proof"));
    }
  }

  async #fault(table, round, bet, proof, { findings, origin, events }) {
    if (findings.length) return t("fault.proof", findings[0]);
    const all = (type) => events.filter((event) => event.type === type).map((event) => event.data);
    const [[opened], [placed], [settled]] = ["round_opened", "bet_placed", "bet_settled"].map(all);
    if (!origin.endsWith(`/table/${table}`) || opened.round !== round.round) return t("fault.round");
    const named = [this.#promised.get(`${table} ${round.round}`), this.#commitments.get(`${table} ${opened.shoe}`)];
    if (![terms(opened), opened.commitment].every((logged, at) => same(logged, named[at] ?? logged))) {
      return t("fault.shoe");
    }
    for (const { seed } of this.seeds.filter((each) => each.table === table && each.shoe === opened.shoe)) {
      if (!JSON.parse(proof).seed_hashes.includes(toHex(await sha256(utf8(seed))))) return t("fault.seed");
    }
    const cards = (side) => all("card_drawn").filter(({ to }) => to === side).map(({ card }) => card);
    const shown = ["player", "banker"].filter((side) => round[side]);
    if (!shown.every((side) => same(cards(side), round[side].cards))) return t("fault.cards");
    if (!shown.every((side) => round[side].total === totalOf(cards(side)))) return t("fault.total");
    if (round.winner && !all("round_resolved")[0].winner.startsWith(round.winner)) return t("fault.winner");
    if (!bet) return null;
    if (placed?.bet !== bet.bet || !same(sorted(placed.wagers), sorted(bet.wagers))) return t("fault.bet");
    if (String(settled?.payout) !== String(bet.payout)) return t("fault.payout");
    if (!this.#receipts.has(bet.bet)) return null;
    const signed = await openNote(this.#receipts.get(bet.bet), this.keys).catch(() => "");
    const lines = signed.split("\n").slice(2, 4).map((line) => JSON.parse(line).data);
    return same(lines, [opened, placed]) ? null : t("fault.receipt");
  }
}
