// The player's own bets.

import { byId, h, show } from "../common/dom.js";
import { amount, moment, named } from "../common/words.js";

const [DAY_MS, MOST_SHOWN] = [86400000, 200];

export class History {
  bets = new Map();
  isRead = false;
  #start = 0;
  #from = 0;

  constructor(api, session, exponents, checks) {
    Object.assign(this, { api, session, exponents, checks });
  }

  startAt(now) {
    this.#from = Math.floor(now - byId("days").value * DAY_MS);
    this.#start = this.#from;
  }

  // Returns the bets from the oldest one that may have changed since the last reading.
  async read() {
    const [path, from] = [`/players/${encodeURIComponent(this.session.player_id)}/bets`, this.#from];
    const found = [];
    for (let after; after !== null; ) {
      const page = await this.api.get(path, { from, after, limit: 1000 });
      found.push(...page.bets);
      after = page.next;
    }
    const next = found.find((bet) => bet.status === "placed") ?? found.at(-1);
    if (next && from === this.#from) this.#from = next.placed_at;
    return found;
  }

  // A bet that has ended never changes, so a reply that was overtaken by a frame does no harm.
  keep(bet) {
    if ((this.bets.get(bet.bet)?.status ?? "placed") === "placed") this.bets.set(bet.bet, bet);
  }

  on(table, round) {
    const standing = (bet) => bet.table === table && bet.round === round && bet.status !== "cancelled";
    return [...this.bets.values()].filter((bet) => standing(bet) && bet.currency === this.session.currency);
  }

  show(onError) {
    const bets = [...this.bets.values()].filter((bet) => bet.placed_at >= this.#start);
    const rows = bets.sort((a, b) => b.placed_at - a.placed_at).slice(0, MOST_SHOWN).map((bet) => this.#row(bet, onError));
    const [list, focused] = [h("ol", { tabindex: 0, "aria-label": "Your bets" }, rows), document.activeElement.id];
    const old = byId("history").querySelector("ol");
    // Redraw only after a change, and keep the reader's place.
    if (rows.length && old?.isEqualNode(list)) return;
    const scrolled = old?.scrollTop;
    show(byId("history"), rows.length ? list : h("p", { class: "muted" }, this.isRead ? "No bets in this time." : "Loading…"));
    if (bets.length > MOST_SHOWN) byId("history").append(h("p", { class: "muted" }, `The latest ${MOST_SHOWN}.`));
    list.scrollTop = scrolled;
    if (focused.startsWith("bet-")) byId(focused)?.focus({ preventScroll: true });
  }

  #row(bet, onError) {
    const money = (minor) => amount(minor, this.exponents[bet.currency] ?? 0);
    const wagers = Object.entries(bet.wagers).map(([spot, stake]) => `${named(spot)} ${money(stake)}`);
    const ending = { placed: "In play", cancelled: "Taken back", voided: "Refunded" }[bet.status];
    const state = this.checks.state(bet.table, bet.round, bet.bet);
    const closing = this.checks.closings.of(bet.table, bet.round);
    const save = (suffix) => (content) => {
      const href = URL.createObjectURL(new Blob([content]));
      h("a", { href, download: `${bet.table}-round-${bet.round}.${suffix}` }).click();
      URL.revokeObjectURL(href);
    };
    const link = (name, onclick) => h("button", { class: "link", id: `bet-${bet.bet}-${name}`, onclick }, name);
    return h(
      "li",
      {},
      h("span", {}, wagers.join(", ")),
      h("strong", {}, ending ?? (bet.payout ? `Paid ${money(bet.payout)} ${bet.currency}` : "Lost")),
      h("span", { class: "muted" }, `${bet.table}, round ${bet.round}`, h("br"), moment(bet.placed_at)),
      h(
        "span",
        {},
        this.checks.mark(bet.table, bet.round, bet.bet),
        !ending && [
          [undefined, "unchecked"].includes(state) && link("Verify", () => this.checks.check(bet.table, bet, bet)),
          link("Proof", () => this.checks.proofs.fetch(bet.table, bet.round, bet.bet).then(save("json"), onError)),
          closing && link("Checkpoint", () => save("checkpoint")(JSON.stringify(closing))),
        ],
      ),
    );
  }
}
