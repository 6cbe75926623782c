// Checks each coup in this browser, against what the page was told before and after it.

import { h } from "../common/dom.js";
import { verifyCoup } from "../verifier/coup.js";
import { openNote } from "../verifier/notes.js";

const WORDS = {
  checking: "Checking…",
  verified: "✓ Verified",
  failed: "✗ Does not verify",
  unchecked: "Not checked",
};

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const sorted = (wagers) => Object.entries(wagers).sort();
const terms = ({ round, commitment, salt, position }) => [round, commitment, salt, position];

export class Checks {
  #marks = new Map();
  #promised = new Map();
  #receipts = new Map();
  #queue = Promise.resolve();

  constructor(api, keys, onChange) {
    Object.assign(this, { api, keys, onChange });
  }

  // While betting is open, so that the house cannot name another shoe afterwards.
  noteOpening(table, round) {
    const name = `${table} ${round.round}`;
    if (!this.#promised.has(name)) this.#promised.set(name, terms(round));
  }

  noteReceipt({ bet, receipt }) {
    this.#receipts.set(bet, receipt);
  }

  state(table, round, bet = "") {
    return this.#marks.get(`${table} ${round} ${bet}`)?.state;
  }

  mark(table, round, bet = "") {
    const { state, why } = this.#marks.get(`${table} ${round} ${bet}`) ?? {};
    return state && h("span", { class: `mark ${state}` }, WORDS[state], why && `: ${why}`);
  }

  async proof(table, round, bet) {
    return (await this.api.send(`/tables/${table}/rounds/${round}/proof`, { query: { bet } })).text();
  }

  // One at a time, to stay within a player's rate. `round` is as the page showed it, or just its number.
  check(table, round, bet) {
    const name = `${table} ${round.round} ${bet?.bet ?? ""}`;
    if (![undefined, "unchecked"].includes(this.#marks.get(name)?.state)) return;
    const set = (state, why) => {
      this.#marks.set(name, { state, why });
      this.onChange();
    };
    set("checking");
    this.#queue = this.#queue.then(async () => {
      if (!crypto.subtle) return set("unchecked", "this needs https");
      try {
        const fault = await this.#fault(table, round, bet);
        set(fault ? "failed" : "verified", fault);
      } catch (error) {
        set("unchecked", error.message);
      }
    });
  }

  async #fault(table, round, bet) {
    const { findings, origin, events } = await verifyCoup(await this.proof(table, round.round, bet?.bet), this.keys);
    if (findings.length) return findings[0].message;
    const all = (type) => events.filter((event) => event.type === type).map((event) => event.data);
    const [[opened], [placed], [settled]] = ["round_opened", "bet_placed", "bet_settled"].map(all);
    if (!origin.endsWith(`/table/${table}`) || opened.round !== round.round) return "it is another round's proof";
    if (!same(terms(opened), this.#promised.get(`${table} ${round.round}`) ?? terms(opened))) {
      return "the shoe is not the one named before betting";
    }
    const cards = (side) => all("card_drawn").filter(({ to }) => to === side).map(({ card }) => card);
    const shown = ["player", "banker"].filter((side) => round[side]);
    if (!shown.every((side) => same(cards(side), round[side].cards))) return "other cards were shown";
    if (round.winner && !all("round_resolved")[0].winner.startsWith(round.winner)) return "another winner was shown";
    if (!bet) return null;
    if (placed?.bet !== bet.bet || !same(sorted(placed.wagers), sorted(bet.wagers))) return "the log has another bet";
    if (String(settled?.payout) !== String(bet.payout)) return "the log has another payout";
    if (!this.#receipts.has(bet.bet)) return null;
    const signed = await openNote(this.#receipts.get(bet.bet), this.keys).catch(() => "");
    const lines = signed.split("\n").slice(2, 4).map((line) => JSON.parse(line).data);
    return same(lines, [opened, placed]) ? null : "the log differs from your receipt";
  }
}
