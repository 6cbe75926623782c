// Strict reading and canonical writing of JSON.

import { Finding, need } from "./report.js";

const MAX_NESTING = 32;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

export function canonical(value, depth = 0) {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (depth >= MAX_NESTING) throw new Finding("unreadable_line", `A line nests more than ${MAX_NESTING} deep.`);
  if (Array.isArray(value)) return `[${value.map((item) => canonical(item, depth + 1)).join(",")}]`;
  const members = Object.keys(value).sort();
  return `{${members.map((key) => `${JSON.stringify(key)}:${canonical(value[key], depth + 1)}`).join(",")}}`;
}

// Gives the value and its canonical line, which is what was signed however the file has been saved since.
export function readJson(text) {
  let value;
  try {
    value = JSON.parse(text);
  } catch {
    throw new Finding("unreadable_line", "A line is not JSON.");
  }
  const line = canonical(value);
  if (line !== text) {
    // JSON.parse drops a repeated key and rounds a fraction, so the file could show what was never signed.
    const [given, kept] = [text, line].map((each) => each.replace(JSON_STRING, ""));
    need(given.split(":").length === kept.split(":").length, "duplicate_key", "A line has a key twice.");
    need(!/\d[.eE]|-/.test(given), "malformed_event", "A number is not written as a whole number from 0 up.");
  }
  return { value, line };
}
