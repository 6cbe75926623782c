// Writes to the page only what has changed. A screen reader announces every write to a live region, and a write
// restarts animations and drops a selection.

import { byId, show } from "../common/dom.js";

export function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function repaint(element, ...children) {
  const fresh = show(element.cloneNode(), children);
  const isChanged = !fresh.isEqualNode(element);
  if (isChanged) show(element, [...fresh.childNodes]);
  return isChanged;
}

// Uses aria-disabled, because `disabled` would drop the keyboard focus.
export const enable = (element, isUsable) => element.setAttribute("aria-disabled", !isUsable);
