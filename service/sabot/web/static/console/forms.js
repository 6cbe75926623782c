// Fields, and forms that say when they are busy and why they failed.

import { h, show } from "../common/dom.js";
import { errorText } from "./format.js";

const labelled = (label, control) => h("label", {}, h("span", {}, label), control);

export const field = (label, name, attributes = {}) =>
  labelled(label, h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", maxlength: 200, ...attributes }));

export const numberField = (label, name, min, max, attributes) => field(label, name, { type: "number", min, max, ...attributes });

export const moneyField = (label, name, value, attributes) => field(label, name, { inputmode: "decimal", size: 12, value, ...attributes });

// An option is [value, text].
export const choice = (label, name, options, chosen, attributes) =>
  labelled(label, h("select", { name, ...attributes },
    options.map(([value, text]) => h("option", { value: String(value), selected: String(value) === String(chosen) }, text))));

export const currencyChoice = (label, name, currencies, chosen, attributes) =>
  choice(label, name, [["", "Choose…"], ...currencies.map((each) => [each, each])], chosen, attributes);

export const tick = (label, name, checked, attributes) =>
  h("label", { class: "tick" }, h("input", { type: "checkbox", name, checked: Boolean(checked), ...attributes }), label);

export const group = (legend, ...fields) => h("fieldset", {}, h("legend", {}, legend), h("div", { class: "fields" }, fields));

export const folded = (summary, ...fields) => h("details", {}, h("summary", {}, summary), h("div", { class: "fields" }, fields));

export const tableField = (label, tables, attributes) => [
  field(label, "table", { list: "tables", ...attributes }),
  h("datalist", { id: "tables" }, tables.map(({ id, name }) => h("option", { value: id }, name !== id && name))),
];

export const wrong = (error) => h("span", { class: "wrong" }, `✕ ${errorText(error)}`);

// The fields that are filled in.
export const valuesOf = (element) =>
  Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));

// `submit` gets the values, and a function that shows a progress message. Clicks are ignored until it ends.
export function form(action, fields, submit) {
  const note = h("p", { class: "note", role: "status" });
  const button = h("button", { class: "primary" }, action);

  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    show(note, "Working…");
    try {
      await submit(valuesOf(event.target), (words) => show(note, words));
      show(note);
    } catch (error) {
      show(note, wrong(error));
    }
    button.ariaDisabled = null;
  }

  return h("form", { onsubmit }, fields, button, note);
}
