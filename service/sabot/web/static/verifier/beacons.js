// Checks a beacon table's rounds (docs/beacon.md). WebCrypto has no BLS, so beacon signatures are not verified.

import { fromHex, sha256, toHex, utf8 } from "./bytes.js";
import { canonical } from "./json.js";
import { need } from "./report.js";
import { NO_BEACON } from "./shoe.js";
import { ROUNDING_MS, SKEW_MS } from "./witnesses.js";

const QUICKNET = {
  genesis: 1692803367,
  period_seconds: 3,
  public_key:
    "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc2" +
    "2b0e17e63aaf4bcb5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
};

export const isQuicknet = (chain) => Object.entries(QUICKNET).every(([name, value]) => chain[name] === value);

export const beaconDueAt = (chain, round) => 1000 * (chain.genesis + (round - 1) * chain.period_seconds);

const beaconRoundFor = (chain, closesAt) =>
  Math.ceil(Math.max(closesAt + 1000 * (chain.margin_seconds - chain.genesis), 0) / (1000 * chain.period_seconds)) + 1;

// The beacons of one shoe.
export class Beacons {
  // Each coup's first position and randomness.
  received = [];

  constructor(chain, report) {
    Object.assign(this, { chain, report });
  }

  at(position) {
    const found = this.received.findLast(([first]) => first <= position);
    return found ? fromHex(found[1]) : NO_BEACON;
  }

  async open(data) {
    const { chain, report } = this;
    report.check(!chain || data.closes_at !== undefined, "wrong_deadline", "A beacon table's round has no deadline.");
    this.awaited = chain && beaconRoundFor(chain, data.closes_at ?? 0);
    report.same(data.beacon_round, this.awaited, "wrong_beacon_round", "The round's beacon");
    const earlier = chain && toHex(await sha256(utf8(canonical(this.received))));
    report.same(data.beacons_hash, earlier, "wrong_beacon", "The hash of the shoe's earlier beacons");
  }

  #once(code, message, routine = true) {
    if (!this.report.unchecked.some((gap) => gap.code === code && gap.routine === routine)) this.report.skip(code, message, { routine });
  }

  // A cosignature that is too near the beacon's time shows neither that it came before, nor that it came after.
  endBetting() {
    if (!this.awaited) return;
    const [at, dueAt] = [this.report.cosignedAt, beaconDueAt(this.chain, this.awaited)];
    if (at === null || (at + ROUNDING_MS + SKEW_MS > dueAt && at - SKEW_MS < dueAt)) {
      this.#once("beacon_timing", "That no bet or void was backdated. That takes a closing that an outsider held before each beacon.");
    } else if (at - SKEW_MS >= dueAt) {
      this.#once("beacon_timing", "A round's closing was cosigned only after its beacon was due, so a bet or void could have been backdated.", false);
    }
  }

  async receive({ beacon_round: round, signature }, at, position) {
    const { chain, report } = this;
    need(this.awaited, "misplaced_event", "A beacon comes that no round waits for.");
    report.same(round, this.awaited, "wrong_beacon_round", "The beacon's round");
    report.check(at >= beaconDueAt(chain, round), "beacon_too_soon", "The beacon is logged before it was due.");
    this.received.push([position, toHex(await sha256(fromHex(signature)))]);
    this.awaited = undefined;
    this.#once("beacon_signature", "The beacons' signatures. Without them the house could choose the cards: use sabot verify.");
    if (!isQuicknet(chain)) {
      this.#once("unknown_beacon_chain", `Who runs the beacon with the key ${chain.public_key.slice(0, 16)}…. It may be the house.`);
    }
  }
}
