// Holds an operator's streams to its manifests. Under a manifest the world is closed.

import { toHex } from "./bytes.js";

export class Manifests {
  // Each has `at`, `streams` and `folder`. After `check`, `provenAt` is its time, or that of its last event if later.
  all = [];
  // The time of the latest manifest whose streams were all given whole.
  wholeAt = null;
  #wholeStreams = new Map();

  constructor(operator) {
    Object.assign(this, { operator, report: operator.report });
  }

  add(manifest) {
    this.all.push(manifest);
    for (const [name, { size, root }] of manifest.streams) {
      const { claims } = this.operator.stream(name);
      claims.watch(size);
      claims.addRoot(size, root, manifest);
    }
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

  #notGiven({ streams }) {
    return [...streams.keys()].filter((name) => {
      const { isSupplied, isSound, unbrokenTo } = this.operator.stream(name);
      return !(isSupplied && isSound && unbrokenTo >= streams.get(name).size);
    });
  }

  // Whether the house has signed another root, which is a finding of its own.
  #isContested({ streams }) {
    return [...streams].some(([name, { size, root }]) => this.operator.stream(name).claims.roots.get(size).some(({ value }) => value !== toHex(root)));
  }

  check() {
    this.all.sort((a, b) => a.origin.epoch - b.origin.epoch || a.at - b.at);
    for (const [index, manifest] of this.all.entries()) {
      if (index) this.#checkGrowth(this.all[index - 1], manifest);
      if (this.#isContested(manifest)) continue;
      const notGiven = new Set(this.#notGiven(manifest));
      const houseSize = manifest.streams.get("house")?.size ?? 0;
      const tables = new Map([...this.operator.registered].filter(([, seq]) => seq <= houseSize));
      const due = new Set(["house", "cashier", ...tables.keys()]);
      const unlisted = [...due].filter((name) => !manifest.streams.has(name));
      this.#checkTime(manifest);
      for (const name of unlisted) this.#find(name, "stream_missing", "The operator has this stream, but its manifest leaves it out.");
      if (manifest.streams.has("house") && !notGiven.has("house")) {
        for (const name of manifest.streams.keys()) if (!due.has(name)) this.#find(name, "misplaced_event", "The house stream never registered this table.");
        this.#checkEpochs(manifest, tables, notGiven);
      }
      if (!unlisted.length && !notGiven.size) [this.wholeAt, this.#wholeStreams] = [manifest.provenAt, manifest.streams];
    }
  }

  #checkTime(manifest) {
    let [last, following] = [0, manifest.at];
    for (const [name, { size }] of manifest.streams) {
      const { times } = this.operator.stream(name).claims;
      [last, following] = [Math.max(last, times.get(size) ?? 0), Math.min(following, times.get(size + 1) ?? following)];
    }
    if (last > manifest.at) this.#find("house", "wrong_manifest", "The manifest's time is before that of an event which it lists.");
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

  #checkEpochs({ origin, streams }, tables, notGiven) {
    const { operator, report } = this;
    const house = operator.about("house").claims;
    const epochs = house.epochsWithin(streams.get("house").size);
    report.same(origin.epoch, epochs.at(-1) ?? 1, "wrong_epoch", "Going by the log_resumed events, the manifest's epoch");
    for (const [name, { size }] of streams) {
      if (notGiven.has(name)) continue;
      const due = epochs.filter((epoch) => house.resumptions.get(epoch).seq > (tables.get(name) ?? 0));
      const logged = operator.about(name).claims.epochsWithin(size);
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
      const sizes = this.all.filter((each) => folder && each.folder === folder).map(({ streams }) => streams.get(origin.stream)?.size ?? -1);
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
