// Opens the table of a launch link.

import { Api, patiently } from "../common/api.js";
import { byId, h, show } from "../common/dom.js";
import { refusalOf } from "../common/game-words.js";
import { t, useCurrencies, useLanguage } from "../common/language.js";
import { Clock } from "./clock.js";
import { Game } from "./game.js";
import { Help } from "./help/main.js";
import { readLink } from "./launch.js";
import { linkTo } from "./menu.js";
import { say } from "./paint.js";
import { Recall } from "./recall/main.js";
import { Safer } from "./safer/main.js";
import { follow } from "./view.js";

let game = null;

function curtain(text) {
  const lobby = game?.session.links?.lobby;
  show(byId("curtain"), text && [h("p", {}, text), lobby && h("p", {}, linkTo("lobby", lobby))]).hidden = !text;
  byId("game").hidden = Boolean(text);
}

function refused(error) {
  if (!error.code) reportError(error);
  if (game) game.isOver = true;
  // An open dialog would keep the curtain from taking taps.
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  curtain(refusalOf(error));
}

const unreachable = () => curtain(t("page.unreachable"));

function connection(text) {
  say("connection", text);
  byId("connection").hidden = !text;
}

function translate() {
  document.title = t("page.title");
  for (const element of document.querySelectorAll("[data-text]")) show(element, t(element.dataset.text));
  for (const element of document.querySelectorAll("[data-label]")) {
    element.setAttribute("aria-label", t(element.dataset.label));
    if (element.matches("button, a")) element.title = t(element.dataset.label);
  }
}

// Meanwhile the device may have slept, and the player may have made a deposit or set a limit in another tab.
function onReturn() {
  if (document.hidden || game.isOver) return;
  game.refreshSession();
  game.purse.askWallet();
}

async function open({ table, token, key, lang }) {
  if (!table || !token) return curtain(t("page.no_link"));
  curtain(t("page.joining"));
  const [api, clock] = [new Api(token), new Clock()];
  const read = (path) => patiently(() => api.get(path), unreachable);
  const timed = (session) => (clock.set(session.now), session);
  const [{ currencies }, session] = await Promise.all([read("/currencies"), read("/session").then(timed)]);
  await useLanguage(lang ?? session.lang);
  useCurrencies(currencies);
  translate();
  game = new Game(api, table, session, clock, key ?? session.verifier_key, refused);
  game.panels = [Help, Recall, Safer].map((Panel) => new Panel(game));
  setInterval(() => game.tick(), 100);
  document.addEventListener("visibilitychange", onReturn);
  // Escape does not answer a question, so drawing asks it again.
  for (const id of ["changes", "left-over"]) byId(id).onclose = () => game.draw();
  await follow(api, game.path, {
    onFrame(frame) {
      const hadOpened = game.hasOpened;
      game.take(frame);
      if (frame.type === "balances") connection("");
      if (hadOpened || !game.hasOpened || game.isOver) return;
      curtain(null);
      game.draw();
      if (game.betting.slip.sending) game.betting.send();
    },
    onRest: () => game.noteBreak(true),
    onBreak() {
      game.noteBreak();
      if (game.hasOpened) connection(t("page.reconnecting"));
      else unreachable();
    },
  });
}

addEventListener("hashchange", () => location.reload());
const link = readLink();
await useLanguage(link.lang);
document.title = t("page.title");
open(link).catch(refused);
