// Opens the table of a launch link, and wires the controls to it.

import { Api, patiently } from "../common/api.js";
import { byId, h, show } from "../common/dom.js";
import { t, useCurrencies, useLanguage } from "../common/language.js";
import { Game } from "./game.js";
import { Help } from "./help/main.js";
import { readLink } from "./launch.js";
import { Recall } from "./recall/main.js";
import { Safer } from "./safer/main.js";
import { showCoup } from "./stage.js";
import { follow } from "./view.js";

const ENDED = "Your session has ended. Open the game again from the casino. Any bet that you placed stands.";

function curtain(text) {
  show(byId("curtain"), text && h("p", {}, text)).hidden = !text;
  byId("game").hidden = Boolean(text);
}

const refused = (error) => curtain(error.status === 401 ? ENDED : `The table cannot be shown: ${error.message}`);

const unreachable = () => curtain("The table cannot be reached. Trying again…");
const connection = (text) => (show(byId("connection"), text).hidden = !text);

async function addSeed(game) {
  const [field, waiting] = [byId("seed"), game.table.next_shoe];
  const body = { seed: field.value, commitment: waiting?.commitment };
  field.value = "";
  try {
    const { shoe } = await game.api.post(`${game.path}/client-seeds`, body);
    game.checks.noteSeed(game.tableId, shoe, body.seed);
    show(byId("seed-notice"), `Your seed is mixed into shoe ${shoe}.`);
  } catch (error) {
    field.value = body.seed;
    show(byId("seed-notice"), `Not added: ${error.message}`);
  }
}

function wire(game) {
  const clicks = { undo: "undo", repeat: "repeat", "take-back": "takeBack", place: "place", "verify-shoe": "verifyShoe" };
  for (const [id, action] of Object.entries(clicks)) byId(id).onclick = () => game[action]();
  byId("seed-form").onsubmit = (event) => {
    event.preventDefault();
    addSeed(game);
  };
  setInterval(() => game.tick(), 100);
  // A remote wallet does not report a deposit, which the player may have made in another tab.
  document.addEventListener("visibilitychange", () => document.hidden || game.askWallet());
}

async function open() {
  const { table, token, key, lang } = readLink();
  if (!table || !token) return curtain("This link names no table or session. Open the game from the casino.");
  const api = new Api(token);
  const read = (path) => patiently(() => api.get(path), unreachable);
  const [{ currencies }, session] = await Promise.all([read("/currencies"), read("/session")]);
  await useLanguage(lang ?? session.lang);
  useCurrencies(currencies);
  for (const element of document.querySelectorAll("[data-text]")) show(element, t(element.dataset.text));
  const game = new Game(api, table, session, currencies, key ?? session.verifier_key, refused);
  game.panels = [Help, Recall, Safer].map((Panel) => new Panel(game));
  showCoup(null);
  wire(game);
  await follow(api, game.path, {
    onFrame(frame) {
      const hadOpened = game.hasOpened;
      game.take(frame);
      if (frame.type === "balances") connection(null);
      if (hadOpened || !game.hasOpened) return;
      curtain(null);
      if (game.slip.sending) game.send();
    },
    onBreak() {
      game.noteBreak();
      if (game.hasOpened) connection("Connection lost. Reconnecting…");
      else unreachable();
    },
  });
}

addEventListener("hashchange", () => location.reload());
open().catch(refused);
