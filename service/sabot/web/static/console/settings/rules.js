// The fields for a table's rules, and the exact edges of the rules that they describe.

import { pause } from "../../common/api.js";
import { h } from "../../common/dom.js";
import { named } from "../../common/words.js";
import { NONE, percent } from "../format.js";
import { choice, field, folded, group, numberField, tick } from "../forms.js";
import { slimGrid } from "../parts.js";
import { differences, paysText, ROUNDINGS, ruleWords, TIES } from "./wording.js";

const MAIN_SPOTS = ["player", "banker", "tie"];
const PRESET_NAMES = { ez: "EZ", "no-commission": "No commission", "ties-lose": "Ties lose", "short-tableau": "Short tableau" };
const TYPING_MS = 150;

const edge = (odds, spot) => (odds?.spots[spot] ? percent(odds.spots[spot].house_edge, 4) : NONE);

export const spotsIn = (pays) => [...MAIN_SPOTS.filter((spot) => pays[spot]), ...Object.keys(pays).filter((spot) => !MAIN_SPOTS.includes(spot))];

export const edgeGrid = (rules, odds, earlierOdds) => slimGrid("House edges", [
  ["Wager", named],
  ["Pays", (spot) => paysText(rules.pays[spot])],
  earlierOdds && ["Before", (spot) => edge(earlierOdds, spot), "number before"],
  ["House edge", (spot) => edge(odds, spot), "number after"],
], spotsIn(rules.pays));

// `current` is null for a new table.
export async function rulesEditor({ api }, current) {
  const known = new Map();
  async function oddsOf(rules, isOutdated) {
    const text = JSON.stringify(rules);
    if (!known.has(text)) {
      if (isOutdated) await pause(TYPING_MS);
      if (isOutdated?.()) throw new Error("outdated");
      known.set(text, await api.json("/odds", { body: { rules } }));
    }
    return known.get(text);
  }
  const [{ presets, side_bets: sideBets }, earlierOdds] = await Promise.all([api.get("/presets"), current && oddsOf(current)]);
  const start = current ?? presets.standard;
  const gameOf = (preset) => presets[preset] ?? start;
  const linesOf = (spot, preset) => (MAIN_SPOTS.includes(spot) ? gameOf(preset).pays[spot] : start.pays[spot] ?? sideBets[spot]) ?? {};

  const payFields = (spot, preset) => Object.entries(linesOf(spot, preset)).map(([line, odds]) =>
    field(`${named(spot)} pays${line === "win" ? "" : `, ${line.replaceAll("_", " ")}`}`, `pays.${spot}.${line}`, { value: odds, size: 8 }));
  const gameFields = (preset) => [
    MAIN_SPOTS.map((spot) => payFields(spot, preset)),
    choice("On a tie, Player and Banker wagers", "ties", Object.entries(TIES), gameOf(preset).ties),
  ].flat(2);
  const game = h("div", { class: "fields" }, gameFields());
  const games = Object.keys(presets).map((name) => [name, PRESET_NAMES[name] ?? named(name)]);

  const sideFields = Object.fromEntries(Object.keys(sideBets).map((spot) => [spot,
    h("div", { class: "fields", hidden: !start.pays[spot] }, payFields(spot),
      numberField(`${named(spot)}, last coup`, `last.${spot}`, 1, 416, { value: start.last_coups[spot], placeholder: "Any" }))]));
  const sideTicks = Object.keys(sideBets).map((spot) =>
    tick(named(spot), `side.${spot}`, start.pays[spot], { oninput: ({ target }) => (sideFields[spot].hidden = !target.checked) }));

  const fields = [
    group("Game",
      choice("Start from", "preset", current ? [["", "The present rules"], ...games] : games, current ? "" : "standard",
        { oninput: ({ target }) => game.replaceChildren(...gameFields(target.value)) }),
      choice("Decks", "decks", [[8, "8"], [6, "6"]], start.decks), game),
    folded("Side bets", h("div", { class: "ticks" }, sideTicks), Object.values(sideFields)),
    folded("Shoe and rounding",
      numberField("Cards behind the cut card", "cut_card", 14, 364, { value: start.cut_card }),
      choice("Winnings", "rounding", Object.entries(ROUNDINGS), start.rounding),
      tick("Burn cards", "burn", start.burn),
      tick("A new shoe for each coup", "shuffle_every_coup", start.shuffle_every_coup),
      tick("Mix in a public beacon (timed tables only)", "beacon", start.beacon)),
  ];

  function read(values) {
    const offered = [...MAIN_SPOTS.filter((spot) => gameOf(values.preset).pays[spot]), ...Object.keys(sideBets).filter((spot) => values[`side.${spot}`])];
    function odds(spot, line) {
      const typed = values[`pays.${spot}.${line}`] ?? "";
      if (!/^\d{1,5}:\d{1,5}$/.test(typed)) throw new Error(`${named(spot)}: write the odds in whole numbers, such as 8:1 or 19:20.`);
      return [line, typed];
    }
    return {
      decks: Number(values.decks),
      cut_card: Number(values.cut_card ?? 0),
      burn: Boolean(values.burn),
      shuffle_every_coup: Boolean(values.shuffle_every_coup),
      ties: values.ties,
      rounding: values.rounding,
      drawing: gameOf(values.preset).drawing,
      abandon_after_seconds: start.abandon_after_seconds,
      pays: Object.fromEntries(offered.map((spot) => [spot, Object.fromEntries(Object.keys(linesOf(spot, values.preset)).map((line) => odds(spot, line)))])),
      last_coups: Object.fromEntries(offered.filter((spot) => values[`last.${spot}`]).map((spot) => [spot, Number(values[`last.${spot}`])])),
      ...(values.beacon && { beacon: start.beacon ?? {} }),
    };
  }

  // The form cannot be sent until each warning is ticked, so the request acknowledges them all.
  async function plan(values, isOutdated) {
    const rules = read(values);
    const odds = await oddsOf(rules, isOutdated);
    const warned = Object.entries(odds.spots).filter(([, { warning }]) => warning);
    return {
      changes: differences(ruleWords(start), ruleWords(rules)),
      notes: [edgeGrid(rules, odds, earlierOdds), ...warned.map(([spot, { warning }]) =>
        h("div", { class: "notice bad" }, tick(`I accept that the ${named(spot)} wager ${warning}.`, null, false, { required: true })))],
      body: { rules, acknowledge: warned.map(([spot]) => spot) },
    };
  }

  return { fields, plan };
}
