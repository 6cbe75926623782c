// The witnesses that the auditor trusts, and their cosignatures (C2SP tlog-cosignature).

import { sameBytes, toHex, utf8 } from "./bytes.js";
import { readKey, wordsOfKeys } from "./notes.js";
import { Unusable, need } from "./report.js";

// A cosignature's time is in whole seconds, and a witness's clock is trusted to half a second.
export const ROUNDING_MS = 1000;
export const SKEW_MS = 500;
export const MAX_UNWITNESSED_MS = 60_000;
export const NO_WITNESSES = { keys: [], quorum: 0 };
const MAX_WITNESS_KEYS = 100;
const LATEST_SECONDS = 253_402_300_799;

// A line may start with the witness's address. Without a `quorum`, all are needed.
export async function readWitnesses(text = "", quorum = null) {
  const lines = wordsOfKeys(text).filter((word) => !/^https?:\/\//i.test(word));
  if (lines.length > MAX_WITNESS_KEYS) throw new Unusable(`Give at most ${MAX_WITNESS_KEYS} witnesses.`);
  const given = await Promise.all(lines.map((line, index) => readKey(line, `Witness ${index + 1}`, 4)));
  // A cosignature does not cover its name, so one key under two names is one witness.
  const keys = [...new Map(given.map((key) => [key.encoded, key])).values()];
  if (quorum !== null && !(Number.isInteger(quorum) && quorum >= 1 && quorum <= keys.length)) {
    throw new Unusable(`A quorum of ${quorum} cannot be met by ${keys.length} different witness(es).`);
  }
  return { keys, quorum: quorum ?? keys.length };
}

// Resolves to the witness's time in milliseconds, or to null if it has not cosigned. Throws if its line is false.
export async function cosignedAt({ text, signatures }, witness) {
  let at = null;
  for (const { signature } of signatures.filter(({ name, id }) => name === witness.name && sameBytes(id, witness.id))) {
    const seconds = parseInt(toHex(signature.slice(0, 8)), 16);
    const message = utf8(`cosignature/v1\ntime ${seconds}\n${text}`);
    const holds = seconds > 0 && seconds <= LATEST_SECONDS && (await crypto.subtle.verify("Ed25519", witness.key, signature.slice(8), message));
    need(holds, "wrong_anchor", `The cosignature of ${witness.name} does not match its checkpoint.`);
    at = Math.min(at ?? Infinity, 1000 * seconds);
  }
  return at;
}

export function warnOfWeakQuorum({ keys, quorum }, report) {
  if (!quorum || 2 * quorum > keys.length) return;
  const message = `A quorum of ${quorum} is not more than half of ${keys.length} witnesses, so two quorums could have cosigned two histories.`;
  report.skip("weak_quorum", message, { routine: true });
}

// Witnesses need not cosign the same sizes: a cosignature also covers every smaller one.
export class Quorum {
  // Each size that a quorum has cosigned, with the time by which it had, smallest first.
  reached = [];
  // By witness: the sizes and times that no quorum has reached yet.
  #ahead = new Map();

  constructor(needed) {
    this.needed = needed;
  }

  add(witness, size, at) {
    const own = this.#ahead.get(witness) ?? this.#ahead.set(witness, []).get(witness);
    if (size > (own.at(-1) ?? this.reached.at(-1) ?? { size: 0 }).size) own.push({ size, at });
    for (let lists; (lists = [...this.#ahead.values()].filter((each) => each.length)).length >= this.needed; ) {
      const least = Math.min(...lists.map(([first]) => first.size));
      this.reached.push({ size: least, at: lists.map(([first]) => first.at).sort((a, b) => a - b)[this.needed - 1] });
      for (const each of lists) if (each[0].size === least) each.shift();
    }
  }
}
