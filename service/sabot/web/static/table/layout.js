// What a table offers in one currency: its spots, their limits, and the chips to bet with.

export const MAIN = ["player", "tie", "banker"];
const MOST_CHIPS = 6;

export function limitsOf(table, currency) {
  return currency === table.currency ? table.limits : table.limits.other_currencies?.[currency];
}

export const least = (limits, spot) => limits.spots?.[spot]?.min ?? limits.min ?? 1;
export const most = (limits, spot) => limits.spots?.[spot]?.max ?? limits.max;

// Each side bet goes next to the hand that it is about, and the ties go last.
export function sideSpots(rules) {
  const place = (name) => (name.startsWith("tie_") ? 2 : name.startsWith("banker") - name.startsWith("player"));
  return Object.keys(rules.pays).filter((name) => !MAIN.includes(name)).sort((a, b) => place(a) - place(b));
}

const gcd = (a, b) => (b ? gcd(b, a % b) : a);

// Returns the chips, with which every spot's minimum can be bet exactly, and the one that is chosen at first.
export function denominations(rules, limits, exponent) {
  const [spots, unit] = [Object.keys(rules.pays), 10 ** exponent];
  const maximums = spots.map((spot) => most(limits, spot) ?? Number.MAX_SAFE_INTEGER);
  // A table that sets no minimum starts at one whole unit, not at one cent.
  const usual = limits.min > 1 || Math.min(...maximums) < unit ? limits.min : unit;
  const minimums = [...new Set(spots.map((spot) => limits.spots?.[spot]?.min ?? usual))];
  const first = limits.spots?.player?.min ?? usual;
  const needed = minimums.length > 4 ? [minimums.reduce(gcd), first] : minimums;
  const round = [25 * unit, ...Array.from({ length: 16 }, (_, power) => [10 ** power, 5 * 10 ** power]).flat()];
  const larger = round.filter((value) => first < value && value <= Math.max(...maximums)).sort((a, b) => a - b);
  return { first, values: [...new Set([...needed, ...larger])].slice(0, MOST_CHIPS).sort((a, b) => a - b) };
}
