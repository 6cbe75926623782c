// A stream's events as raw lines, newest first. It needs to know no type of event.

import { Problem } from "../../common/api.js";
import { h } from "../../common/dom.js";
import { named } from "../../common/words.js";
import { here, hereWith, href, path, roundHref, wholeOr } from "../addresses.js";
import { badge, count, time } from "../format.js";
import { form, numberField } from "../forms.js";
import { code, empty, heading, link, paged, windowOf } from "../parts.js";
import { tableHeading } from "./tables.js";

const NEWER_SHOWN = 5;

function entry(event, isWanted, table) {
  const { round, bet } = event.data;
  return h("li", { "aria-current": isWanted && "true", "data-wanted": isWanted, tabindex: isWanted && -1 },
    h("div", {},
      link(hereWith({ seq: event.seq, before: null }), `Event ${count(event.seq)}`),
      h("b", {}, named(event.type)),
      isWanted && badge("▶ the linked event"),
      h("span", { class: "muted" }, time(event.at, true)),
      table && round && link(roundHref(table, round, { bet, step: event.seq }), `Replay round ${count(round)}`)),
    code(JSON.stringify(event)));
}

async function eventList({ api, query }, stream, table) {
  // A checkpoint's second line is the size of its stream.
  const size = Number((await (await api.send(`${stream}/checkpoint`)).text()).split("\n")[1]);
  const wanted = wholeOr(query.seq);
  if (wanted > size) throw new Problem(404, "event_not_found", `The stream has only ${count(size)} events.`);
  if (!size) return empty("This stream has no event yet.");
  const page = windowOf(1, size, wholeOr(query.before, wanted ? wanted + NEWER_SHOWN + 1 : Infinity));
  const { events } = await api.get(`${stream}/events`, page.query);
  const list = h("ol", { class: "events" }, events.reverse().map((event) => entry(event, event.seq === wanted, table)));
  const number = numberField(`Event, 1 to ${count(size)}`, "seq", 1, size, { required: true });
  return [
    form("Go to event", number, ({ seq }) => location.assign(href(here().path, { seq: Number(seq) }))),
    paged("events", list, page.turns, `Events ${count(page.high)} to ${count(page.low)}`),
  ];
}

export async function tableEventsView(context, id) {
  const stream = path`/tables/${id}`;
  const [table, list] = await Promise.all([context.api.get(stream), eventList(context, stream, id)]);
  return [tableHeading(table, "Events"), list];
}

export const streamView = async (context, name) => [
  heading([["Exports", href("/exports")]], `${named(name)} events`),
  await eventList(context, `/${name}`),
];
