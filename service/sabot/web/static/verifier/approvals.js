// What takes two admins: one requests it, and another grants it (docs/books.md).

import { canonical } from "./json.js";

const REQUEST_TYPES = new Set(["adjustment_requested", "correction_requested", "cap_requested"]);

// By the type of a request: whether a house event is the change that it asks for.
const CARRIES_OUT = {
  correction_requested: (asked, { type, data: { player_id, before, after } }) =>
    type === "protection_changed" &&
    player_id === asked.player_id &&
    before.excluded_until === asked.excluded_until &&
    after.excluded_until === asked.until &&
    canonical({ ...before, excluded_until: 0 }) === canonical({ ...after, excluded_until: 0 }),
  cap_requested: (asked, { type, data }) =>
    type === "thresholds_set" && data.currency === asked.currency && data.adjustment_cap === asked.adjustment_cap,
};

export class Approvals {
  // By id: a request that waits, or null once it is decided.
  #requests = new Map();
  // The request that the last event granted, with the grant's `by`, if the next event must carry it out.
  #granted = null;
  // The `seq` at which each key was issued, and at which each player's exclusion last changed.
  #issued = new Map();
  #excluded = new Map();

  constructor(report) {
    this.report = report;
  }

  // Takes every event of the house stream. If it grants an adjustment, returns the data of that request.
  check(event) {
    const { type, data } = event;
    this.#checkCarriedOut(event);
    if (REQUEST_TYPES.has(type)) {
      if (this.#holds(!this.#requests.has(data.approval), `Approval ${data.approval} is requested twice.`)) this.#requests.set(data.approval, event);
    } else if (type === "approval_granted" || type === "approval_refused") {
      const request = this.#requests.get(data.approval);
      if (!this.#holds(request, `No request ${data.approval} waits for a decision.`)) return null;
      this.#requests.set(data.approval, null);
      if (type === "approval_refused") return null;
      this.#holds(data.by !== request.data.by, `Request ${data.approval} is granted by the key that made it.`);
      this.#holds(!(this.#issued.get(data.by) > request.seq), `Request ${data.approval} is granted by a key that is newer than it.`);
      const isOutdated = request.type === "correction_requested" && this.#excluded.get(request.data.player_id) > request.seq;
      this.#holds(!isOutdated, `The exclusion has changed since request ${data.approval}.`);
      if (request.type === "adjustment_requested") return request.data;
      this.#granted = { ...request, by: data.by };
    } else if (type === "key_issued") {
      this.#issued.set(data.key_id, event.seq);
    } else if (type === "protection_changed" && data.before.excluded_until !== data.after.excluded_until) {
      this.#excluded.set(data.player_id, event.seq);
    }
    return null;
  }

  #checkCarriedOut(event) {
    const { type, data } = event;
    const granted = this.#granted;
    this.#granted = null;
    if (granted) {
      const { approval } = granted.data;
      const isIt = data.approval === approval && data.by === granted.by && CARRIES_OUT[granted.type](granted.data, event);
      this.#holds(isIt, `The event after the grant of ${approval} is not the change that was requested.`);
    } else if (type === "protection_changed" || type === "thresholds_set") {
      this.#holds(data.approval === undefined, `The ${type} does not follow the grant of ${data.approval}.`);
    }
  }

  #holds(condition, message) {
    return this.report.check(condition, "wrong_authority", message);
  }
}
