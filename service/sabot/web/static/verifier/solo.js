// A solo game, and a player's own table (docs/log.md).

import { sha256, toHex, utf8 } from "./bytes.js";

const MAX_GAME_ID = 40;

export const gameOfTable = (table) => /^(.+)--[0-9a-f]{22}$/.exec(table)?.[1] ?? table;
export const isOwnTable = (table) => gameOfTable(table) !== table;

async function ownTableId(game, playerId) {
  return `${game}--${toHex(await sha256(utf8(`sabot/solo/v1\n${game}\n${playerId}`))).slice(0, 22)}`;
}

export async function checkSoloOpening({ table, solo, player_id: owner, name, betting_seconds, seats }, report) {
  if (!solo && !owner) return;
  const game = gameOfTable(table);
  const fits = owner ? table === (await ownTableId(game, owner)) && !solo && !name : table === game && table.length <= MAX_GAME_ID;
  report.check(fits && !betting_seconds && !seats, "wrong_setting", "No solo table can have this id, name, timing or seats.");
}

// Call it before the event is applied to `shoes`.
export function checkSoloEvent(type, data, { opening: { solo, player_id: owner }, waiting }, report) {
  if (!solo && !owner) return;
  if (type === "shoe_shuffled" && !owner) report.find("misplaced_event", "A solo game shuffles a shoe itself.");
  else if (type === "shoe_shuffled") report.check(waiting?.seedHashes.length, "wrong_salt", `Shoe ${data.shoe} of an own table has no client seed.`);
  else if (type === "bet_placed") report.check(data.player_id === owner, "wrong_seating", `${data.player_id} bets at a table that is not their own.`);
  else if (type === "table_renamed") report.check(!owner, "misplaced_event", "An own table is renamed.");
}

// Holds the settings that an own table takes to its game. `game` is the game's opening, if its stream was given.
export function checkOwnTable(house, own, settings, game, place) {
  house.require(`table ${gameOfTable(own.table)}`, place);
  if (!game) return;
  if (game.solo && game.currency === own.currency && game.sandbox_seed === own.sandbox_seed) house.requireOffer(game.table, settings, place);
  else house.findAtEnd(place, "wrong_setting", `Table ${game.table} is no solo game with this table's currency and sandbox seed.`, null);
}
