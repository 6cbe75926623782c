// The API as staff call it.

import { Api, backOff, Problem } from "../common/api.js";

const MOST_PER_PAGE = 1000;
const MOST_PAGES = 20;

// A sum of money can pass 2^53, where a Number would round it.
const exactly = (_, value, { source } = {}) => (/^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value);

export class StaffApi extends Api {
  // `onEnded` is called as soon as any request finds that the key is not valid.
  constructor(key, onEnded = () => {}) {
    super(key);
    this.onEnded = onEnded;
  }

  async send(path, options) {
    try {
      return await super.send(path, options);
    } catch (error) {
      if (error.status === 401) this.onEnded();
      throw error;
    }
  }

  async json(path, options) {
    const response = await this.send(path, options);
    try {
      const text = await response.text();
      return JSON.parse(text, /[:,[]-?\d{16}/.test(text) ? exactly : undefined);
    } catch {
      throw new Problem(0, "no_answer", "The server did not answer.");
    }
  }

  // Reads the pages of a list. `isCut` is set on the result if there were too many.
  async all(path, member, query = {}) {
    const rows = [];
    let after;
    for (let pages = 0; after !== null && pages < MOST_PAGES; pages++) {
      const page = await this.get(path, { ...query, after, limit: MOST_PER_PAGE });
      rows.push(...page[member]);
      after = page.next ?? null;
    }
    return Object.assign(rows, { isCut: after !== null });
  }
}

// Repeats a request for as long as the server is still counting its log. Each request carries that work on.
export async function caughtUp(request, signal, onWait) {
  for (let failures = 0; ; failures++) {
    try {
      return await request();
    } catch (error) {
      if (error.code !== "catching_up") throw error;
      onWait("The server is still counting its history. This goes on by itself…");
      await backOff(Math.min(failures, 2), error);
      signal.throwIfAborted();
    }
  }
}
