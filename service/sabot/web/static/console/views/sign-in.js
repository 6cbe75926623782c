// Asks for a key, and tries it before keeping it.

import { h } from "../../common/dom.js";
import { href } from "../addresses.js";
import { StaffApi } from "../client.js";
import { field, form } from "../forms.js";
import { actions, heading, hint, linkButton, notice } from "../parts.js";
import { keepKey } from "../session.js";

export const NOT_VALID = "That key is not valid, or no longer is.";
const REFUSALS = { 401: NOT_VALID, 403: "That is a player's token. The back office needs an API key." };

// Returns `me`, or a `refusal` in words.
export async function identify(api) {
  // Other characters cannot go in a header. The request would fail as if the server were down.
  if (!/^[!-~]+$/.test(api.credential)) return { refusal: NOT_VALID };
  try {
    return { me: await api.get("/me") };
  } catch (error) {
    if (!REFUSALS[error.status]) throw error;
    return { refusal: REFUSALS[error.status] };
  }
}

export const signInView = (why, operator, onSignedIn) =>
  h("section", { class: "sign-in" },
    heading([], "Sign in"),
    why && h("p", { class: "wrong", role: "alert" }, `✕ ${why}`),
    operator && h("p", {}, "This link is for the operator ", h("b", {}, operator), "."),
    hint("Use your own API key. It stays in this tab until you sign out or close it."),
    form("Sign in", field("API key", "key", { type: "password", required: true }), async ({ key = "" }) => {
      const { refusal } = await identify(new StaffApi(key));
      if (refusal) throw new Error(refusal);
      keepKey(key);
      onSignedIn();
    }));

export const otherOperatorView = (wanted, me, onSignOut) => [
  heading([], "This link is for another operator"),
  h("div", { role: "alert" }, notice("The link is for ", h("b", {}, wanted), ", but your key is for ", h("b", {}, me.operator),
    ". The same address would show you other tables, rounds and players.")),
  actions(h("button", { type: "button", class: "primary", onclick: onSignOut }, "Sign in with another key"),
    linkButton(href("/floor"), `Stay with ${me.operator}`)),
];
