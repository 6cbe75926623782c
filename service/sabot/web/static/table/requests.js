// The API as a crowd must use it: after a temporary failure, each page waits for a different time.

import { Api, Problem, newKey, pause } from "../common/api.js";

const TIMEOUT_MS = 15000;

// Waits at least as long as the server asked. The random part keeps all pages from returning together.
export function backOff(failures, error) {
  const usual = Math.min(250 * 2 ** failures, 5000) / 2;
  return pause(Math.max(usual, error?.retryAfterMs ?? 0) * (1 + 2 * Math.random()));
}

// Repeats a request until it succeeds or is refused permanently.
export async function patiently(request, onRetry = () => {}) {
  for (let failures = 0; ; failures++) {
    try {
      return await request();
    } catch (error) {
      if (!error.isPassing) throw error;
      onRetry(error);
      await backOff(failures, error);
    }
  }
}

export class PlayerApi extends Api {
  // Adds the reply's Retry-After to a problem.
  async send(path, { query, body, key, signal = AbortSignal.timeout(TIMEOUT_MS) } = {}) {
    const headers = { Authorization: `Bearer ${this.credential}` };
    if (body) Object.assign(headers, { "Content-Type": "application/json" }, key && { "Idempotency-Key": key });
    const options = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), signal };
    const response = await fetch(this.url(path, query), options).catch(() => null);
    if (!response) throw new Problem(0, "no_answer", "The server did not answer.");
    if (response.ok) return response;
    const { code = "no_answer", detail = `HTTP ${response.status}` } = await response.json().catch(() => ({}));
    const retryAfterMs = 1000 * Number(response.headers.get("Retry-After")) || 0;
    throw Object.assign(new Problem(response.status, code, detail), { retryAfterMs });
  }

  post(path, body = {}, key = newKey(), onRetry) {
    return patiently(() => this.json(path, { body, key }), onRetry);
  }
}
