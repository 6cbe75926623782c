// A table's shoes, and one shoe with its rounds.

import { Problem } from "../../common/api.js";
import { eventHref, href, path, shoeHref } from "../addresses.js";
import { downloadButton } from "../downloads.js";
import { badge, count, NONE, time } from "../format.js";
import { actions, code, cursorTurns, empty, facts, grid, heading, link, PAGE, paged, section } from "../parts.js";
import { roundList } from "./rounds.js";
import { tableHeading, trailTo } from "./tables.js";

const status = (shoe) => badge(shoe.retire_reason ? `retired: ${shoe.retire_reason}` : shoe.status);

export async function shoesView({ api, query }, id) {
  const [table, { shoes, next }] = await Promise.all([
    api.get(path`/tables/${id}`),
    api.get(path`/tables/${id}/shoes`, { before: query.before, limit: PAGE }),
  ]);
  const list = grid("Shoes", [
    ["Shoe", ({ shoe }) => link(shoeHref(id, shoe), `Shoe ${count(shoe)}`)],
    ["Status", status],
    ["Rounds", (shoe) => (shoe.first_round ? `${count(shoe.first_round)} to ${count(shoe.last_round)}` : NONE)],
    ["Committed", (shoe) => time(shoe.committed_at)],
    ["Commitment", (shoe) => code(`${shoe.commitment.slice(0, 16)}…`)],
    ["Seed", (shoe) => (shoe.seed ? "Revealed" : "Not revealed")],
  ], shoes, "There is no shoe this early.");
  return [tableHeading(table, "Shoes"), paged("shoes", list, cursorTurns(query, next, "before"))];
}

export async function shoeView(context, id, number) {
  const [shoe] = (await context.api.get(path`/tables/${id}/shoes`, { before: Number(number) + 1, limit: 1 })).shoes;
  if (shoe?.shoe !== Number(number)) throw new Problem(404, "shoe_not_found", `table ${id} has no shoe ${number}`);
  const { first_round, last_round } = shoe;
  return [
    heading([...trailTo(id), ["Shoes", href(path`/tables/${id}/shoes`)]], `Shoe ${count(shoe.shoe)}`, status(shoe)),
    facts([
      ["Committed", link(eventHref(id, shoe.committed_seq), time(shoe.committed_at))],
      shoe.retired_seq && ["Retired", link(eventHref(id, shoe.retired_seq), `Event ${count(shoe.retired_seq)}`)],
      ["Commitment", code(shoe.commitment), "wide"],
      ["Salt", shoe.salt ? code(shoe.salt) : "Not shuffled", "wide"],
      ["Seed", shoe.seed ? code(shoe.seed) : "Not revealed", "wide"],
    ]),
    first_round && actions(downloadButton(context, "Export this shoe", `table-${id}-shoe-${number}.jsonl`, path`/tables/${id}/export`, { first_round, last_round })),
    section("Rounds", first_round ? await roundList(context, id, first_round, last_round) : empty("No round has been played from this shoe.")),
  ];
}
