// What the player does with chips: laying, repeating, doubling, betting and taking back.

import { refusalOf, wagersOf } from "../common/game-words.js";
import { t } from "../common/language.js";
import { least, most } from "./layout.js";
import { Slip, stakesOf, sum, total } from "./slip.js";

export class Betting {
  #isTakingBack = false;

  constructor(game) {
    this.game = game;
    this.slip = new Slip(game.api, game.path, game.session);
  }

  // The player's bets on the round that is not over yet.
  get bets() {
    const { table, history, tableId } = this.game;
    return this.game.isInPlay ? history.on(tableId, table.round.round) : [];
  }

  // The stakes by spot in each state.
  get stakes() {
    return { placed: stakesOf(this.bets), sending: this.slip.sending?.wagers ?? {}, laid: this.slip.laid };
  }

  get #staked() {
    return sum(Object.values(this.stakes).flatMap(Object.entries));
  }

  // The wagers of the latest earlier round that the player bet on, or else of this one.
  get lastWagers() {
    const { history, tableId, session } = this.game;
    const current = this.bets;
    const isEarlier = (bet) =>
      bet.table === tableId && bet.currency === session.currency && bet.status !== "cancelled" && !current.includes(bet);
    const round = [...history.bets.values()].filter(isEarlier).reduce((latest, bet) => Math.max(latest, bet.round), 0);
    return stakesOf(round ? history.on(tableId, round) : current);
  }

  get canTakeBack() {
    return this.game.isOpen && this.bets.length > 0 && !this.slip.sending && !this.#isTakingBack && !this.game.solo?.isBusy;
  }

  isClosed(spot) {
    const { live_shoe: live, rules } = this.game.table;
    return (live?.coups ?? 0) >= (rules.last_coups[spot] ?? Infinity);
  }

  #refusal(code, spot, facts) {
    return refusalOf({ code, facts: { spot, currency: this.game.session.currency, ...facts } });
  }

  // Says why a spot cannot take this much more, if it cannot.
  #objection(spot, stake, staked) {
    const { table, limits } = this.game;
    const maximum = most(limits, spot) ?? Number.MAX_SAFE_INTEGER;
    if (!(spot in table.rules.pays)) return this.#refusal("spot_not_offered", spot);
    if (this.isClosed(spot)) return this.#refusal("spot_closed", spot, { coup: table.rules.last_coups[spot] });
    if ((staked[spot] ?? 0) + stake > maximum) return this.#refusal("spot_limit_reached", spot, { amount: maximum });
    const other = { player: "banker", banker: "player" }[spot];
    return !table.limits.both_hands && staked[other] ? this.#refusal("both_hands_backed", spot) : null;
  }

  // Names each spot whose chips are below its minimum.
  get shortfall() {
    const { limits } = this.game;
    const short = Object.entries(this.slip.laid).filter(([spot, stake]) => stake < least(limits, spot));
    return short.map(([spot]) => this.#refusal("stake_below_minimum", spot, { amount: least(limits, spot) })).join(" ");
  }

  // Lays the wagers that the table takes, and names the others.
  lay(wagers) {
    const { game } = this;
    if (!game.takesChips) return game.warn(game.bar ?? t("refusal.betting_closed"));
    const [staked, move, objections] = [this.#staked, [], []];
    for (const [spot, stake] of Object.entries(wagers)) {
      const objection = this.#objection(spot, stake, staked);
      if (objection) objections.push(objection);
      else move.push([spot, stake]);
    }
    if (move.length) {
      this.slip.moves.push(move);
      game.sound.play("chip");
      game.dealer.clearWagers();
    }
    game.warn([...objections, this.shortfall].join(" ").trim());
  }

  repeat() {
    this.lay(this.lastWagers);
  }

  double() {
    this.lay(this.#staked);
  }

  undo() {
    this.slip.moves.pop();
    this.game.warn(this.shortfall);
  }

  // Bets the laid chips. Returns true if they were placed.
  async place() {
    const { game, slip } = this;
    if (!game.isOpen || game.isHeld || slip.sending || !slip.moves.length) return false;
    if (this.shortfall) {
      game.warn(this.shortfall);
      return false;
    }
    slip.seal(game.table.round.round);
    return this.send();
  }

  async send() {
    const { game, slip } = this;
    const { wagers } = slip.sending;
    game.tell(t("bet.sending"));
    try {
      const receipt = await slip.send((error) => game.warn(t("bet.asking_again", { why: refusalOf(error) })));
      game.checks.noteReceipt(receipt);
      this.#keepPlaced(receipt, wagers);
      game.sound.play("placed");
      game.tell(t("bet.placed", { amount: game.money(total(wagers)), round: receipt.round }));
      return true;
    } catch (error) {
      game.refused(error, (why) => t("bet.not_placed", { why }));
      return false;
    }
  }

  // Show the bet from its receipt, because its frame comes a moment later, or not at all during a break.
  #keepPlaced({ bet, round, currency, receipt }, wagers) {
    const { history, tableId: table } = this.game;
    if (history.bets.has(bet)) return;
    const { at } = JSON.parse(receipt.split("\n")[3]);
    history.keep({ bet, table, round, currency, wagers, status: "placed", payout: null, placed_at: at });
  }

  async takeBack() {
    const { game } = this;
    const [bets, standing] = [this.bets.sort((a, b) => b.placed_at - a.placed_at), []];
    const onRetry = (error) => game.warn(t("take_back.asking_again", { why: refusalOf(error) }));
    this.#isTakingBack = true;
    game.tell("");
    // The latest goes first, because it may rest on an earlier one that offsets it.
    for (const bet of bets) {
      await game.api.post(`/bets/${bet.bet}/cancel`, {}, undefined, onRetry).then(
        (cancelled) => game.history.keep(cancelled),
        (error) => standing.push({ bet, error }),
      );
    }
    this.#isTakingBack = false;
    if (!standing.length) return game.tell(t("take_back.done", { count: bets.length }));
    const wagers = wagersOf(stakesOf(standing.map(({ bet }) => bet)), game.session.currency);
    game.refused(standing[0].error, (why) => t("take_back.stands", { wagers, why }));
  }
}
