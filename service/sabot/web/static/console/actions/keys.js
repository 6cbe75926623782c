// Issuing, naming, rotating and revoking keys.

import { h, show } from "../../common/dom.js";
import { named } from "../../common/words.js";
import { path } from "../addresses.js";
import { NONE } from "../format.js";
import { choice, field } from "../forms.js";
import { holder, keyName } from "../keys.js";
import { code, notice } from "../parts.js";
import { keepKey } from "../session.js";
import { actionButton } from "./dialog.js";
import { renaming } from "./tables.js";

const ROLES = {
  auditor: "Reads everything and starts audits. Changes nothing.",
  integrator: "Also runs play, moves players' money, and sets their limits and exclusions.",
  admin: "Also runs tables, compensates players, grants requests and issues keys.",
};
const GRACES = { 3600: "In an hour", 86400: "In a day", 604800: "In a week", 0: "At once" };

function newSecret(issued) {
  const copy = () => navigator.clipboard.writeText(issued.key).then(() => show(button, "Copied"), () => show(button, "Select it, and copy it by hand"));
  const button = h("button", { type: "button", onclick: copy }, "Copy");
  return [
    notice("Give this key to ", h("b", {}, holder(issued)), " now. It is not stored, so it cannot be shown again."),
    h("p", { class: "secret" }, code(issued.key), navigator.clipboard && button),
  ];
}

export const issueButton = (context) => actionButton(context, "admin", "Issue a key", () => ({
  title: "Issue a key",
  fields: [
    field("Name of its holder", "name", { required: true, maxlength: 80, size: 28 }),
    choice("Role", "role", Object.keys(ROLES).map((role) => [role, named(role)]), "auditor"),
  ],
  plan({ name, role }) {
    if (!name) throw new Error("Name the person or system that will hold the key.");
    return {
      changes: [["Name", NONE, name], ["Role", NONE, named(role)]],
      notes: [ROLES[role]],
      path: "/keys",
      body: { name, role },
      confirm: "Issue the key",
      done: `${name} has a key.`,
    };
  },
  result: newSecret,
}), { kind: "primary" });

export function keyButtons(context, key) {
  const [base, about, isOwn] = [path`/keys/${key.key_id}`, keyName(key.key_id, key.name), key.key_id === context.me.key_id];
  const button = (label, action) => actionButton(context, "admin", label, action, { about });
  return [
    button("Rename", () => renaming(`Rename ${about}`, key.name, `${base}/name`)),
    button("Rotate", () => ({
      title: `Rotate the key of ${about}`,
      // If one's own key ended at once and the reply were lost, nothing could ask for the new key again.
      fields: choice("The old key stops working", "grace", Object.entries(GRACES).filter(([seconds]) => !isOwn || seconds > 0), 3600),
      plan: ({ grace }) => ({
        changes: [["Old key", "Valid", `Ends ${GRACES[grace].toLowerCase()}`], ["New key", NONE, holder(key)]],
        notes: [isOwn && "This is your own key. This tab goes on with the new one."],
        path: `${base}/rotate`,
        body: { grace_seconds: Number(grace) },
        confirm: "Rotate the key",
        done: `${about} has a new key.`,
      }),
      result(issued) {
        if (isOwn) keepKey(issued.key);
        return newSecret(issued);
      },
    })),
    !isOwn && button("Revoke", () => ({
      title: `Revoke the key of ${about}`,
      isGrave: true,
      plan: () => ({
        changes: [[holder(key), "Valid", "Revoked"]],
        notes: ["It stops working at once, and so does every player's session that it started."],
        path: `${base}/revoke`,
        confirm: "Revoke the key",
        done: `The key of ${about} is revoked.`,
      }),
    })),
  ];
}
