// The public API, at the address that served the page.

const ROOT = new URL("v1", document.baseURI).href;
const TIMEOUT_MS = 15000;

export class Problem extends Error {
  constructor(status, code, detail, retryAfterMs = 0, facts = {}) {
    super(detail);
    Object.assign(this, { status, code, retryAfterMs, facts });
  }

  // True for a temporary failure. The request may or may not have been carried out; send it again to find out.
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

const noAnswer = () => new Problem(0, "no_answer", "The server did not answer.");

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const newKey = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");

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

export class Api {
  constructor(credential) {
    this.credential = credential;
  }

  url(path, query = {}) {
    const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""));
    return `${ROOT}${path}${given.size ? `?${given}` : ""}`;
  }

  async send(path, { query, body, key, signal = AbortSignal.timeout(TIMEOUT_MS) } = {}) {
    const headers = { Authorization: `Bearer ${this.credential}` };
    if (body) Object.assign(headers, { "Content-Type": "application/json" }, key && { "Idempotency-Key": key });
    const options = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), signal };
    const response = await fetch(this.url(path, query), options).catch(() => Promise.reject(noAnswer()));
    if (response.ok) return response;
    const { code = "no_answer", detail = `HTTP ${response.status}`, facts } = await response.json().catch(() => ({}));
    throw new Problem(response.status, code, detail, 1000 * Number(response.headers.get("Retry-After")) || 0, facts);
  }

  async json(path, options) {
    return (await this.send(path, options)).json().catch(() => Promise.reject(noAnswer()));
  }

  get(path, query) {
    return this.json(path, { query });
  }

  // Retries with the same idempotency key until there is an answer, so the request takes effect only once.
  post(path, body = {}, key = newKey(), onRetry = undefined) {
    return patiently(() => this.json(path, { body, key }), onRetry);
  }
}
