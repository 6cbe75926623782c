// Checks that a coup's proof has all of its parts and no others.
//
// The house signs each line, but not the choice of lines, the client seeds or the earlier beacons. Anyone can change
// those, so a proof that fails here says nothing against the house, and is not replayed.

import { fromHex, sha256, toHex, utf8 } from "./bytes.js";
import { canonical } from "./json.js";
import { need } from "./report.js";
import { saltOf } from "./shoe.js";

const OF_THE_DEAL = ["beacon_received", "card_drawn", "round_resolved"];
const OF_THE_ROUND = [...OF_THE_DEAL, "round_opened", "betting_closed", "bet_placed", "bet_cancelled", "bet_settled", "round_settled"];

export const needAsGiven = (condition, code, flaw) =>
  need(condition, code, `This is not the proof that the house gave: ${flaw}. Fetch it again.`);

export async function needWholeCoup(events, proof) {
  const all = (...types) => events.filter(({ type }) => types.includes(type));
  const has = (condition, part) => needAsGiven(condition, "cut_short", `it lacks ${part}`);
  for (const type of ["round_opened", "table_opened", "shoe_shuffled", "betting_closed", "card_drawn", "round_resolved"]) {
    has(all(type).length, `a ${type}`);
  }
  const [{ data: opened }] = all("round_opened");
  const shoes = [opened.shoe, opened.shoe + 1];
  has(shoes.every((shoe) => all("shoe_committed").some(({ data }) => data.shoe === shoe)), "a shoe's commitment");
  // The beacon, the cards and the result are one append, so no other event can lie among them.
  const deal = all(...OF_THE_DEAL).map(({ seq }) => seq);
  const isAnchored = all("beacon_received").length || all("betting_closed").some(({ seq }) => seq === deal[0] - 1);
  has(deal.at(-1) - deal[0] < deal.length && (isAnchored || all("card_drawn")[0].data.position <= opened.position), "a card");
  has(isAnchored || !opened.beacon_round, "the beacon");
  const placed = new Set(all("bet_placed").map(({ data }) => data.bet));
  has(all("bet_settled", "bet_cancelled").every(({ data }) => placed.has(data.bet)), "the bet that is paid");
  has(all("round_settled").length || !events.some(({ data }) => data.late), "the round_settled before a late payout");

  const fits = (condition, flaw) => needAsGiven(condition, "root_mismatch", flaw);
  for (const { type, data } of events.slice(1)) {
    const isOwn = OF_THE_ROUND.includes(type)
      ? data.round === opened.round
      : (type === "shoe_shuffled" && data.shoe === opened.shoe) || (type === "shoe_committed" && shoes.includes(data.shoe));
    fits(isOwn, `it has a ${type} that is no part of this coup`);
  }
  const salt = await saltOf(fromHex(opened.commitment), proof.seed_hashes);
  fits(toHex(salt) === opened.salt, "its client seeds do not give the round's salt");
  const { beacons = [] } = proof;
  const hash = toHex(await sha256(utf8(canonical(beacons))));
  fits(opened.beacons_hash ? hash === opened.beacons_hash : !beacons.length, "its earlier beacons do not give the round's beacons_hash");
}
