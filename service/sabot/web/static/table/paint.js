// Writes to the page only what has changed. A screen reader announces every write to a live region, and a write
// restarts animations, drops a selection, and loses a tap that has begun on what it replaces.

import { byId, show } from "../common/dom.js";

export function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// An element stays if its tag, its attributes and its place do. It keeps its listeners, so a button's attributes must say what it does.
function patch(element, fresh) {
  const [olds, news] = [[...element.childNodes], [...fresh.childNodes]];
  for (const old of olds.splice(news.length)) old.remove();
  news.forEach((node, at) => {
    if (!olds[at]) element.append(node);
    else if (olds[at].cloneNode().isEqualNode(node.cloneNode())) patch(olds[at], node);
    else olds[at].replaceWith(node);
  });
}

// Returns true if anything changed.
export function repaint(element, ...children) {
  const fresh = show(element.cloneNode(), children);
  const isChanged = !fresh.isEqualNode(element);
  if (isChanged) patch(element, fresh);
  return isChanged;
}

// Uses aria-disabled, because `disabled` would drop the keyboard focus.
export const enable = (element, isUsable) => element.setAttribute("aria-disabled", !isUsable);
