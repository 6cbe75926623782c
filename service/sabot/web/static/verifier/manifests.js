// Holds an operator's streams to its manifests. Under a manifest the world is closed.

import { toHex } from "./bytes.js";

// Call it once all operators are finished. A whole log is `whole`, unless every manifest is of a later period.
export function stateCoverage(operators, report) {
  const all = operators.filter(({ logs, manifests }) => manifests.all.length || logs.some(({ kind }) => kind === "export")).map(({ manifests }) => manifests);
  if (!all.length) return;
  const { period } = all[0];
  if (all.every((each) => each.wholeAt !== null && each.all.some(({ from }) => !from))) {
    Object.assign(report, { coverage: "whole", to: Math.min(...all.map(({ wholeAt }) => wholeAt)) });
  } else if (all.every((each) => each.hasPeriod && each.period.from === period.from && each.period.to === period.to)) {
    Object.assign(report, { coverage: "period", ...period });
    for (const { operator } of all.filter((each) => !each.all.every((manifest) => each.hasHouse(manifest)))) {
      operator.about("house");
      report.skip("outside_slices", "Keys, limits and exclusions are set before the period, so play was not held to them.", { routine: true });
    }
  }
}

export class Manifests {
  // Each has `at`, `streams` and `folder`. After `check`, `provenAt` is its time, or that of its last event if later.
  all = [];
  // The time of the latest manifest whose streams were all given whole.
  wholeAt = null;
  #wholeStreams = new Map();
  // `from` the start of the first period that a manifest names, `to` the end of the last; and whether all of it was given.
  period = null;
  hasPeriod = false;

  constructor(operator) {
    Object.assign(this, { operator, report: operator.report });
  }

  add(manifest) {
    this.all.push(manifest);
    const { from, at, isPeriod } = manifest;
    if (isPeriod) this.period = { from: Math.min(from, this.period?.from ?? from), to: Math.max(at, this.period?.to ?? at) };
    for (const [name, { before, size, root }] of manifest.streams) {
      const { claims } = this.operator.stream(name);
      claims.watch(size);
      if (isPeriod) claims.watch(before);
      claims.addRoot(size, root, manifest);
    }
  }

  isInPeriod(at) {
    return this.period?.from <= at && at < this.period.to;
  }

  hasHouse(manifest) {
    return manifest.streams.has("house") && !this.#notWhole(manifest).includes("house");
  }

  // The latest time at which a manifest shows no more than `size` events.
  stillAt(name, size) {
    return Math.max(0, ...this.all.filter(({ streams }) => streams.get(name)?.size <= size).map((each) => each.provenAt ?? each.at));
  }

  // Whether all that came before this event was given. A later export of one stream can go past the manifest.
  listsWhole({ stream, seq }) {
    return seq <= this.#wholeStreams.get(stream.split("/").slice(3).join("/"))?.size;
  }

  #find(name, code, message) {
    this.operator.about(name);
    this.report.find(code, message);
  }

  #notWhole({ streams, isPeriod }) {
    return [...streams.keys()].filter((name) => {
      const [{ isSupplied, isSound, unbrokenTo }, { size }] = [this.operator.stream(name), streams.get(name)];
      return !((isSupplied || (isPeriod && !size)) && isSound && unbrokenTo >= size);
    });
  }

  // A period needs only its own events, and so nothing of an idle stream.
  #notGiven(manifest) {
    return this.#notWhole(manifest).filter((name) => {
      const [{ isSound, endings }, { before, size }] = [this.operator.stream(name), manifest.streams.get(name)];
      return !(manifest.isPeriod && isSound && (before === size || endings.some((end) => end.start <= before && size <= end.size)));
    });
  }

  // Whether the house has signed another root, which is a finding of its own.
  #isContested({ streams }) {
    return [...streams].some(([name, { size, root }]) => this.operator.stream(name).claims.roots.get(size).some(({ value }) => value !== toHex(root)));
  }

  check() {
    this.all.sort((a, b) => a.origin.epoch - b.origin.epoch || a.at - b.at);
    const given = [];
    for (const [index, manifest] of this.all.entries()) {
      if (index) this.#checkGrowth(this.all[index - 1], manifest);
      if (index) this.#checkJoint(this.all[index - 1], manifest);
      if (this.#isContested(manifest)) continue;
      const notWhole = new Set(this.#notWhole(manifest));
      const houseSize = manifest.streams.get("house")?.size ?? 0;
      const tables = new Map([...this.operator.registered].filter(([, seq]) => seq <= houseSize));
      const due = new Set(["house", "cashier", ...tables.keys()]);
      const unlisted = [...due].filter((name) => !manifest.streams.has(name));
      this.#checkTime(manifest);
      for (const name of unlisted) this.#find(name, "stream_missing", "The operator has this stream, but its manifest leaves it out.");
      if (this.hasHouse(manifest)) {
        for (const name of manifest.streams.keys()) if (!due.has(name) && name !== "anchors") this.#find(name, "misplaced_event", "The house stream never registered this table.");
        this.#checkEpochs(manifest, tables, notWhole);
      }
      this.#checkAnchors(manifest);
      if (!unlisted.length && !notWhole.size) [this.wholeAt, this.#wholeStreams] = [manifest.provenAt, manifest.streams];
      if (!unlisted.length && manifest.isPeriod && !this.#notGiven(manifest).length) given.push(manifest);
    }
    let reached = this.period?.from;
    for (const { from, at } of given.sort((a, b) => a.from - b.from)) {
      if (from <= reached) this.hasPeriod = (reached = Math.max(reached, at)) === this.period.to;
    }
  }

  #checkTime(manifest) {
    let [last, following] = [0, manifest.at];
    for (const [name, { before, size }] of manifest.streams) {
      const { times } = this.operator.stream(name).claims;
      if (manifest.isPeriod && (times.get(before) >= manifest.from || times.get(before + 1) < manifest.from)) {
        this.#find(name, "wrong_manifest", "The period starts at the wrong event of this stream.");
      }
      [last, following] = [Math.max(last, times.get(size) ?? 0), Math.min(following, times.get(size + 1) ?? following)];
    }
    if (last > manifest.at - (manifest.isPeriod && last ? 1 : 0)) this.#find("house", "wrong_manifest", "The manifest's time is before that of an event which it lists.");
    else if (following < manifest.at) this.#find("house", "wrong_manifest", "The manifest leaves out an event from before its time.");
    manifest.provenAt = Math.max(last, manifest.at);
  }

  #checkGrowth(earlier, later) {
    if (earlier.origin.epoch !== later.origin.epoch || earlier.at === later.at) return;
    for (const [name, { size }] of earlier.streams) {
      const now = later.streams.get(name)?.size ?? 0;
      if (now < size) this.#find(name, "wrong_manifest", `A manifest lists ${size} events, and a later one only ${now}.`);
    }
  }

  // A later epoch may have lost what an earlier one signed. Within one, two sizes are two histories.
  #findShorter(name, earlierEpoch, epoch, message) {
    const { claims } = this.operator.about(name);
    if (earlierEpoch < epoch) this.operator.findLoss(message, claims.resumptionAfter(earlierEpoch)?.at);
    else this.report.find("history_rewritten", message);
  }

  // A period that starts when another ends has just that one's events before it.
  #checkJoint(earlier, later) {
    if (!(earlier.isPeriod && later.isPeriod && later.from === earlier.at)) return;
    for (const name of new Set([...earlier.streams.keys(), ...later.streams.keys()])) {
      const [end, start] = [earlier.streams.get(name)?.size ?? 0, later.streams.get(name)?.before ?? 0];
      const message = `A period ends after ${end} events of ${name}, but the next starts after ${start}.`;
      if (start !== end) this.#findShorter(name, start < end ? earlier.origin.epoch : Infinity, later.origin.epoch, message);
    }
  }

  // An anchor that the manifest lists cannot hold more of a stream than the manifest does.
  #checkAnchors({ origin, streams }) {
    const { witnessing } = this.operator;
    for (const name of witnessing.anchored.keys()) {
      const size = streams.get(name)?.size ?? 0;
      const head = witnessing.headsAfter(name, size).at(-1);
      if (!(head?.seq <= streams.get("anchors")?.size)) continue;
      this.#findShorter(name, head.epoch, origin.epoch, `Anchor ${head.seq} holds ${head.size} events of ${name}, but the manifest only ${size}.`);
    }
  }

  #checkEpochs({ origin, streams, isPeriod }, tables, notWhole) {
    const { operator, report } = this;
    const house = operator.about("house").claims;
    const epochs = house.epochsWithin(streams.get("house").size);
    // A period can be signed in a later epoch than its own.
    const isSignedLater = isPeriod && operator.stream("house").signedSize > streams.get("house").size && origin.epoch > (epochs.at(-1) ?? 1);
    if (!isSignedLater) report.same(origin.epoch, epochs.at(-1) ?? 1, "wrong_epoch", "Going by the log_resumed events, the manifest's epoch");
    for (const [name, { size }] of streams) {
      if (notWhole.has(name)) continue;
      const due = epochs.filter((epoch) => house.resumptions.get(epoch).seq > (tables.get(name) ?? 0));
      const { claims } = operator.about(name);
      const logged = claims.epochsWithin(size);
      // The house stream does not say when witnesses were turned on. One append resumes all other streams.
      if (name === "anchors") due.splice(0, due.length - logged.length);
      else for (const epoch of due.filter((each) => logged.includes(each))) {
        report.same(claims.resumptions.get(epoch).at, house.resumptions.get(epoch).at, "wrong_epoch", `The start of epoch ${epoch}`);
      }
      report.same(`[${logged}]`, `[${due}]`, "wrong_epoch", "The list of epochs that the stream resumes in");
    }
  }

  // Checks which files were given. Anyone can add or remove one, so none of this accuses the house.
  checkFiles(logs) {
    const { operator, report } = this;
    for (const manifest of this.all.filter((each) => !this.#isContested(each))) {
      // A damaged file has its own finding.
      for (const name of this.#notGiven(manifest).filter((each) => operator.stream(each).isSound)) {
        this.#find(name, "stream_missing", `The manifest lists ${manifest.streams.get(name).size} events, but they were not all given.`);
      }
    }
    for (const { origin, size, folder } of logs) {
      // A period's slices are signed at the present size, so its manifest does not close its folder.
      const sizes = this.all.filter((each) => folder && !each.isPeriod && each.folder === folder).map(({ streams }) => streams.get(origin.stream)?.size ?? -1);
      if (!sizes.length || size <= Math.max(...sizes)) continue;
      const message = `A file is signed at ${size} events, but the manifest beside it lists ${Math.max(0, ...sizes)}.`;
      this.#find(origin.stream, "wrong_manifest", `${message} A separate export belongs in a separate folder.`);
    }
    if (![...operator.streams.values()].some(({ isSupplied }) => isSupplied)) return;
    for (const name of ["house", ...operator.registered.keys()]) {
      if (operator.about(name).isSupplied || this.all.some(({ streams }) => streams.has(name))) continue;
      const message = name === "house" ? "Without the house stream, nothing shows which tables the operator has." : "This table was not given.";
      report.skip("streams_not_supplied", message);
    }
  }
}
