// The one way in which the console changes anything. It shows the effect, who acts and why, and then acts once.
//
// An action has a `title`, optional `fields`, and `plan(values)`. A plan is worked out again whenever a field changes:
//   changes    rows of [what, before, after]
//   notes      what else follows
//   path, body the request, without its `reason`
//   confirm    the button's label, if it is not the title
//   done       what to say afterwards
// `plan` throws if the fields are not usable. An action may also have:
//   isGrave         it cannot be undone
//   why             the label of the reason; null if the route takes none
//   refused(error)  returns words for a refusal. The plan is then worked out again
//   result(reply)   content to show before the dialog closes
//   goTo(reply)     an address to go to

import { backOff, newKey } from "../../common/api.js";
import { h, show } from "../../common/dom.js";
import { errorText } from "../format.js";
import { valuesOf, wrong } from "../forms.js";
import { holder } from "../keys.js";
import { actions, changeGrid, hint } from "../parts.js";
import { clearTray, trayMessage } from "../tray.js";

const ATTEMPTS = 3;
const UNKNOWN = "There was no answer, so this may or may not have been done. Confirm again to find out: it is done only once.";
const DONE_BEFORE = "Your earlier attempt was carried out, with the values that it had. Close this to see it.";

const effect = ({ changes, notes }) => [
  changeGrid("What will change", changes, "Nothing would change yet."),
  changes.length > 0 && (notes ?? []).filter(Boolean).map((each) => (each instanceof Node ? each : hint(each))),
];

// The first half of a double click can put another button under the pointer, such as the one that closes a new key.
const isRepeat = (click) => click.detail > 1;

async function sendPatiently(api, path, body, key) {
  for (let failures = 1; ; failures++) {
    try {
      return await api.json(path, { body, key });
    } catch (error) {
      if (!error.isPassing || failures === ATTEMPTS) throw error;
      await backOff(failures, error);
    }
  }
}

function open({ api, me, signal, refresh }, action) {
  const { title, why = "Reason" } = action;
  // One key for the whole dialog. A refusal does not use it up, and nothing can be done twice under it.
  const key = newKey();
  let [plan, planning, isSending, mayHaveActed, finish] = [null, 0, false, false, () => mayHaveActed && refresh()];

  const preview = h("div", { class: "effect" });
  const note = h("p", { class: "note", role: "alert" });
  const confirm = h("button", { class: action.isGrave ? "primary grave" : "primary", onclick: (event) => isRepeat(event) && event.preventDefault() }, title);
  const closer = (label) => h("button", { type: "button", onclick: (event) => isRepeat(event) || dialog.close() }, label);
  const inputs = h("fieldset", { class: "inputs" },
    h("div", { class: "fields", oninput: replan }, action.fields),
    h("div", { class: "review" }, h("h3", {}, "What will change"), preview,
      why && h("label", {}, h("span", {}, why), h("textarea", { name: "reason", required: true, maxlength: 1000, rows: 2 })),
      h("p", {}, "Acting as ", h("b", {}, holder(me)), ` for ${me.operator}.`, why && " The journal keeps your name and your reason."),
      note, actions(confirm, closer("Cancel"))));
  const form = h("form", { onsubmit }, inputs);
  const dialog = h("dialog", { "aria-labelledby": "action-title", class: action.isWide && "wide", oncancel, onclose },
    h("h2", { id: "action-title" }, title), form);

  async function replan() {
    const turn = ++planning;
    [plan, preview.ariaBusy, confirm.ariaDisabled] = [null, "true", "true"];
    show(note);
    try {
      const made = await action.plan(valuesOf(form), () => turn !== planning);
      if (turn !== planning) return;
      plan = made.changes.length ? made : null;
      show(preview, effect(made));
      show(confirm, made.confirm ?? title).ariaDisabled = String(!plan);
    } catch (error) {
      if (turn !== planning) return;
      show(preview, h("p", { class: "state", role: "status" }, errorText(error)));
    }
    preview.ariaBusy = null;
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (isSending || !plan) return;
    const [{ reason }, { path, body, done }] = [valuesOf(form), plan];
    if (why && !reason) return show(note, wrong(new Error("Say why.")));
    isSending = inputs.disabled = true;
    show(note, "Working…");
    const outcome = await sendPatiently(api, path, { ...body, reason }, key).then((reply) => ({ reply }), (error) => ({ error }));
    isSending = inputs.disabled = false;
    // The browser lets a second Escape close the dialog, but a refusal or a new key must still be shown.
    if (!dialog.open && !signal.aborted) document.body.appendChild(dialog).showModal();
    if (outcome.error) await explain(outcome.error);
    else conclude(outcome.reply, done);
  }

  async function explain(error) {
    mayHaveActed ||= error.isPassing;
    const own = await action.refused?.(error);
    if (own) await replan();
    const words = own || (error.isPassing ? UNKNOWN : error.code === "idempotency_key_reused" ? DONE_BEFORE : errorText(error));
    show(note, wrong(new Error(words)));
    confirm.focus();
  }

  function conclude(reply, done) {
    finish = () => (action.goTo ? location.assign(action.goTo(reply)) : refresh(done));
    if (!action.result) return dialog.close();
    form.replaceWith(h("div", {}, action.result(reply), actions(closer("Close"))));
    dialog.querySelector("button").focus();
  }

  function oncancel(event) {
    if (isSending) event.preventDefault();
  }

  function onclose() {
    dialog.remove();
    if (!signal.aborted && !isSending) finish();
  }

  signal.addEventListener("abort", () => dialog.remove());
  document.body.appendChild(dialog).showModal();
  replan();
}

// A button for keys of at least `role`. `prepare` reads what it needs when the button is pressed, and returns the action.
// `about` tells a screen reader which row's button it is.
export function actionButton(context, role, label, prepare, { about, kind } = {}) {
  async function onclick() {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    clearTray("done");
    try {
      const action = await prepare();
      if (!context.signal.aborted) open(context, action);
    } catch (error) {
      if (!context.signal.aborted) trayMessage("done").say(wrong(error));
    }
    button.ariaDisabled = null;
  }
  const button = h("button", { type: "button", class: kind, "aria-haspopup": "dialog", "aria-label": about ? `${label}: ${about}` : label, onclick }, label);
  return context.may(role) && button;
}
