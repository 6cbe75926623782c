// Parts of a page that arrive later, or keep themselves up to date.

import { pause } from "../common/api.js";
import { h, show } from "../common/dom.js";
import { caughtUp } from "./client.js";
import { failure, loading } from "./parts.js";

// A part that the server may have to count first. The rest of the page waits for its first answer only.
export function whenCounted({ signal }, draw) {
  const element = h("div", {});
  return new Promise((resolve) => {
    const put = (content) => resolve(show(element, content));
    const load = () => caughtUp(draw, signal, (words) => put(loading(words))).then(put, (error) => put(failure(error, load)));
    load();
  });
}

// Changes only what differs, so that the focus, a selection and a click that has begun all survive.
export function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  if (!old.cloneNode().isEqualNode(fresh.cloneNode())) return old.replaceWith(fresh);
  olds.slice(freshes.length).forEach((each) => each.remove());
  freshes.forEach((each, index) => (olds[index] ? update(olds[index], each) : old.append(each)));
}

// Calls `step` until it returns true or the page is left. After a passing fault it calls `onTrouble`, and goes on.
export async function poll({ signal, fail }, everyMs, step, onTrouble) {
  for (let isOver = false; !isOver; ) {
    await pause(everyMs);
    if (signal.aborted) return;
    try {
      isOver = !document.hidden && (await step());
    } catch (error) {
      if (!error.isPassing) return fail(error);
      onTrouble(error);
    }
  }
}
