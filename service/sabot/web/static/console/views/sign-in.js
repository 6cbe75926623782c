// Asks for a key, and tries it before keeping it.

import { Api } from "../../common/api.js";
import { h } from "../../common/dom.js";
import { field, form } from "../forms.js";
import { heading } from "../parts.js";
import { keepKey } from "../session.js";

const NOT_VALID = "That key is not valid.";

export const signInView = (why, onSignedIn) =>
  h("section", { class: "sign-in" },
    heading([], "Sign in"),
    why && h("p", { class: "wrong", role: "alert" }, `✕ ${why}`),
    h("p", { class: "muted" }, "Use an auditor's API key. It stays in this tab until you sign out or close it."),
    form("Sign in", field("Auditor key", "key", { type: "password", required: true }), async ({ key = "" }) => {
      // Other characters cannot go in a header. The request would fail as if the server were down.
      if (!/^[!-~]+$/.test(key)) throw new Error(NOT_VALID);
      await new Api(key).get("/play").catch((error) => Promise.reject(error.status === 401 ? new Error(NOT_VALID) : error));
      keepKey(key);
      onSignedIn();
    }));
