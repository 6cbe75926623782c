// The public API, at the address that served the page.

const ROOT = new URL("v1", document.baseURI).href;
const TIMEOUT_MS = 15000;

export class Problem extends Error {
  constructor(status, code, detail) {
    super(detail);
    this.status = status;
    this.code = code;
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
    const problem = await response.json().catch(() => ({}));
    throw new Problem(response.status, problem.code ?? "no_answer", problem.detail ?? `HTTP ${response.status}`);
  }

  async json(path, options) {
    return (await this.send(path, options)).json().catch(() => Promise.reject(noAnswer()));
  }

  get(path, query) {
    return this.json(path, { query });
  }

  // Retries with the same idempotency key until there is an answer, so the request takes effect only once.
  async post(path, body = {}, key = newKey(), onRetry = () => {}) {
    for (let wait = 250; ; wait = Math.min(2 * wait, 4000)) {
      try {
        return await this.json(path, { body, key });
      } catch (error) {
        if (!error.isPassing) throw error;
        onRetry(error);
        await pause(wait);
      }
    }
  }
}
