// Reads the launch link, and stores values that must survive a reload. An embedded page may have no storage.

import { newKey } from "../common/api.js";

// `area` is "sessionStorage", which lasts as long as the tab, or "localStorage".
export function remembered(name, area = "sessionStorage") {
  try {
    return JSON.parse(window[area].getItem(name));
  } catch {
    return null;
  }
}

export function remember(name, value, area = "sessionStorage") {
  try {
    if (value === null) window[area].removeItem(name);
    else window[area].setItem(name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

// Takes the token out of the address, so that copying the address does not share it. All frames of a tab share one
// storage, so the address keeps a random name for this link: each frame, and each step of Back, finds its own.
export function readLink() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (!given.token) return remembered(`link ${given.visit}`) ?? given;
  const visit = newKey().slice(0, 16);
  if (remember(`link ${visit}`, given)) {
    const kept = { table: given.table ?? "", ...(given.lang && { lang: given.lang }), visit };
    history.replaceState(null, "", `#${new URLSearchParams(kept)}`);
  }
  return given;
}
