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

// `submit` gets the fields that were filled in, and a way to say how it is going.
export function form(action, fields, submit) {
  const note = h("p", { class: "note", role: "status" });
  const button = h("button", { class: "primary" }, action);
  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaDisabled === "true") return;
    const values = [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]);
    button.ariaDisabled = "true";
    show(note, "Working…");
    try {
      await submit(Object.fromEntries(values.filter(([, value]) => value)), (words) => show(note, words));
      show(note);
    } catch (error) {
      show(note, h("span", { class: "wrong" }, `✕ ${error.message}`));
    }
    button.ariaDisabled = null;
  }
  return h("form", { onsubmit }, fields, button, note);
}
