// Messages that outlast a change of page: what was just done, and downloads.

import { byId, h, show } from "../common/dom.js";

export const clearTray = (kind) => byId("tray").querySelectorAll(kind ? `.${kind}` : "div").forEach((each) => each.remove());

// `say(words, label, onclick)` replaces the message and its button.
export function trayMessage(kind) {
  const [text, button] = [h("span", {}), h("button", { type: "button" })];
  const element = byId("tray").appendChild(h("div", { class: kind }, text, button));
  const remove = () => element.remove();
  function say(words, label = "Dismiss", onclick = remove) {
    show(text, words);
    // Replacing the label under the pointer would lose a click.
    if (button.textContent !== label) show(button, label);
    button.onclick = onclick;
  }
  return { say, remove };
}
