// Shows the view that the address names, or asks for a key.

import { byId, show } from "../common/dom.js";
import { addressFor, here, hereWith } from "./addresses.js";
import { StaffApi } from "./client.js";
import { hideFrame, showFrame } from "./frame.js";
import { isAtLeast } from "./keys.js";
import { moneyIn } from "./money.js";
import { failure, heading, loading } from "./parts.js";
import { route } from "./routes.js";
import { currentKey, keepKey, takeKeyFromAddress } from "./session.js";
import { clearTray, trayMessage } from "./tray.js";
import { identify, NOT_VALID, otherOperatorView, signInView } from "./views/sign-in.js";

const main = byId("view");
let visit = new AbortController();
let signedIn = new AbortController();

// Notes where the user is, and returns a function that puts the focus in the new content.
function focusKeeper(isSamePage) {
  const [focused, top] = [document.activeElement, scrollY];
  const pagedName = focused.closest(".pager")?.parentElement.dataset.paged;
  const find = (selector, isIt) => [...main.querySelectorAll(selector)].find(isIt);
  return (title) => {
    if (isSamePage) {
      const again = focused.isConnected ? focused : find("button[aria-label]", (each) => each.ariaLabel === focused.ariaLabel);
      (again ?? title).focus({ preventScroll: true });
      return scrollTo(0, top);
    }
    const turned = find("[data-paged]", (each) => each.dataset.paged === pagedName);
    const wanted = turned ?? main.querySelector("[data-wanted]");
    (wanted ?? title).focus({ preventScroll: true });
    if (wanted) wanted.scrollIntoView({ block: turned ? "start" : "center" });
    else scrollTo(0, 0);
  };
}

// Stops what the key had begun, and takes all that it showed off the page.
function leave() {
  visit.abort();
  signedIn.abort();
  signedIn = new AbortController();
  addressFor(null);
  hideFrame();
  clearTray();
  show(main);
}

function signOut(why) {
  keepKey(null);
  leave();
  render({ why });
}

function signOutByChoice() {
  history.replaceState(null, "", "#/");
  signOut();
}

// Draws the page again where it stands, after an action.
async function refresh(done) {
  await render({ isSamePage: true });
  if (done && currentKey()) trayMessage("done").say(`✓ ${done}`);
}

async function render({ why, isSamePage = false } = {}) {
  const [earlierKey, putFocus] = [currentKey(), focusKeeper(isSamePage)];
  takeKeyFromAddress();
  const key = currentKey();
  if (!key || key !== earlierKey) leave();
  visit.abort();
  clearTray("done");
  const { signal } = (visit = new AbortController());
  const { path, query } = here();

  function present(content) {
    if (signal.aborted) return;
    const title = show(main, content).querySelector("h1");
    main.inert = false;
    document.title = `${title.textContent} · Sabot back office`;
    putFocus(title);
  }
  const fail = (error) => present([heading([], "Nothing to show"), failure(error, () => render())]);

  if (!key) return present(signInView(why, query.operator, () => render()));
  // What is out of date must not be acted on.
  main.inert = isSamePage;
  if (!isSamePage) show(main, loading());
  try {
    const api = new StaffApi(key, () => key === currentKey() && signOut(NOT_VALID));
    const { me, refusal } = await identify(api);
    if (signal.aborted) return;
    if (refusal) return signOut(refusal);
    const { section, draw } = route(path);
    addressFor(me.operator);
    showFrame(me, section, () => refresh(), signOutByChoice);
    if (query.operator && query.operator !== me.operator) return present(otherOperatorView(query.operator, me, () => signOut()));
    history.replaceState(null, "", hereWith({}));
    const money = moneyIn((await api.get("/currencies")).currencies);
    const may = (role) => isAtLeast(me.role, role);
    present(await draw({ api, me, may, query, money, signal, fail, refresh, signedIn: signedIn.signal }));
  } catch (error) {
    fail(error);
  }
}

byId("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", () => render());
// The back/forward cache brings a page back as it was, also after a sign-out on a later page.
addEventListener("pagehide", leave);
addEventListener("pageshow", ({ persisted }) => persisted && render());
render();
