// The spots, with the player's chips on them and what each wager paid.

import { byId, h, show } from "../common/dom.js";
import { odds, spotName } from "../common/game-words.js";
import { figure, t } from "../common/language.js";
import { MAIN, least, sideSpots } from "./layout.js";
import { enable, repaint } from "./paint.js";
import { chipFace, colourOf } from "./rack.js";
import { stakesOf, sum } from "./slip.js";
import { returnOf } from "./stage.js";

const ratio = (pays) => pays.split(":").reduce((a, b) => a / b);

// A star marks odds with exceptions, which the help lists.
function oddsOf(lines) {
  const all = Object.values(lines).sort((a, b) => ratio(b) - ratio(a));
  return lines.win ? `${odds(lines.win)}${all.length > 1 ? "*" : ""}` : `≤ ${odds(all[0])}`;
}

export class Spots {
  constructor(game) {
    this.game = game;
  }

  layOut() {
    const { table, betting, rack } = this.game;
    const spot = (name) =>
      h(
        "button",
        { class: `spot ${name}`, "data-spot": name, onclick: () => betting.lay({ [name]: rack.chosenChip }) },
        h("b", {}, spotName(name)),
        h("small"),
        h("span", { class: "stakes" }),
      );
    const side = sideSpots(table.rules);
    show(byId("main-spots"), MAIN.filter((name) => name in table.rules.pays).map(spot));
    show(byId("side-spots"), side.map(spot));
    byId("game").dataset.spots = side.length > 10 ? "many" : side.length > 4 ? "some" : "few";
    // Rows of equal length, for narrow screens and for wide ones. The ties have short names, so more fit in a row.
    for (const button of byId("side-spots").children) {
      const isTie = (name) => name.startsWith("tie_") && side.length > 6;
      const count = side.filter((name) => isTie(name) === isTie(button.dataset.spot)).length;
      const [narrow, wide] = (isTie(button.dataset.spot) ? [5, 10] : [4, 6]).map((most) => Math.ceil(count / Math.ceil(count / most)));
      button.style.setProperty("--narrow", narrow);
      button.style.setProperty("--wide", wide);
    }
  }

  draw() {
    const { table, betting, dealer, history, tableId, takesChips } = this.game;
    const stakes = betting.stakes;
    const coup = dealer.showsWagers && !dealer.dealing ? dealer.coup : null;
    const [bets, ended] = [coup ? history.on(tableId, coup.round) : [], dealer.dealing ?? this.#unshown()];
    // A bet stays on its spot while its cards are dealt, unless the player has begun on the next round.
    if (ended && !Object.values(stakes).some((each) => Object.keys(each).length)) {
      stakes.placed = stakesOf(history.on(tableId, ended.round));
    }
    const [whole, staked] = [returnOf(bets), stakesOf(bets)];
    const paid = whole ? sum(bets.flatMap((bet) => Object.entries(bet.payouts))) : {};
    for (const button of byId("felt").querySelectorAll(".spot")) {
      const { spot } = button.dataset;
      const isClosed = betting.isClosed(spot);
      enable(button, takesChips && !isClosed);
      button.classList.toggle("closed", isClosed);
      button.classList.toggle("winner", coup?.winner === spot && dealer.isResultFresh);
      const chips = Object.entries(stakes).map(([state, each]) => spot in each && this.#stake(spot, state, each[spot]));
      const usual = isClosed ? t("spot.closed") : oddsOf(table.rules.pays[spot]);
      // Beside the chips of a later round, an old payout would seem to be theirs.
      const showsPayout = whole && spot in staked && (dealer.isResultFresh || !chips.some(Boolean));
      repaint(button.querySelector("small"), showsPayout ? this.#payout(staked[spot], paid[spot] ?? 0, whole) : usual);
      repaint(button.querySelector(".stakes"), chips);
    }
  }

  // The table's round, if it is over but its cards have not been dealt here yet.
  #unshown() {
    const { table, dealer, isInPlay } = this.game;
    return !isInPlay && table.round?.round !== dealer.coup?.round ? table.round : null;
  }

  #payout(stake, paid, whole) {
    const kind = paid > stake ? "won" : paid ? "returned" : "lost";
    const amount = figure(paid || stake, this.game.session.currency);
    // A wager that won inside a bet that lost is stated, but not celebrated.
    const isCelebrated = kind === "won" && whole.kind === "won";
    return h("span", { class: `payout${isCelebrated ? " won" : ""}` }, h("span", {}, t(`wager.${kind}`)), " ", h("span", { class: kind }, amount));
  }

  #stake(spot, state, stake) {
    const { session, limits, rack, money } = this.game;
    const isShort = state === "laid" && stake < least(limits, spot);
    const kinds = `stake ${state} ${colourOf(stake, rack.values)}${isShort ? " short" : ""}`;
    return h("span", { class: kinds, role: "img", "aria-label": t(`stake.${state}`, { amount: money(stake) }) }, chipFace(stake, session.currency));
  }
}
