// Opens the table of a launch link, and wires the controls to it.

import { Api, pause } from "../common/api.js";
import { byId, h, show } from "../common/dom.js";
import { follow } from "./feed.js";
import { Game } from "./game.js";
import { readLink } from "./launch.js";
import { showCoup } from "./stage.js";

const ENDED = "Your session has ended. Open the game again from the casino. Any bet that you placed stands.";

function curtain(text) {
  show(byId("curtain"), text && h("p", {}, text)).hidden = !text;
  byId("game").hidden = Boolean(text);
}

const refused = (error) => curtain(error.status === 401 ? ENDED : `The table cannot be shown: ${error.message}`);

async function patiently(request) {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (!error.isPassing) throw error;
      curtain("The table cannot be reached. Trying again…");
      await pause(1500);
    }
  }
}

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
  byId("days").onchange = () => {
    game.history.startAt(game.now);
    game.refresh();
  };
  byId("seed-form").onsubmit = (event) => {
    event.preventDefault();
    addSeed(game);
  };
  setInterval(() => game.tick(), 100);
  // The balance can also change outside this table.
  const catchUp = () => document.hidden || game.refresh();
  setInterval(catchUp, 30000);
  document.addEventListener("visibilitychange", catchUp);
}

async function open() {
  const { table, token, key } = readLink();
  if (!table || !token) return curtain("This link names no table or session. Open the game from the casino.");
  const api = new Api(token);
  const { currencies } = await patiently(() => api.get("/currencies"));
  const session = await patiently(() => api.get("/session"));
  const game = new Game(api, table, session, currencies, key ?? session.verifier_key, refused);
  showCoup(null);
  wire(game);
  await game.refresh();
  if (game.isRefused) return;
  curtain(null);
  if (game.slip.sending) game.send();
  const connection = (text) => (show(byId("connection"), text).hidden = !text);
  await follow(api, game.path, {
    onOpen() {
      connection(null);
      game.refresh();
    },
    onBreak: () => connection("Connection lost. Reconnecting…"),
    onEvent: ({ type, data }) => (type === "closing_checkpoint" ? game.checks.closings.keep(table, data) : game.refresh()),
  });
}

addEventListener("hashchange", () => location.reload());
open().catch(refused);
