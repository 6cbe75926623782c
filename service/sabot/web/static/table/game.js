// Keeps the page up to date from the frames of the table's view. docs/players.md lists the frames.

import { Problem, patiently } from "../common/api.js";
import { byId } from "../common/dom.js";
import { refusalOf } from "../common/game-words.js";
import { money, t } from "../common/language.js";
import { personalBar, tableBar } from "./bars.js";
import { Betting } from "./betting.js";
import { Changes } from "./changes.js";
import { Checks } from "./checks.js";
import { Closings } from "./closings.js";
import { Dealer } from "./dealer.js";
import { Header } from "./header.js";
import { History } from "./history.js";
import { limitsOf } from "./layout.js";
import { LeftOver } from "./left-over.js";
import { Menu } from "./menu.js";
import { say } from "./paint.js";
import { Proofs } from "./proofs.js";
import { Purse } from "./purse.js";
import { Rack } from "./rack.js";
import { Roads, changedRoads } from "./roads.js";
import { Seats } from "./seats.js";
import { Solo } from "./solo.js";
import { Sound } from "./sound.js";
import { Spots } from "./spots.js";
import { Stage } from "./stage.js";

const [DAY_MS, BARRED_READ_MS] = [86400000, 30000];

export class Game {
  table = null;
  // The table as it was when the cards on the felt had been dealt.
  shownTable = null;
  solo = null;
  panels = [];
  // True once the first connection has given the present. Later coups are dealt card by card.
  hasOpened = false;
  isOver = false;
  #isInStep = false;
  // The number of the latest round that is over, shown or not, and that number when the page opened.
  #ended = 0;
  #endedAtOpening = Infinity;
  #endedAtRest = null;
  #turns = Promise.resolve();
  #holds = new Set();
  #waiters = [];
  #isWarning = false;
  #sessionReadAt = performance.now();
  #sessionReads = 0;
  #drawn = {};

  constructor(api, tableId, session, clock, keys, onRefused) {
    Object.assign(this, { api, tableId, session, clock, onRefused, path: `/tables/${encodeURIComponent(tableId)}` });
    this.proofs = new Proofs(api, tableId);
    this.checks = new Checks(this.proofs, keys, new Closings(api, keys, session.operator), () => this.draw());
    this.history = new History(api, session, this.now - DAY_MS);
    const parts = { sound: Sound, purse: Purse, dealer: Dealer, betting: Betting, changes: Changes, stage: Stage, rack: Rack, spots: Spots };
    for (const [name, Part] of Object.entries(parts)) this[name] = new Part(this);
    const others = [Header, Seats, Roads, Menu, LeftOver].map((Part) => new Part(this));
    this.screen = [this.stage, this.rack, this.spots, this.changes, ...others];
  }

  get now() {
    return this.clock.now;
  }

  get coup() {
    return this.dealer.coup;
  }

  get limits() {
    return limitsOf(this.table, this.session.currency);
  }

  get isInPlay() {
    return ["open", "closed"].includes(this.table.round?.status);
  }

  get isOpen() {
    const { round } = this.table;
    return round?.status === "open" && (!round.closes_at || this.now < round.closes_at);
  }

  // Why the player cannot bet, in words, or null.
  get bar() {
    return personalBar(this) ?? tableBar(this);
  }

  // At their own table a player lays chips before there is a round.
  get takesChips() {
    return !this.bar && (this.solo ? !this.solo.isBusy && (this.isOpen || !this.isInPlay) : this.isOpen);
  }

  get isHeld() {
    return this.#holds.size > 0;
  }

  money = (minor) => money(minor, this.session.currency);

  // A notice goes with its round. A warning stays until the player does something else.
  tell = (text, isWarning = false) => {
    say("notice", text);
    byId("notice").classList.toggle("warning", (this.#isWarning = isWarning && text !== ""));
    this.draw();
  };
  warn = (text) => this.tell(text, true);

  refused(error, sentence = (why) => why) {
    if (error.status === 401) return this.onRefused(error);
    if (!(error instanceof Problem)) reportError(error);
    this.warn(sentence(refusalOf(error)));
    if (error.code?.startsWith("player_")) this.refreshSession();
    if (error.code === "insufficient_funds") this.purse.askWallet();
  }

  // No bet is sent while any hold is on, such as a reality check that is not answered.
  hold(name, isHeld) {
    if (this.#holds.has(name) === isHeld) return;
    this.#holds[isHeld ? "add" : "delete"](name);
    this.draw();
  }

  async refreshSession() {
    this.#sessionReadAt = performance.now();
    const read = ++this.#sessionReads;
    const session = await patiently(() => this.api.get("/session")).catch(this.onRefused);
    if (!session || read !== this.#sessionReads) return;
    this.clock.set(session.now);
    // The view pushes `play_suspended`, and may have overtaken this reply.
    Object.assign(this.session, session, { play_suspended: this.session.play_suspended });
    this.draw();
  }

  // Returns the number of the shoe that got the seed.
  async addSeed(seed) {
    const { shoe } = await this.api.post(`${this.path}/client-seeds`, { seed, commitment: this.table.next_shoe?.commitment });
    this.checks.noteSeed(this.tableId, shoe, seed);
    return shoe;
  }

  // Resolves when a frame makes the condition true.
  async until(condition) {
    while (!condition()) await new Promise((resolve) => this.#waiters.push(resolve));
  }

  take({ type, data }) {
    const takers = {
      table: () => this.#takeTable(data),
      play: () => this.#takePlay(data),
      coup: () => this.#takeCoup(data),
      roads: () => this.inTurn(() => this.#takeRoads(data)),
      seeds: () => this.proofs.takeSeeds(data),
      proof: () => this.proofs.takeCoup(data),
      bet_proof: () => this.proofs.takeBet(data),
      closing_checkpoint: () => this.checks.closings.keep(this.tableId, data),
      bet: () => this.#takeBet(data),
      balances: () => this.#takeBalances(data.balances),
      balance: () => data.currency === this.session.currency && this.purse.take(data.balance),
    };
    takers[type]?.();
    for (const wake of this.#waiters.splice(0)) wake();
  }

  // `isRest` means that the page hung up to let another have the connection, and will soon be back.
  noteBreak(isRest = false) {
    this.#isInStep = false;
    this.#endedAtRest = isRest ? this.#ended : null;
  }

  // Whatever could give away a result waits here, in order, until the cards before it have been dealt.
  inTurn(change) {
    this.#turns = this.#turns.then(change).then(() => this.draw()).catch(reportError);
  }

  #takeTable(table) {
    const before = this.table;
    const terms = (of) => JSON.stringify([of?.rules, of?.limits]);
    if (!limitsOf(table, this.session.currency)) throw new Problem(409, "currency_not_accepted");
    this.table = table;
    if (table.solo && table.player_id) this.solo ??= new Solo(this);
    if (table.round) this.clock.notBefore(table.round.opened_at);
    if (terms(table) !== terms(before)) {
      this.rack.layOut();
      this.spots.layOut();
      this.changes.note();
    }
    this.checks.noteTable(table);
    const isNewRound = before?.round && table.round?.round !== before.round.round;
    if (isNewRound && !this.#isWarning && !this.betting.slip.sending) say("notice", "");
    this.inTurn(() => (this.shownTable = table));
    this.draw();
  }

  #takePlay({ suspended }) {
    this.session.play_suspended = suspended;
    this.draw();
  }

  #takeCoup(round) {
    // A new connection repeats the latest coup. It begins with an earlier one only after a restore.
    if (round.round === this.#ended || (this.#isInStep && round.round < this.#ended)) return;
    this.#ended = round.round;
    this.dealer.take(round, this.hasOpened);
  }

  #takeRoads(frame) {
    this.board = changedRoads(this.board, frame);
    // Coups that were dealt during a break arrive only as beads.
    this.verifyShoe(this.#endedAtOpening);
  }

  #takeBet(bet) {
    // A bet that ends may free some of a limit.
    if (bet.status !== "placed" && personalBar(this)) this.inTurn(() => void this.refreshSession());
    // The next round can open during a deal, so show its stakes at once.
    if (bet.status === "placed" || bet.status === "cancelled") {
      this.history.keep(bet);
      return this.draw();
    }
    this.inTurn(() => {
      this.history.keep(bet);
      if (bet.status === "settled") this.checks.check(bet.table, bet, bet, true);
    });
  }

  // From this frame on, the view pushes every change to the player's bets. The history has the earlier ones.
  #takeBalances(balances) {
    this.purse.takeAll(balances);
    // The frame comes again when the player opens another tab.
    if (this.#isInStep) return;
    if (!this.hasOpened) this.#endedAtOpening = this.#ended;
    this.#isInStep = this.hasOpened = true;
    this.readHistory();
    // A page that takes turns asks the operator's wallet once a round, not once a turn.
    if (this.#endedAtRest !== this.#ended) this.purse.askWallet();
  }

  async readHistory() {
    const found = await patiently(() => this.history.read()).catch(this.onRefused);
    if (!found) return;
    this.inTurn(() => {
      for (const bet of found) {
        const known = this.history.bets.get(bet.bet);
        this.history.keep(bet);
        const isHere = bet.table === this.tableId;
        const wasMissed = known ? known.status === "placed" : isHere && bet.round > this.#endedAtOpening;
        const isOnFelt = !known && isHere && bet.round === this.coup?.round;
        if (bet.status === "settled" && (wasMissed || isOnFelt)) this.checks.check(bet.table, bet, bet);
      }
      this.history.isRead = true;
    });
  }

  // Checks the beads after a round. The latest coup is left out, because it is checked with its cards.
  verifyShoe(after = 0) {
    [...(this.board?.bead_plate.marks.toLowerCase() ?? "")].forEach((winner, at) => {
      const round = this.board.rounds[at];
      if (after < round && round < this.coup?.round) this.checks.check(this.tableId, { round, winner });
    });
  }

  // Called often, for what changes with time alone.
  tick() {
    if (!this.table || this.isOver) return;
    const isDue = performance.now() - this.#sessionReadAt > BARRED_READ_MS && !document.hidden && personalBar(this);
    if (this.clock.hasJumped() || isDue) this.refreshSession();
    if (this.isOpen !== this.#drawn.isOpen || this.bar !== this.#drawn.bar) this.draw();
    this.stage.tick();
  }

  draw() {
    if (!this.table || this.isOver) return;
    const hasClosed = this.#drawn.isOpen && !this.isOpen;
    this.#drawn = { isOpen: this.isOpen, bar: this.bar };
    if (hasClosed && !this.solo && this.betting.slip.moves.length && !this.#isWarning) return this.warn(t("bet.too_late"));
    for (const part of [...this.screen, ...this.panels]) part.draw();
  }
}
