// Shows the view that the address names, or asks for a key.

import { Api } from "../common/api.js";
import { byId, show } from "../common/dom.js";
import { here } from "./addresses.js";
import { moneyIn } from "./format.js";
import { failure, heading, loading } from "./parts.js";
import { route } from "./routes.js";
import { currentKey, keepKey, takeKeyFromAddress } from "./session.js";
import { signInView } from "./views/sign-in.js";

const main = byId("view");
let visit = new AbortController();
let signedIn = new AbortController();

function present(content, pagedName) {
  show(main, content);
  const title = main.querySelector("h1");
  document.title = `${title.textContent} · Sabot audit console`;
  const turned = [...main.querySelectorAll("[data-paged]")].find((each) => each.dataset.paged === pagedName);
  const wanted = turned ?? main.querySelector("[data-wanted]");
  (wanted ?? title).focus({ preventScroll: true });
  if (wanted) wanted.scrollIntoView({ block: turned ? "start" : "center" });
  else scrollTo(0, 0);
}

function signOut(why) {
  keepKey(null);
  signedIn.abort();
  signedIn = new AbortController();
  render(why);
}

async function render(why) {
  takeKeyFromAddress();
  visit.abort();
  const { signal } = (visit = new AbortController());
  const key = currentKey();
  byId("sections").hidden = byId("sign-out").hidden = !key;
  if (!key) return present(signInView(why, () => render()));

  const { path, query } = here();
  const { section, draw } = route(path);
  for (const each of byId("sections").children) each.ariaCurrent = each.hash === `#/${section}` ? "page" : null;
  const pagedName = document.activeElement?.closest(".pager")?.parentElement.dataset.paged;
  function fail(error) {
    if (signal.aborted) return;
    if (error.status === 401) signOut("That key is not valid, or no longer is.");
    else present([heading([], "Nothing to show"), failure(error, () => render())]);
  }
  show(main, loading());
  try {
    const api = new Api(key);
    const money = moneyIn((await api.get("/currencies")).currencies);
    const content = await draw({ api, query, money, signal, fail, signedIn: signedIn.signal });
    if (!signal.aborted) present(content, pagedName);
  } catch (error) {
    fail(error);
  }
}

byId("skip").addEventListener("click", () => main.focus());
byId("sign-out").addEventListener("click", () => signOut());
addEventListener("hashchange", () => render());
render();
