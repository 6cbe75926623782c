// The phase, the countdown, and the cards as they are dealt.

import { pause } from "../common/api.js";
import { byId, h, show } from "../common/dom.js";
import { card, named } from "../common/words.js";

const CARD_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 450;

function hand(side, cards, { total, won, fresh } = {}) {
  const faces = cards.map(card);
  if (fresh) faces.at(-1).classList.add("fresh");
  const slots = [0, 1].slice(cards.length).map(() => h("span", { class: "slot" }));
  return h(
    "div",
    { class: `hand ${side}${won ? " won" : ""}` },
    h("h2", {}, named(side), total != null && h("span", { class: "total" }, total)),
    h("div", { class: "cards" }, faces, slots),
  );
}

export function showCoup(round) {
  const hands = ["player", "banker"].map((side) =>
    hand(side, round?.[side].cards ?? [], { total: round?.[side].total, won: round?.winner === side }),
  );
  show(byId("hands"), hands);
}

export async function deal(round) {
  const dealt = { player: [], banker: [] };
  for (const index of [0, 1, 2]) {
    for (const to of ["player", "banker"].filter((side) => round[side].cards[index])) {
      dealt[to].push(round[to].cards[index]);
      show(byId("hands"), Object.entries(dealt).map(([side, cards]) => hand(side, cards, { fresh: side === to })));
      // Skip the pause in a hidden tab. Browsers slow its timers, so it would fall behind the table.
      if (!document.hidden) await pause(CARD_MS);
    }
  }
}

export function resultOf({ round, winner, player, banker, void_reason: reason }) {
  if (!winner) return `Round ${round} was called off: ${reason}`;
  const [high, low] = [player.total, banker.total].sort().reverse();
  return `Round ${round}: ${winner === "tie" ? `Tie at ${high}` : `${named(winner)} wins ${high} to ${low}`}`;
}

export function phaseOf({ status, round, waiting_for: waitingFor }, isOpen, isDealing) {
  if (isOpen) return "Place your bets";
  if (isDealing) return "Dealing";
  if (round?.status === "open" || round?.status === "closed") return waitingFor ?? "No more bets";
  return { active: "Waiting for the next round", paused: "The table is paused", closed: "The table is closed" }[status];
}

export function showCountdown(msLeft, seconds) {
  const dial = byId("countdown");
  dial.hidden = !(msLeft > 0);
  dial.textContent = Math.ceil(msLeft / 1000);
  dial.style.setProperty("--left", msLeft / 1000 / seconds);
}
