// The log as files, for a verifier.

import { h } from "../../common/dom.js";
import { path } from "../addresses.js";
import { download, downloadButton } from "../downloads.js";
import { field, form, periodFields, tableField } from "../forms.js";
import { actions, code, empty, heading, link, section } from "../parts.js";

export async function exportsView(context) {
  const { tables } = await context.api.get("/tables");
  const round = { type: "number", min: 1 };
  const fields = [
    tableField("Table", "tables", tables, { required: true, value: tables[0]?.id }),
    field("First round", "first_round", round),
    field("Last round", "last_round", round),
    periodFields(),
  ];
  const exportTable = ({ table, ...slice }) =>
    download(context, `table-${table}${Object.keys(slice).length ? "-slice" : ""}.jsonl`, path`/tables/${table}/export`, slice);
  const stream = (name, title, what) =>
    section(title, h("p", { class: "muted" }, what), actions(
      downloadButton(context, `Export the ${name}`, `${name}.jsonl`, `/${name}/export`),
      h("a", { class: "button", href: `#/${name}/events` }, `Read ${name} events`)));
  return [
    heading([], "Exports"),
    h("p", { class: "notice" }, "Each export is signed. Check it with the ", link("verifier", "offline verifier"), " or ", code("sabot verify"),
      ". For a very long log, use ", code("sabot export"), ". Reports come with ", link("#/audits", "an audit"), "."),
    section("The whole operator",
      h("p", { class: "muted" }, "One zip with every stream at one instant, and their manifest. Streams that are exported one by one during play leave balances unchecked."),
      actions(downloadButton(context, "Export everything", "operator.zip", "/export"))),
    section("A table", tables.length
      ? [h("p", { class: "muted" }, "Its whole stream, or the whole shoes that cover some rounds or a period."), form("Export the table", fields, exportTable)]
      : empty("No table has been opened yet.")),
    stream("cashier", "The cashier", "Deposits, withdrawals, adjustments and a remote wallet's transfers."),
    stream("house", "The house", "Tables, keys, currencies and player protection."),
  ];
}
