// Keeps the page up to date from the frames of the table's view. docs/players.md lists the frames.

import { Problem, patiently } from "../common/api.js";
import { byId, h, show } from "../common/dom.js";
import { amount } from "../common/words.js";
import { Checks } from "./checks.js";
import { Closings } from "./closings.js";
import { History } from "./history.js";
import { chosenChip, layOut, least, limitsOf, most, showStakes } from "./layout.js";
import { Proofs } from "./proofs.js";
import { changedRoads, showRoads } from "./roads.js";
import { showSeats } from "./seats.js";
import { Slip, sum, total } from "./slip.js";
import { deal, phaseOf, resultOf, showCountdown, showCoup } from "./stage.js";

const [WALLET_RETRY_MS, DAY_MS] = [30000, 86400000];

// Write only changed text, because a screen reader announces every write to a live region.
function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export class Game {
  table = null;
  panels = [];
  #holds = new Set();
  // The latest round that is over and has been shown.
  coup = null;
  #isDealing = false;
  // True once the first connection has given the present. Later coups are dealt card by card.
  hasOpened = false;
  #isInStep = false;
  // The number of the latest round that is over, shown or not, and that number when the page opened.
  #ended = 0;
  #endedAtOpening = Infinity;
  #turns = Promise.resolve();
  #hasWallet = false;
  #balancesPushed = 0;

  constructor(api, tableId, session, exponents, keys, onRefused) {
    Object.assign(this, { api, tableId, session, onRefused, path: `/tables/${encodeURIComponent(tableId)}` });
    this.exponent = exponents[session.currency];
    this.proofs = new Proofs(api, tableId);
    this.checks = new Checks(this.proofs, keys, new Closings(api, keys, session.operator), () => this.draw());
    this.history = new History(api, session);
    this.slip = new Slip(api, this.path, session);
    this.skew = session.now - Date.now();
    this.history.startAt(this.now - DAY_MS);
  }

  get now() {
    return Date.now() + this.skew;
  }

  get isOpen() {
    const { round } = this.table;
    return round?.status === "open" && (!round.closes_at || this.now < round.closes_at);
  }

  get limits() {
    return limitsOf(this.table, this.session.currency);
  }

  money = (minor) => `${amount(minor, this.exponent)} ${this.session.currency}`;
  tell = (text) => say("notice", text);

  take({ type, data }) {
    const takers = {
      table: () => this.#takeTable(data),
      coup: () => this.#takeCoup(data),
      roads: () => this.#inTurn(() => this.#takeRoads(data)),
      seeds: () => this.proofs.takeSeeds(data),
      proof: () => this.proofs.takeCoup(data),
      bet_proof: () => this.proofs.takeBet(data),
      closing_checkpoint: () => this.checks.closings.keep(this.tableId, data),
      bet: () => this.#takeBet(data),
      balances: () => this.#takeBalances(data.balances),
      balance: () => data.currency === this.session.currency && this.#takeBalance(data.balance),
    };
    takers[type]?.();
  }

  // No bet is sent while any hold is on, such as a reality check that is not answered.
  hold(name, isHeld) {
    if (this.#holds.has(name) === isHeld) return;
    this.#holds[isHeld ? "add" : "delete"](name);
    this.draw();
  }

  async refreshSession() {
    Object.assign(this.session, await patiently(() => this.api.get("/session")).catch(this.onRefused));
    this.draw();
  }

  noteBreak() {
    this.#isInStep = false;
  }

  // Whatever could give away a result waits here, in order, until the cards before it have been dealt.
  #inTurn(change) {
    this.#turns = this.#turns.then(change).then(() => this.draw()).catch(reportError);
  }

  #takeTable(table) {
    const before = this.table;
    const terms = (of) => JSON.stringify([of?.rules, of?.limits]);
    if (!limitsOf(table, this.session.currency)) {
      throw new Problem(409, "wrong_currency", `This table does not play in ${this.session.currency}.`);
    }
    this.table = table;
    if (terms(table) !== terms(before)) {
      this.slip.chips = [];
      layOut(table, this.limits, this.exponent, (spot) => this.addChip(spot));
    }
    this.checks.noteTable(table);
    if (before?.round && table.round?.round !== before.round.round && !this.slip.sending) this.tell("");
    this.draw();
  }

  #takeCoup(round) {
    // A new connection repeats the latest coup. It begins with an earlier one only after a restore.
    if (round.round === this.#ended || (this.#isInStep && round.round < this.#ended)) return;
    this.#ended = round.round;
    const isLive = this.hasOpened;
    this.#inTurn(async () => {
      if (isLive && round.winner) {
        this.#isDealing = true;
        this.draw();
        await deal(round).finally(() => (this.#isDealing = false));
      }
      showCoup((this.coup = round));
      if (round.winner) this.checks.check(this.tableId, round, null, true);
    });
  }

  #takeRoads(frame) {
    this.board = changedRoads(this.board, frame);
    // Coups that were dealt during a break arrive only as beads.
    this.verifyShoe(this.#endedAtOpening);
  }

  #takeBet(bet) {
    // The next round can open during a deal, so show its stakes at once.
    if (bet.status === "placed" || bet.status === "cancelled") {
      this.history.keep(bet);
      return this.draw();
    }
    this.#inTurn(() => {
      this.history.keep(bet);
      if (bet.status === "settled") this.checks.check(bet.table, bet, bet, true);
    });
  }

  // From this frame on, the view pushes every change to the player's bets. The history has the earlier ones.
  #takeBalances(balances) {
    this.#hasWallet = !balances;
    if (balances) this.#takeBalance(balances[this.session.currency] ?? 0);
    // The frame comes again when the player opens another tab.
    if (this.#isInStep) return;
    if (!this.hasOpened) this.#endedAtOpening = this.#ended;
    this.#isInStep = this.hasOpened = true;
    this.readHistory();
    this.askWallet();
  }

  #takeBalance(balance) {
    this.#balancesPushed++;
    // Null means that a remote wallet moved money and gave no balance.
    if (balance === null) this.askWallet();
    else this.#inTurn(() => say("balance", this.money(balance)));
  }

  async readHistory() {
    const found = await patiently(() => this.history.read()).catch(this.onRefused);
    if (!found) return;
    this.#inTurn(() => {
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

  // The view cannot know a remote wallet's balance until money moves.
  async askWallet() {
    if (!this.#hasWallet) return;
    clearTimeout(this.walletRetry);
    const [path, pushed] = [`/players/${encodeURIComponent(this.session.player_id)}/balances`, this.#balancesPushed];
    // Keep showing the table while the wallet is down.
    const ask = () => this.api.get(path).catch((error) => (error.code?.startsWith("wallet_") ? {} : Promise.reject(error)));
    const reply = await patiently(ask).catch(this.onRefused);
    if (!reply || pushed !== this.#balancesPushed) return;
    const text = reply.balances ? this.money(reply.balances[this.session.currency]) : "unavailable";
    this.#inTurn(() => say("balance", text));
    if (reply.balances) return;
    this.walletRetry = setTimeout(() => pushed === this.#balancesPushed && this.askWallet(), WALLET_RETRY_MS);
  }

  takes(spot) {
    return this.isOpen && (this.table.live_shoe?.coups ?? 0) < (this.table.rules.last_coups[spot] ?? Infinity);
  }

  #placed(round = this.table.round?.round) {
    return sum(this.history.on(this.tableId, round).flatMap((bet) => Object.entries(bet.wagers)));
  }

  addChip(spot) {
    if (!this.takes(spot)) return this.tell(this.isOpen ? "This bet is closed for the shoe." : "Betting is closed.");
    const pending = sum(this.slip.chips)[spot] ?? 0;
    const stake = Math.max(chosenChip(), least(this.limits, spot) - pending);
    if ((this.#placed()[spot] ?? 0) + pending + stake > (most(this.limits, spot) ?? Infinity)) {
      return this.tell(`The most on this bet is ${this.money(most(this.limits, spot))}.`);
    }
    this.slip.chips.push([spot, stake]);
    this.tell("");
    this.draw();
  }

  undo() {
    this.slip.chips.pop();
    this.draw();
  }

  repeat() {
    if (this.isOpen && this.lastWagers) this.slip.chips = Object.entries(this.lastWagers);
    this.draw();
  }

  place() {
    if (this.isOpen && !this.#holds.size && this.slip.seal(this.table.round.round)) this.send();
  }

  async send() {
    const { wagers } = this.slip.sending;
    this.tell("Placing your bet…");
    this.draw();
    await this.act(async () => {
      const receipt = await this.slip.send(({ code }) => {
        const cause = code === "wallet_unavailable" ? "Your wallet is not answering" : "No answer yet";
        this.tell(`${cause}. Asking again; your bet counts only once.`);
      });
      this.checks.noteReceipt(receipt);
      this.#showPlaced(receipt, wagers);
      this.lastWagers = wagers;
      return `Bet of ${this.money(total(wagers))} placed on round ${receipt.round}.`;
    }, "Not placed");
  }

  // Show the bet from its receipt, because its frame comes a moment later, or not at all during a break.
  #showPlaced({ bet, round, currency, receipt }, wagers) {
    if (this.history.bets.has(bet)) return;
    const { at } = JSON.parse(receipt.split("\n")[3]);
    this.history.keep({ bet, table: this.tableId, round, currency, wagers, status: "placed", payout: null, placed_at: at });
  }

  async takeBack() {
    const bets = this.isOpen ? this.history.on(this.tableId, this.table.round.round) : [];
    for (const { bet } of bets) {
      await this.act(() => this.api.post(`/bets/${bet}/cancel`).then(() => "Bet taken back."), "Not taken back");
    }
  }

  async act(action, failure = "Not done") {
    this.tell(await action().catch((error) => `${failure}: ${error.message.replace(/^[\w.]+: /, "")}`));
    this.draw();
  }

  // Checks the beads after a round. The latest coup is left out, because it is checked with its cards.
  verifyShoe(after = 0) {
    [...(this.board?.bead_plate.marks.toLowerCase() ?? "")].forEach((winner, at) => {
      const round = this.board.rounds[at];
      if (after < round && round < this.coup?.round) this.checks.check(this.tableId, { round, winner });
    });
  }

  // Called often, to update the countdown.
  tick() {
    if (!this.table) return;
    const { round, betting_seconds: seconds } = this.table;
    showCountdown(this.isOpen && round.closes_at ? round.closes_at - this.now : 0, seconds);
    if (this.isOpen !== this.wasOpen) this.draw();
  }

  draw() {
    if (!this.table) return;
    const { table, slip, isOpen } = this;
    this.wasOpen = isOpen;
    if (!isOpen && slip.chips.splice(0).length) this.tell("Betting closed before your chips were placed.");
    say("table-name", `${table.id}${table.sandbox ? " · sandbox: the cards are known" : ""}`);
    say("phase", phaseOf(table, isOpen, this.#isDealing));
    byId("felt").classList.toggle("past", isOpen && !this.#isDealing);
    const sending = slip.sending && slip.sending.round === table.round?.round ? slip.sending.wagers : {};
    const [placed, pending] = [this.#placed(), sum([...slip.chips, ...Object.entries(sending)])];
    showStakes(placed, pending, this.exponent, (spot) => this.takes(spot));
    const usable = {
      undo: slip.chips.length,
      repeat: this.lastWagers,
      "take-back": total(placed),
      place: slip.chips.length && !slip.sending,
    };
    // Use aria-disabled, because `disabled` would drop the keyboard focus.
    for (const [id, is] of Object.entries(usable)) byId(id).setAttribute("aria-disabled", !(isOpen && is));
    say("place", slip.chips.length ? `Bet ${amount(total(sum(slip.chips)), this.exponent)}` : "Place bet");
    this.#drawOutcome();
    const body = { player_id: this.session.player_id };
    showSeats(table, body.player_id, (path) => this.act(() => this.api.post(this.path + path, body).then(() => "")));
    if (this.board) showRoads(this.board, (round) => this.checks.state(this.tableId, round) === "verified");
    for (const panel of this.panels) panel.draw();
    this.#drawCommitments();
  }

  #drawOutcome() {
    const coup = this.#isDealing ? null : this.coup;
    const bets = coup ? this.history.on(this.tableId, coup.round) : [];
    const paid = total(bets.map((bet) => bet.payout));
    const isPaid = bets.length && bets.every((bet) => bet.payout !== null);
    const payout = isPaid ? ` · ${paid ? `You are paid ${this.money(paid)}` : "No win"}` : "";
    say("result", coup ? resultOf(coup) + payout : "");
    show(byId("mark"), coup && this.checks.worstMark(this.tableId, coup.round, bets));
  }

  #drawCommitments() {
    const { live_shoe: live, next_shoe: next } = this.table;
    const row = (name, value) => [h("dt", {}, name), h("dd", {}, h("code", {}, value))];
    const rows = [
      live && row(`Commitment of shoe ${live.shoe}, in play`, live.commitment),
      next && row(`Commitment of shoe ${next.shoe}, with ${next.client_seeds} seed(s) so far`, next.commitment),
      row("Verifier key", this.checks.keys),
    ];
    // Redraw only after a change, so that the text can be selected and copied.
    if (h("dl", {}, rows).textContent !== byId("commitments").textContent) show(byId("commitments"), rows);
  }
}
