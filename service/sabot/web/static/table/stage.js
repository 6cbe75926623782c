// Around the cards: the phase, the shoe, the result and what it paid.

import { byId, h } from "../common/dom.js";
import { resultOf } from "../common/game-words.js";
import { money, t } from "../common/language.js";
import { repaint, say } from "./paint.js";
import { stakesOf, total } from "./slip.js";

function phaseOf({ table, bar, takesChips, dealer, solo, isInPlay }) {
  if (takesChips && !(solo && dealer.dealing)) return t(solo ? "phase.solo" : "phase.open");
  if (dealer.dealing || solo?.isBusy) return t("phase.dealing");
  if (table.waiting_for) return t("phase.beacon");
  if (bar) return t("phase.barred");
  return t(isInPlay ? "phase.closed" : "phase.waiting");
}

// A shoe is new until a second round opens, so that a player who deals at once also sees how it began.
const isNew = ({ live_shoe: live, round }) => live.coups === 0 || (live.coups === 1 && Boolean(round?.winner));

function shoeOf(table) {
  const { live_shoe: live, rules, round } = table;
  if (rules.shuffle_every_coup) return t("shoe.every_coup");
  if (!live) return t("shoe.to_shuffle");
  const { shoe, cards_left: left } = live;
  if (left <= rules.cut_card) return t("shoe.cut_card");
  if (live.ended_early) return t("shoe.ended_early");
  if (!isNew(table)) return t("shoe.in_play", { shoe, count: left });
  // The shuffle is a write of its own, so the table's round may still be the last shoe's, or there may be none.
  return rules.burn && round?.shoe === shoe ? t("shoe.burned", { shoe, count: round.position - 1 }) : t("shoe.shuffled", { shoe });
}

// Returns null until every bet is paid. Only a return above the stake is a win.
export function returnOf(bets) {
  if (!bets.length || bets.some((bet) => bet.payout === null)) return null;
  const [stake, paid] = [total(stakesOf(bets)), total(bets.map((bet) => bet.payout))];
  const kind = paid > stake ? "won" : paid === stake ? "returned" : paid ? "part" : "lost";
  return { kind, stake, paid };
}

export class Stage {
  #sounded = null;
  #shoe = null;

  constructor(game) {
    this.game = game;
  }

  draw() {
    const { game } = this;
    say("phase", phaseOf(game));
    byId("felt").classList.toggle("open", game.takesChips);
    if (game.shownTable) this.#drawShoe(game.shownTable);
    this.#drawOutcome(game.dealer.dealing ? null : game.dealer.coup);
  }

  #drawShoe(table) {
    const { live_shoe: live, rules } = table;
    const cards = 52 * rules.decks;
    say("shoe-words", shoeOf(table));
    byId("shoe").style.setProperty("--left", (live?.cards_left ?? cards) / cards);
    byId("shoe").style.setProperty("--cut", rules.cut_card / cards);
    byId("shoe").classList.toggle("news", !live || live.ended_early || isNew(table) || live.cards_left <= rules.cut_card);
    if (live && live.shoe !== this.#shoe && !live.coups) this.game.sound.play("shuffle");
    this.#shoe = live?.shoe;
  }

  #drawOutcome(coup) {
    const { history, checks, tableId, session, dealer, sound } = this.game;
    const currencies = [...new Set([session.currency, ...(coup ? history.currenciesOn(tableId, coup.round) : [])])];
    const bets = currencies.map((currency) => (coup ? history.on(tableId, coup.round, currency) : []));
    const returns = bets.map(returnOf);
    const lines = returns.map((each, at) => {
      if (!each) return null;
      const amounts = { paid: money(each.paid, currencies[at]), stake: money(each.stake, currencies[at]) };
      return [h("span", { class: "unseen" }, " · "), h("span", { class: `return ${each.kind}` }, t(`return.${each.kind}`, amounts))];
    });
    const result = coup && t("result.of_round", { round: coup.round, result: resultOf(coup) });
    repaint(byId("result"), coup && h("span", {}, result), lines);
    repaint(byId("mark"), coup && checks.worstMark(tableId, coup.round, bets.flat()));
    if (coup && coup !== this.#sounded && dealer.isResultFresh && (returns[0] || !bets[0].length)) {
      this.#sounded = coup;
      sound.play(returns[0]?.kind === "won" ? "win" : "result");
    }
  }

  // Called often.
  tick() {
    const { table, takesChips, now } = this.game;
    const msLeft = takesChips && table.round?.closes_at ? table.round.closes_at - now : 0;
    byId("countdown").hidden = !(msLeft > 0);
    if (!(msLeft > 0)) return;
    say("countdown", String(Math.ceil(msLeft / 1000)));
    byId("countdown").style.setProperty("--left", msLeft / 1000 / table.betting_seconds);
  }
}
