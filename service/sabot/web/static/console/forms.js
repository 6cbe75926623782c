// Forms that say when they are busy and why they failed.

import { h, show } from "../common/dom.js";

export const field = (label, name, attributes = {}) =>
  h("label", {}, h("span", {}, label),
    h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes }));

export const periodFields = (given = {}) => [
  field("From (UTC)", "from", { type: "datetime-local", value: given.from }),
  field("Until (UTC)", "to", { type: "datetime-local", value: given.to }),
];

export const tableField = (label, list, tables, attributes) => [
  field(label, "table", { list, ...attributes }),
  h("datalist", { id: list }, tables.map(({ id }) => h("option", { value: id }))),
];

// `submit` gets the fields that were filled in, and a function that shows a progress message.
export function form(action, fields, submit) {
  const note = h("p", { class: "note", role: "status" });
  const button = h("button", { class: "primary" }, action);

  function onsubmit(event) {
    event.preventDefault();
    const values = [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]);
    const filledIn = Object.fromEntries(values.filter(([, value]) => value));
    whileBusy(button, note, "Working…", () => submit(filledIn, (words) => show(note, words)));
  }

  return h("form", { onsubmit }, fields, button, note);
}

// Runs a button's action, and ignores more clicks until the action ends. `note` shows `words`, and then any error.
export async function whileBusy(button, note, words, action) {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  show(note, words);
  try {
    await action();
    show(note);
  } catch (error) {
    show(note, h("span", { class: "wrong" }, `✕ ${error.message}`));
  }
  button.ariaDisabled = null;
}
