// Asks before a change to the player's protection, because none can be undone at once, and then sends it.

import { h, show } from "../../common/dom.js";
import { refusalOf } from "../../common/game-words.js";
import { t } from "../../common/language.js";

// `onEnd` gets the player's new protection, or null if they changed their mind.
export function confirmation({ api, session }, { path, body, asks: [question, ...terms], yes }, onEnd) {
  const fault = h("p", { role: "alert" });
  const send = async ({ detail: clicks }) => {
    // The second half of a double click on the button that asked may land here.
    if (clicks > 1) return;
    buttons.forEach((button) => (button.disabled = true));
    show(fault);
    try {
      const url = `/players/${encodeURIComponent(session.player_id)}/${path}`;
      onEnd(await api.post(url, body, undefined, () => show(fault, t("safer.no_answer"))));
    } catch (problem) {
      show(fault, t("safer.not_changed"), " ", problem.code === "invalid_request" ? t("safer.out_of_range") : refusalOf(problem));
      buttons.forEach((button) => (button.disabled = false));
      buttons[0].focus();
    }
  };
  const buttons = [
    h("button", { id: "safer-no", onclick: () => onEnd(null) }, t("safer.no")),
    h("button", { id: "safer-yes", class: "primary", onclick: send }, yes),
  ];
  return h(
    "section",
    { id: "safer-question" },
    h("h3", { tabindex: -1 }, question),
    terms.filter(Boolean).map((text) => h("p", {}, text)),
    fault,
    h("div", { class: "buttons even" }, buttons),
  );
}
