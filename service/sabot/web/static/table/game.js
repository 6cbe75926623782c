// Keeps the page up to date. The feed only triggers a new read of the table, so a disconnection loses nothing.

import { pause } from "../common/api.js";
import { byId, h, show } from "../common/dom.js";
import { amount } from "../common/words.js";
import { Checks } from "./checks.js";
import { Closings } from "./closings.js";
import { History } from "./history.js";
import { chosenChip, layOut, least, limitsOf, most, showStakes } from "./layout.js";
import { showRoads } from "./roads.js";
import { showSeats } from "./seats.js";
import { Slip, sum, total } from "./slip.js";
import { deal, phaseOf, resultOf, showCountdown, showCoup } from "./stage.js";

const isOver = (round) => Boolean(round?.winner) || round?.status === "voided";

// Write only changed text, because a screen reader announces every write to a live region.
function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export class Game {
  table = null;
  // The latest round that is over and has been shown.
  coup = null;
  #isDealing = false;
  #isStale = false;
  #isReading = false;
  #watched = new Set();

  constructor(api, tableId, session, exponents, keys, onRefused) {
    Object.assign(this, { api, tableId, session, onRefused, path: `/tables/${encodeURIComponent(tableId)}` });
    this.exponent = exponents[session.currency];
    this.checks = new Checks(api, keys, new Closings(api, keys, session.operator), () => this.draw());
    this.history = new History(api, session, exponents, this.checks);
    this.slip = new Slip(api, this.path, session);
    this.skew = session.now - Date.now();
    this.history.startAt(this.now);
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

  async refresh() {
    this.#isStale = true;
    if (this.#isReading) return;
    this.#isReading = true;
    while (this.#isStale) {
      this.#isStale = false;
      try {
        await this.#read();
      } catch (error) {
        this.isRefused = !error.isPassing;
        if (this.isRefused) return this.onRefused(error);
        this.#isStale = true;
        await pause(1000);
      }
    }
    this.#isReading = false;
  }

  async #read() {
    const before = this.table?.round;
    await this.#readTable();
    const { round } = this.table;
    let last = isOver(round) ? round : null;
    if (!last && round?.round > 1 && this.coup?.round !== round.round - 1) {
      last = await this.api.get(`${this.path}/rounds/${round.round - 1}`);
    }
    if (last && last.round !== this.coup?.round) await this.#reveal(last, before !== undefined);
    if (!this.board || (round && this.board.shoe !== round.shoe) || this.boardAfter !== this.coup?.round) {
      [this.board, this.boardAfter] = [await this.api.get(`${this.path}/roads`), this.coup?.round];
    }
    await this.history.update();
    this.#followBets();
    if (round?.round !== before?.round && before && !this.slip.sending) this.tell("");
    this.draw();
    await this.#readBalance();
  }

  #followBets() {
    const bets = [...this.history.bets.values()];
    const ended = bets.filter((bet) => bet.status !== "placed" && this.#watched.delete(bet.bet));
    for (const bet of bets) if (bet.status === "placed") this.#watched.add(bet.bet);
    for (const bet of [...ended, ...this.history.on(this.tableId, this.coup?.round)]) {
      if (bet.status === "settled") this.checks.check(bet.table, bet, bet);
    }
    // A remote wallet is paid after the round's last event, so read the balance again a few times.
    for (const ms of ended.length ? [700, 2500, 8000] : []) setTimeout(() => this.refresh(), ms);
  }

  async #readTable() {
    const table = await this.api.get(this.path);
    const terms = (of) => JSON.stringify([of?.rules, of?.limits]);
    const isNew = terms(table) !== terms(this.table);
    this.table = table;
    if (!this.limits) throw new Error(`This table does not play in ${this.session.currency}.`);
    if (isNew) {
      this.slip.chips = [];
      layOut(table, this.limits, this.exponent, (spot) => this.addChip(spot));
    }
    this.checks.noteTable(table);
    // No event says why a beacon is late, so poll for the reason.
    clearTimeout(this.waiting);
    if (table.waiting_for) this.waiting = setTimeout(() => this.refresh(), 2000);
  }

  async #readBalance() {
    try {
      const { balances } = await this.api.get(`/players/${encodeURIComponent(this.session.player_id)}/balances`);
      say("balance", this.money(balances[this.session.currency]));
    } catch (error) {
      // Keep showing the table while a remote wallet is down.
      if (!error.code?.startsWith("wallet_")) throw error;
      say("balance", "unavailable");
    }
  }

  async #reveal(round, isLive) {
    if (isLive && round.winner) {
      this.#isDealing = true;
      this.draw();
      await deal(round);
      this.#isDealing = false;
    }
    showCoup((this.coup = round));
    if (round.winner) this.checks.check(this.tableId, round);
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
    if (this.isOpen && this.slip.seal(this.table.round.round)) this.send();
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
      this.#watched.add(receipt.bet);
      this.lastWagers = wagers;
      return `Bet of ${this.money(total(wagers))} placed on round ${receipt.round}.`;
    }, "Not placed");
  }

  async takeBack() {
    const bets = this.isOpen ? this.history.on(this.tableId, this.table.round.round) : [];
    for (const { bet } of bets) {
      await this.act(() => this.api.post(`/bets/${bet}/cancel`).then(() => "Bet taken back."), "Not taken back");
    }
  }

  async act(action, failure = "Not done") {
    this.tell(await action().catch((error) => `${failure}: ${error.message.replace(/^[\w.]+: /, "")}`));
    this.refresh();
  }

  verifyShoe() {
    const winners = [...(this.board?.bead_plate.marks.toLowerCase() ?? "")];
    winners.forEach((winner, at) => this.checks.check(this.tableId, { round: this.board.rounds[at], winner }));
  }

  // Called often, to update the countdown.
  tick() {
    if (!this.table) return;
    const { round, betting_seconds: seconds } = this.table;
    showCountdown(this.isOpen && round.closes_at ? round.closes_at - this.now : 0, seconds);
    if (this.isOpen !== this.wasOpen) this.draw();
  }

  draw() {
    const { table, slip, isOpen } = this;
    if (!table) return;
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
    this.history.show((error) => this.tell(error.message));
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
