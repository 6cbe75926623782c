// The buttons that check a settled bet, and save what a player needs to check it elsewhere.

import { h } from "../../common/dom.js";
import { t } from "../../common/language.js";

function save(bet, suffix, content) {
  const href = URL.createObjectURL(new Blob([content]));
  h("a", { href, download: `${bet.table}-round-${bet.round}.${suffix}` }).click();
  URL.revokeObjectURL(href);
}

export function proofButtons(checks, bet, onProblem) {
  if (bet.status !== "settled") return null;
  const closing = checks.closings.of(bet.table, bet.round);
  const isUnchecked = [undefined, "unchecked"].includes(checks.state(bet.table, bet.round, bet.bet));
  const saveProof = () => checks.proofs.fetch(bet.table, bet.round, bet.bet).then((text) => save(bet, "json", text), onProblem);
  const saveClosing = () => save(bet, "checkpoint", JSON.stringify(closing));
  return h(
    "div",
    { class: "buttons", "data-bet": bet.bet },
    h("span", { role: "status" }, checks.mark(bet.table, bet.round, bet.bet)),
    isUnchecked && h("button", { id: "verify-bet", onclick: () => checks.check(bet.table, bet, bet) }, t("recall.verify")),
    h("button", { id: "save-proof", onclick: saveProof }, t("recall.save_proof")),
    closing && h("button", { id: "save-checkpoint", onclick: saveClosing }, t("recall.save_checkpoint")),
  );
}
