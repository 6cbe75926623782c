// The time zone in which times are shown and typed: the user's choice, or else the operator's.

const NAME = "sabot.console.zone";
const DAY_MS = 86_400_000;

const clocks = new Map();
let [operators, chosen] = ["UTC", null];

function clockOf(timeZone) {
  const two = "2-digit";
  const parts = { year: "numeric", month: two, day: two, hour: two, minute: two, second: two, hourCycle: "h23" };
  if (!clocks.has(timeZone)) clocks.set(timeZone, new Intl.DateTimeFormat("en", { timeZone, ...parts }));
  return clocks.get(timeZone);
}

export function isZone(name) {
  try {
    return Boolean(name && clockOf(name));
  } catch {
    return false;
  }
}

export const operatorZone = () => operators;
export const zone = () => chosen ?? operators;
export const allZones = () => [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone"), operators, zone()])];

// The server may know a newer zone than the browser does.
export function setOperatorZone(name) {
  operators = isZone(name) ? name : "UTC";
  return operators;
}

export function chooseZone(name) {
  chosen = isZone(name) ? name : null;
  try {
    if (chosen) localStorage.setItem(NAME, chosen);
    else localStorage.removeItem(NAME);
  } catch {
    // The choice then lasts until the page is loaded again.
  }
}

export function chosenZone() {
  try {
    const stored = localStorage.getItem(NAME);
    if (isZone(stored)) chosen = stored;
  } catch {
    // As above.
  }
  return chosen;
}

// What a clock in the zone shows at an instant, such as "2026-03-29T03:00:00".
export function wallTime(ms, timeZone = zone()) {
  const { year, month, day, hour, minute, second } = Object.fromEntries(
    clockOf(timeZone).formatToParts(ms).map(({ type, value }) => [type, value]));
  return `${year.padStart(4, "0")}-${month}-${day}T${hour}:${minute}:${second}`;
}

// The instant at which the zone's clocks show `wall`. When they go back it is the first of the two. When they
// go forward past it, it is as much later as they jumped.
export function instantOf(wall, timeZone = zone()) {
  const shownAt = (ms) => Date.parse(`${wallTime(ms, timeZone)}Z`);
  const wanted = Date.parse(`${wall}Z`);
  if (isNaN(wanted)) throw new Error("That is not a date and time.");
  const candidates = [wanted - DAY_MS, wanted + DAY_MS].map((near) => wanted - (shownAt(near) - near));
  return candidates.find((ms) => shownAt(ms) === wanted) ?? candidates[0];
}

// Days are written "2026-03-29".
export const daysLater = (day, days) => new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
export const daysBetween = (first, last) => (Date.parse(last) - Date.parse(first)) / DAY_MS;

export function monthStart(day, monthsLater = 0) {
  const [year, month] = day.split("-").map(Number);
  return new Date(Date.UTC(year, month - 1 + monthsLater)).toISOString().slice(0, 10);
}
