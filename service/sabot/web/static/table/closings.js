// Stores each beacon round's closing checkpoint, with its time of arrival on this device's clock.

import { patiently } from "../common/api.js";
import { t } from "../common/language.js";
import { beaconDueAt, isQuicknet } from "../verifier/beacons.js";
import { fromBase64 } from "../verifier/bytes.js";
import { openNote } from "../verifier/notes.js";
import { isConsistent } from "../verifier/tree.js";
import { remember, remembered } from "./launch.js";

const MOST_KEPT = 500;

function parse(text) {
  const [origin, size, root] = text.split("\n");
  return { origin, size: Number(size), root: fromBase64(root) };
}

export class Closings {
  #asked = {};

  constructor(api, keys, operator) {
    Object.assign(this, { api, keys, name: `closings ${operator}` });
    this.kept = remembered(this.name) ?? [];
  }

  keep(table, { round, checkpoint }) {
    if (this.of(table, round, parse(checkpoint).origin)) return;
    this.kept = [...this.kept, { table, round, checkpoint, arrived_at: Date.now() }].slice(-MOST_KEPT);
    remember(this.name, this.kept);
  }

  // After a restore, the same round number can occur again under another origin.
  of(table, round, origin = "") {
    return this.kept.findLast((each) => each.table === table && each.round === round && each.checkpoint.startsWith(origin));
  }

  // A coup and its bets are proved against the same checkpoint, so they share one request.
  #consistency(table, old, now) {
    const [name, query] = [`${now.origin} ${old.size} ${now.size}`, { old_size: old.size, size: now.size }];
    if (this.#asked.name !== name) {
      this.#asked = { name, reply: patiently(() => this.api.get(`/tables/${table}/proofs/consistency`, query)) };
    }
    return this.#asked.reply;
  }

  // Compares a coup's verified proof with the checkpoint that arrived before the coup's beacon.
  async judge(table, round, proof, events) {
    const the = (type) => events.find((event) => event.type === type);
    const [kept, chain] = [this.of(table, round, `${parse(proof.checkpoint).origin}\n`), the("shoe_shuffled").data.rules.beacon];
    if (!chain) return {};
    const chainWords = t(isQuicknet(chain) ? "beacon.unchecked" : "beacon.house");
    const remark = (words, isSealed) => ({ remark: `${words}; ${chainWords}`, isDoubtful: !(isSealed && isQuicknet(chain)) });
    if (!kept) return remark(t("beacon.no_checkpoint"));
    const [old, now] = [parse(await openNote(kept.checkpoint, this.keys).catch(() => "\n\n")), parse(proof.checkpoint)];
    const isOfThisClose = old.origin === now.origin && old.size >= the("betting_closed").seq && old.size <= now.size;
    const path = isOfThisClose && (await this.#consistency(table, old, now));
    if (!path || !(await isConsistent(old, path.proof.map(fromBase64), now))) {
      return { fault: t("fault.closing") };
    }
    const inTime = kept.arrived_at < beaconDueAt(chain, the("round_opened").data.beacon_round);
    return remark(t(inTime ? "beacon.sealed" : "beacon.late"), inTime);
  }
}
