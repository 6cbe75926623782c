// Paths of the API, and the page's own addresses in the fragment.

// path`/players/${id}`: each value stays one segment.
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

export function href(to, query = {}) {
  const given = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== "")));
  return `#${to}${given && `?${given}`}`;
}

export function here() {
  const [, to, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { path: to || "/", query: Object.fromEntries(new URLSearchParams(query)) };
}

export const hereWith = (changes) => href(here().path, { ...here().query, ...changes });

export const roundHref = (table, round, query) => href(path`/tables/${table}/rounds/${round}`, query);
export const shoeHref = (table, shoe) => href(path`/tables/${table}/shoes/${shoe}`);
export const eventHref = (table, seq) => href(path`/tables/${table}/events`, { seq });

export const wholeOr = (text, otherwise) => (/^[1-9]\d{0,14}$/.test(text ?? "") ? Number(text) : otherwise);
