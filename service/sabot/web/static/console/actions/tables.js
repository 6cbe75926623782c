// Opening a table, and changing its settings.

import { h } from "../../common/dom.js";
import { path, tableHref } from "../addresses.js";
import { choice, currencyChoice, field, group, numberField } from "../forms.js";
import { amountFields, limitsEditor, patchOf, readAmounts } from "../settings/limits.js";
import { rulesEditor, spotsIn } from "../settings/rules.js";
import { differences, limitWords, tableWords } from "../settings/wording.js";
import { actionButton } from "./dialog.js";

const DEALING = [["timed", "By itself, on a clock"], ["asked", "When your system asks"], ["solo", "A table for each player"]];

// `prepare` gets the table as it is when the button is pressed, and the path of its routes.
export const tableButton = (context, id, label, prepare, options) =>
  actionButton(context, "admin", label, async () => prepare(await context.api.get(path`/tables/${id}`), path`/tables/${id}`), options);

export const openTableButton = (context) => actionButton(context, "admin", "Open a table", async () => {
  const { money } = context;
  const editor = await rulesEditor(context, null);
  const clock = h("div", { class: "fields" },
    numberField("Seconds of betting", "betting_seconds", 1, 3600, { value: 15 }),
    numberField("Seconds between rounds", "pause_seconds", 0, 3600, { value: 5 }));
  const seats = numberField("Seats", "seats", 1, 14, { placeholder: "No seats" });
  const oninput = ({ target }) => ([clock.hidden, seats.hidden] = [target.value !== "timed", target.value === "solo"]);

  async function plan(values, isOutdated) {
    const { id, name, currency, dealing } = values;
    if (!id || !currency) throw new Error("Give the table an id and a currency.");
    if (!/^[a-z0-9_-]+$/.test(id)) throw new Error("An id has only small letters, digits, - and _.");
    if (dealing === "timed" && !values.betting_seconds) throw new Error("Say how long betting stays open.");
    const numbers = { timed: ["betting_seconds", "pause_seconds", "seats"], asked: ["seats"], solo: [] }[dealing];
    const table = {
      id, name, currency, solo: dealing === "solo", limits: readAmounts(money, values, "limits", currency),
      ...Object.fromEntries(numbers.filter((each) => values[each]).map((each) => [each, Number(values[each])])),
    };
    const rules = await editor.plan(values, isOutdated);
    return {
      changes: [
        ...differences(null, { Table: id, ...tableWords(table), ...limitWords(table.limits, currency, money) }),
        ...rules.changes.map(([what, standard, chosen]) => [what, `${standard} (standard)`, chosen]),
      ],
      notes: [...rules.notes, "A table's id, currency, clock and seats cannot change later."],
      path: "/tables",
      body: { ...table, ...rules.body },
      confirm: "Open the table",
    };
  }

  return {
    title: "Open a table",
    isWide: true,
    fields: [
      group("Table",
        field("Id", "id", { required: true, maxlength: 64, size: 14 }), field("Name for players", "name", { maxlength: 80 }),
        currencyChoice("Currency", "currency", money.currencies, "", { required: true }),
        choice("Dealing", "dealing", DEALING, "timed", { oninput }), seats, clock),
      group("Limits", amountFields(money, "limits", null, {})),
      editor.fields,
    ],
    plan,
    goTo: ({ id }) => tableHref(id),
  };
}, { kind: "primary" });

export const rulesButton = (context, id) => tableButton(context, id, "Change rules", async (table, base) => {
  const editor = await rulesEditor(context, (table.next_shoe ?? table).rules);
  const when = table.live_shoe ? `Shoe ${table.live_shoe.shoe} keeps its rules. To start the new ones sooner, end that shoe.` : "The rules hold from the next shoe.";
  return {
    title: `Change the rules of ${table.name}`,
    isWide: true,
    fields: editor.fields,
    async plan(values, isOutdated) {
      const { changes, notes, body } = await editor.plan(values, isOutdated);
      return { changes, notes: [...notes, when], path: `${base}/rules`, body, confirm: "Change the rules", done: "The rules change with the next shoe." };
    },
  };
});

export const limitsButton = (context, id) => tableButton(context, id, "Change limits", (table, base) => {
  const { limits: latest, rules } = table.next_shoe ?? table;
  const editor = limitsEditor(context.money, table.currency, latest, spotsIn(rules.pays));
  const words = (limits) => limitWords(limits, table.currency, context.money);
  return {
    title: `Change the limits of ${table.name}`,
    isWide: true,
    fields: editor.fields,
    plan(values) {
      const wanted = editor.read(values);
      return {
        // Limits that were waiting for the next shoe take effect too, so compare with those of the next round.
        changes: differences(words(table.next_limits ?? table.limits), words(wanted)),
        notes: ["The limits hold from the next round. A round under way keeps its own."],
        path: `${base}/limits`,
        body: { limits: patchOf(latest, wanted) },
        confirm: "Change the limits",
        done: "The limits change with the next round.",
      };
    },
  };
});

// For a table and for a key.
export const renaming = (title, present, route) => ({
  title,
  fields: field("Name", "name", { required: true, maxlength: 80, size: 36, value: present }),
  plan: ({ name }) => ({
    changes: name ? differences({ Name: present ?? undefined }, { Name: name }) : [],
    path: route,
    body: { name },
    confirm: "Rename",
    done: `The name is now ${name}.`,
  }),
});

export const renameButton = (context, id) =>
  tableButton(context, id, "Rename", (table, base) => renaming(`Rename ${table.name}`, table.name, `${base}/name`));
