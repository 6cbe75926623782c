// The player's language: every message by its code, and money, numbers and dates as they are written there.

const LOCALES = { en: "en-GB", da: "da-DK", fi: "fi-FI" };

let [language, locale, catalogue, exponents] = ["en", LOCALES.en, {}, {}];
const formats = new Map();

// Making a format is slow, and the table is drawn often.
function format(kind, options) {
  const name = `${kind} ${locale} ${JSON.stringify(options)}`;
  if (!formats.has(name)) formats.set(name, new Intl[kind](locale, options));
  return formats.get(name);
}

// Takes any tag, such as `da`, `fi-FI` or `en_US`. A language with no catalogue gets English. Call it before `t`.
export async function useLanguage(tag) {
  const [base, region = ""] = String(tag).toLowerCase().split(/[-_]/);
  const chosen = Object.hasOwn(LOCALES, base) ? base : "en";
  catalogue = (await import(`../words/${chosen}/index.js`)).default;
  language = chosen;
  locale = chosen === base && /^[a-z]{2}$/.test(region) ? `${base}-${region}` : LOCALES[chosen];
  document.documentElement.lang = chosen;
}

// Takes the `currencies` of `GET /v1/currencies`. Call it before `money`.
export function useCurrencies(given) {
  exponents = given;
}

export const has = (code) => Object.hasOwn(catalogue, code);

// A message is a text with {placeholders}, or {one, other}, which is chosen by `values.count`.
export function t(code, values = {}) {
  if (!has(code)) throw new Error(`There is no message ${code}.`);
  const entry = catalogue[code];
  const text = typeof entry === "string" ? entry : (entry[format("PluralRules").select(values.count)] ?? entry.other);
  return text.replace(/\{(\w+)\}(\.?)/g, (_, name, stop) => {
    if (values[name] == null) throw new Error(`The message ${code} needs ${name}.`);
    // Danish "kr." may end a sentence.
    return `${values[name]}${String(values[name]).endsWith(".") ? "" : stop}`;
  });
}

export const number = (value, options) => format("NumberFormat", options).format(value);

// 0.9894 is "98.94%".
export const percent = (share, digits = 2) =>
  number(share, { style: "percent", minimumFractionDigits: digits, maximumFractionDigits: digits });

export const list = (items) => format("ListFormat").format(items);

export const exponentOf = (currency) => exponents[currency] ?? 0;

// Minor units as major units, with no currency. The exponent goes in as text, because dividing would round a large sum.
export function figure(minor, currency, options = {}) {
  const digits = exponentOf(currency);
  const shown = number(`${minor}e-${digits}`, { minimumFractionDigits: digits, maximumFractionDigits: digits, ...options });
  return shown.replace("-", "−");
}

// English is read in many countries, where "$" or "kr" would be ambiguous, so it keeps the code.
function signOf(currency) {
  if (language === "en" || !/^[A-Z]{3}$/.test(currency)) return currency;
  const parts = format("NumberFormat", { style: "currency", currency }).formatToParts(0);
  return parts.find(({ type }) => type === "currency").value;
}

// `options` are those of Intl.NumberFormat, such as {signDisplay: "exceptZero"}.
export const money = (minor, currency, options) => `${figure(minor, currency, options)}\u00a0${signOf(currency)}`;

// Times are in the device's zone, unless `options` has a `timeZone`.
export const dateTime = (ms, options) =>
  format("DateTimeFormat", { dateStyle: "medium", timeStyle: "short", ...options }).format(ms);
export const timeOfDay = (ms, options) => format("DateTimeFormat", { timeStyle: "short", ...options }).format(ms);
