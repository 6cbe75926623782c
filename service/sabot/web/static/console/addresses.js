// Paths of the API, and the page's own addresses in the fragment.

// path`/players/${id}`: each value stays one segment.
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

// Every address names its operator, because another operator may have a table and a round of the same name.
let operator = null;
export const addressFor = (name) => (operator = name);

export function href(to, query = {}) {
  const given = String(new URLSearchParams(Object.entries({ ...query, operator }).filter(([, value]) => value != null && value !== "")));
  return `#${to}${given && `?${given}`}`;
}

export function here() {
  const [, to, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { path: to || "/", query: Object.fromEntries(new URLSearchParams(query)) };
}

export const hereWith = (changes) => href(here().path, { ...here().query, ...changes });

export const roundHref = (table, round, query) => href(path`/tables/${table}/rounds/${round}`, query);
export const playerHref = (id, query) => href(path`/players/${id}`, query);
export const betHref = (bet) => href(path`/bets/${bet}`);
export const tableHref = (table) => href(path`/tables/${table}/settings`);
export const shoeHref = (table, shoe) => href(path`/tables/${table}/shoes/${shoe}`);
export const eventHref = (table, seq) => href(path`/tables/${table}/events`, { seq });

export const wholeOr = (text, otherwise) => (/^[1-9]\d{0,14}$/.test(text ?? "") ? Number(text) : otherwise);
