// The pieces that views are made of.

import { h } from "../common/dom.js";
import { hereWith, href } from "./addresses.js";
import { errorText } from "./format.js";

export const PAGE = 25;

export const link = (to, ...children) => h("a", { href: to }, children);
export const code = (text) => h("code", {}, text);
export const empty = (...words) => h("p", { class: "state" }, words);
export const hint = (...words) => h("p", { class: "muted" }, words);
export const notice = (...words) => h("p", { class: "notice" }, words);
export const warning = (...words) => h("p", { class: "notice bad" }, words);
export const quoted = (text) => h("bdi", { class: "quoted" }, text);
export const linkButton = (to, text) => h("a", { class: "button", href: to }, text);
export const loading = (words = "Loading…") => h("p", { class: "state loading", role: "status" }, words);
export const actions = (...children) => h("div", { class: "actions" }, children);
export const section = (title, ...children) => h("section", {}, h("h2", {}, title), children);

export const failure = (error, retry) =>
  h("div", { class: "state failure", role: "alert" },
    h("strong", {}, error.status === 404 ? "Not found" : "That did not work"),
    h("p", {}, errorText(error)),
    error.status === 404 ? link(href("/search"), "Search again") : h("button", { type: "button", onclick: retry }, "Try again"));

export const heading = (trail, title, ...marks) => [
  trail.length > 0 && h("nav", { class: "trail", "aria-label": "Breadcrumb" }, trail.map(([text, to]) => link(to, text))),
  h("div", { class: "title" }, h("h1", { tabindex: -1 }, title), marks),
];

export const facts = (pairs) =>
  h("dl", { class: "facts" }, pairs.filter(Boolean).map(([name, value, size]) =>
    h("div", { class: size }, h("dt", {}, name), h("dd", {}, value))));

export const tiles = (pairs) => h("div", { class: "tiles" }, facts(pairs));

export const ownTelling = (what) =>
  notice(`${what} To check the house without trusting it, give an export or a proof to the `,
    link("verifier", "offline verifier"), ".");

// A column is [title, cell of a row, class]. The roles keep it a table when a narrow screen stacks its cells.
export function grid(label, columns, rows, whenEmpty, layout = "stacking") {
  if (!rows.length) return empty(whenEmpty);
  columns = columns.filter(Boolean);
  return h("table", { class: `grid ${layout}`, role: "table", "aria-label": label },
    h("thead", {}, h("tr", { role: "row" }, columns.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title)))),
    h("tbody", {}, rows.map((row) =>
      h("tr", { role: "row" }, columns.map(([title, cell, kind]) =>
        h("td", { role: "cell", class: kind, "data-title": title }, cell(row)))))));
}

// A grid that is narrow enough to keep its columns on a phone.
export const slimGrid = (label, columns, rows, whenEmpty) => grid(label, columns, rows, whenEmpty, "slim");

// Takes rows of [what, before, after].
export const changeGrid = (label, changes, whenEmpty) =>
  slimGrid(label, [["What", (row) => row[0]], ["Before", (row) => row[1], "before"], ["After", (row) => row[2], "after"]], changes, whenEmpty);

// The address is worked out again on a click, because a replay changes it without drawing the page again.
const turn = ([text, changes]) =>
  h("a", { class: "button", href: hereWith(changes), onclick: ({ currentTarget }) => (currentTarget.href = hereWith(changes)) }, text);

// One page of a list, with links to other pages. It gets the focus after a change of page.
export const paged = (name, content, turns, note) =>
  h("div", { class: "paged", tabindex: -1, "data-paged": name }, content,
    (turns.some(Boolean) || note != null) &&
      h("nav", { class: "pager", "aria-label": `Pages of ${name}` }, h("span", { class: "muted" }, note),
        turns.filter(Boolean).map(turn)));

// Page links for a list that runs newest first. Its `next` is the parameter `name` of the next older page.
export const cursorTurns = (query, next, name = "after") => [
  query[name] != null && ["Newest", { [name]: null }],
  next != null && ["Older", { [name]: next }],
];

// One page of things numbered `first` to `last`, counted back from `before`.
export function windowOf(first, last, before) {
  const high = Math.max(first, Math.min(before - 1, last));
  const low = Math.max(first, high - PAGE + 1);
  const turns = [
    high < last && ["Newest", { before: null, seq: null }],
    high < last && ["Newer", { before: high + PAGE + 1 }],
    low > first && ["Older", { before: low }],
    low > first && ["Oldest", { before: first + PAGE }],
  ];
  return { low, high, turns, query: { after: low - 1, limit: high - low + 1 } };
}

// Splits a list into pages in the browser, for routes that return the whole list.
export function pagedHere(name, rows, given, draw, size = PAGE) {
  const pages = Math.ceil(rows.length / size);
  const page = Math.max(1, Math.min(Math.trunc(given) || 1, pages));
  const turns = [page > 1 && ["Previous", { [name]: page - 1 }], page < pages && ["Next", { [name]: page + 1 }]];
  return paged(name, draw(rows.slice((page - 1) * size, page * size)), turns, pages > 1 ? `Page ${page} of ${pages}` : null);
}
