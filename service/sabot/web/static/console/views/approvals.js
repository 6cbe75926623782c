// The requests that wait for a second admin.

import { h } from "../../common/dom.js";
import { OWED_NOTE, pendingNotes, readCompensation, readPending, stakeNote } from "../actions/adjustments.js";
import { actionButton } from "../actions/dialog.js";
import { readExclusion } from "../actions/protection.js";
import { href, path } from "../addresses.js";
import { betLink, playerLink } from "../bets.js";
import { time } from "../format.js";
import { namesOf } from "../keys.js";
import { actions, grid, heading, hint, link, pagedHere, quoted } from "../parts.js";

const capText = (cap, currency, money) => (cap == null ? "No cap" : money(cap, currency));

// For each type of request: what it asks in words, where to read more, and its effect as things stand now.
const REQUESTS = {
  adjustment_requested: {
    asks: ({ amount, currency, player_id: player }, money) => `Credit ${player} with ${money(amount, currency)}`,
    links: (request) => [playerLink(request), " ", betLink(request)],
    async effect(context, { approval, bet, amount }) {
      const { me, money } = context;
      const [standing, pending] = await Promise.all([readCompensation(context, bet), readPending(context)]);
      const notes = [...pendingNotes(pending, bet, money, approval), stakeNote(standing, BigInt(amount), money), me.has_wallet && OWED_NOTE];
      return { changes: standing.changes(BigInt(amount)), notes };
    },
  },
  correction_requested: {
    asks: ({ player_id: player, until }) => `${until ? "Shorten" : "Lift"} the exclusion of ${player}`,
    links: playerLink,
    async effect(context, { player_id: player, until, at }) {
      const { change, changedAt, notes } = await readExclusion(context, player);
      if (changedAt > at) throw new Error("The exclusion has changed since this request was made, so refuse the request.");
      return { changes: [change(until)], notes };
    },
  },
  cap_requested: {
    asks: ({ currency, adjustment_cap: cap }, money) => (cap == null ? `Remove the cap on adjustments in ${currency}` : `Set the cap on adjustments to ${money(cap, currency)}`),
    links: () => link(href("/settings"), "Thresholds"),
    async effect({ api, money }, { currency, adjustment_cap: cap }) {
      const now = (await api.get("/thresholds")).thresholds.find((each) => each.currency === currency)?.adjustment_cap;
      return { changes: [["Cap on adjustments", capText(now, currency, money), capText(cap, currency, money)]], notes: [] };
    },
  },
};

function decisions(context, request, asker) {
  const { asks, effect } = REQUESTS[request.type];
  const [about, base] = [asks(request, context.money), path`/approvals/${request.approval}`];
  // A rotated key has a new id, but keeps its name.
  const isOwn = request.by === context.me.key_id || asker === context.me.name;
  const [verb, ended] = isOwn ? ["Withdraw", "Withdrawn"] : ["Refuse", "Refused"];
  const asked = () => h("p", {}, `${asker} asks: `, quoted(request.reason));
  return actions(
    !isOwn && actionButton(context, "admin", "Grant", async () => {
      const { changes, notes } = await effect(context, request);
      return { title: about, plan: () => ({ changes, notes: [...notes, asked()], path: `${base}/grant`, confirm: "Grant the request", done: "The request is granted, and carried out." }) };
    }, { about, kind: "primary" }),
    actionButton(context, "admin", verb, () => ({
      title: `${verb} the request`,
      plan: () => ({ changes: [[about, "Waiting", ended]], notes: [asked()], path: `${base}/refuse`, done: `The request is ${ended.toLowerCase()}.` }),
    }), { about }));
}

export async function approvalsView(context) {
  const { approvals } = await context.api.get("/approvals");
  const nameOf = await namesOf(context, approvals.map(({ by }) => by));
  return [
    heading([], "Approvals"),
    hint("One admin asks, and another grants. Earlier decisions are in the ", link(href("/journal"), "journal"), "."),
    pagedHere("requests", approvals, context.query.requests, (rows) => grid("Requests", [
      ["Asked", (request) => time(request.at)],
      ["Request", (request) => [h("b", {}, REQUESTS[request.type].asks(request, context.money)), h("div", {}, REQUESTS[request.type].links(request))], "long"],
      ["Who and why", (request) => [nameOf(request.by), ": ", quoted(request.reason)], "long"],
      context.may("admin") && ["Actions", (request) => decisions(context, request, nameOf(request.by)), "buttons"],
    ], rows, "No request is waiting.")),
  ];
}
