// The frame that every panel shares: a title, a button that closes it, and a body that scrolls.

import { byId, h, show } from "../common/dom.js";
import { t } from "../common/language.js";

// Fills the <dialog> with this id, lets the button `open-ID` open it, and returns its body.
export function panel(id, title, onOpen = () => {}) {
  const [dialog, body] = [byId(id), h("div", { class: "panel-body", tabindex: 0, role: "group", "aria-labelledby": `${id}-title` })];
  const close = h("button", { class: "close", "aria-label": t("panel.close"), onclick: () => dialog.close() }, "×");
  show(dialog, h("div", { class: "panel-head" }, h("h2", { id: `${id}-title` }, title), close), body);
  dialog.setAttribute("aria-labelledby", `${id}-title`);
  byId(`open-${id}`)?.addEventListener("click", () => {
    dialog.showModal();
    onOpen();
  });
  return body;
}
