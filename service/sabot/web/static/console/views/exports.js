// The log as files, for a verifier.

import { href, path } from "../addresses.js";
import { download, downloadButton } from "../downloads.js";
import { form, numberField, tableField } from "../forms.js";
import { actions, code, empty, heading, hint, link, linkButton, notice, section } from "../parts.js";
import { periodFields, withPeriod } from "../periods.js";
import { allTables } from "./tables.js";

export async function exportsView(context) {
  const tables = await allTables(context);
  const fields = [
    tableField("Table", tables, { required: true, value: tables[0]?.id }),
    numberField("First round", "first_round", 1),
    numberField("Last round", "last_round", 1),
    periodFields(),
  ];
  function exportTable(values) {
    const { table, ...slice } = withPeriod(values);
    download(context, `table-${table}${Object.keys(slice).length ? "-slice" : ""}.jsonl`, path`/tables/${table}/export`, slice);
  }
  const stream = (name, title, what) =>
    section(title, hint(what), actions(
      downloadButton(context, `Export the ${name}`, `${name}.jsonl`, `/${name}/export`),
      linkButton(href(`/${name}/events`), `Read ${name} events`)));
  return [
    heading([], "Exports"),
    notice("Each export is signed. Check it with the ", link("verifier", "offline verifier"), " or ", code("sabot verify"),
      ". For a very long log, use ", code("sabot export"), ". Reports come with ", link(href("/audits"), "an audit"), "."),
    section("The whole operator",
      hint("One zip with every stream at one instant, and their manifest. Streams that are exported one by one during play leave balances unchecked."),
      actions(downloadButton(context, "Export everything", "export.zip", "/export"))),
    section("A table", tables.length
      ? [hint("Its whole stream, or the whole shoes that cover some rounds or a period."), form("Export the table", fields, exportTable)]
      : empty("No table has been opened yet.")),
    stream("cashier", "The cashier", "Deposits, withdrawals, adjustments and a remote wallet's transfers."),
    stream("house", "The house", "Tables, keys, currencies and player protection."),
  ];
}
