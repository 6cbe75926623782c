// The keys that are valid, by name.

import { h } from "../../common/dom.js";
import { named } from "../../common/words.js";
import { issueButton, keyButtons } from "../actions/keys.js";
import { href } from "../addresses.js";
import { badge, time } from "../format.js";
import { keyName, namesOf } from "../keys.js";
import { whenCounted } from "../live.js";
import { actions, code, grid, heading, hint, link, pagedHere } from "../parts.js";

const under = (...words) => h("div", { class: "muted" }, words);

async function keyList(context) {
  const { keys } = await context.api.get("/keys");
  const nameOf = await namesOf(context, keys.map((key) => key.issued_by));
  const name = (key) => keyName(key.key_id, key.name);
  keys.sort((one, other) => name(one).localeCompare(name(other)));
  return pagedHere("keys", keys, context.query.keys, (rows) => grid("Keys", [
    ["Name", (key) => [link(href("/journal", { kind: "key", id: key.key_id }), name(key)),
      key.key_id === context.me.key_id && [" ", badge("you")], under(code(key.key_id))]],
    ["Role", (key) => [named(key.role), key.expires_at && under("Ends ", time(key.expires_at))]],
    ["Issued", (key) => [time(key.issued_at), under(nameOf(key.issued_by))]],
    ["Last used", (key) => (key.last_used_at ? [time(key.last_used_at), under(key.last_used_from)] : "No use on record")],
    context.may("admin") && ["Actions", (key) => actions(keyButtons(context, key)), "buttons"],
  ], rows));
}

export const keysView = async (context) => [
  heading([], "Keys"),
  hint("Give each person a key of their own, so that the journal can name them."),
  actions(issueButton(context)),
  await whenCounted(context, () => keyList(context)),
];
