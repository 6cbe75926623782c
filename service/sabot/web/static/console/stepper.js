// Steps through a round's events. The words and totals are the server's; no rule of the game is here.

import { h, show } from "../common/dom.js";
import { card, named } from "../common/words.js";
import { eventHref, hereWith } from "./addresses.js";
import { count, time } from "./format.js";
import { code, link } from "./parts.js";

const hand = (side, { cards, total }) =>
  h("div", { class: `hand ${side}`, role: "group", "aria-label": `${named(side)}'s hand` },
    h("h3", {}, named(side), total != null && h("span", { class: "total" }, h("span", { class: "unseen" }, " total "), String(total))),
    h("div", { class: "cards" }, cards.length ? cards.map(card) : h("span", { class: "muted" }, "No cards")));

// `more(step)` returns extra content to show at a step.
export function stepper(table, steps, firstSeq, more) {
  const last = steps.length - 1;
  let at = Math.max(0, steps.findIndex((step) => step.seq === firstSeq));
  const hands = h("div", { class: "hands" });
  const telling = h("div", { class: "telling", "aria-live": "polite", "aria-atomic": "true" });
  const [place, line] = [h("p", { class: "muted" }), code("")];
  const source = h("div", { class: "source" }, place, h("details", {}, h("summary", {}, "Its line in the log"), line));
  const moves = [
    ["First", () => 0],
    ["Previous", () => at - 1],
    ["Next", () => at + 1],
    ["Last", () => last],
  ].map(([label, to]) =>
    [h("button", { type: "button", class: label === "Next" && "primary", onclick: () => go(to()) }, label), to]);
  const entries = steps.map((step, index) =>
    h("button", { type: "button", onclick: () => go(index) }, h("span", { class: "muted" }, String(index + 1)), named(step.type)));
  const leadsOn = (index) => index !== at && index >= 0 && index <= last;

  function draw() {
    const step = steps[at];
    show(hands, hand("player", step.player), hand("banker", step.banker));
    show(telling,
      h("p", { class: "muted" }, `Step ${at + 1} of ${steps.length}`),
      h("p", { class: "says" }, step.says ?? code(step.line)),
      step.reasons.map((reason) => h("p", { class: "reason" }, h("b", {}, "Rule "), reason)),
      more(step));
    show(place, link(eventHref(table, step.seq), `Event ${count(step.seq)}`), " · ", time(step.at, true));
    show(line, step.line);
    // Not `disabled`, which would drop the focus at the last step.
    for (const [button, to] of moves) button.ariaDisabled = String(!leadsOn(to()));
    entries.forEach((entry, index) => (entry.ariaCurrent = index === at ? "step" : null));
  }

  function go(index) {
    if (!leadsOn(index)) return;
    at = index;
    history.replaceState(null, "", hereWith({ step: steps[at].seq }));
    draw();
  }

  function onkeydown(event) {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (to === undefined || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(to);
  }

  draw();
  return h("section", { class: "stepper", "aria-label": "Replay", onkeydown },
    h("div", { class: "stage" },
      h("div", { class: "felt" }, h("span", { class: "stamp" }, "Replay · not live play"), hands),
      h("div", { class: "moves" }, moves.map(([button]) => button)), telling, source),
    h("ol", { class: "steps", "aria-label": "Events" }, entries.map((entry) => h("li", {}, entry))));
}
