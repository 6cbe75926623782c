// Adjustments in the cashier's stream: the cap, reversals, and what is owed at a remote wallet (docs/books.md).

export const NEW_ADJUSTMENTS = new Set(["balance_adjusted", "adjustment_owed"]);
export const WALLET_ADJUSTMENTS = new Set(["adjustment_owed", "reversal_owed", "adjustment_carried_out"]);
export const ADJUSTMENT_STEPS = new Set([...NEW_ADJUSTMENTS, "adjustment_reversed", ...WALLET_ADJUSTMENTS]);

export const termsOfAdjustment = ({ bet, player_id, currency, amount }) => JSON.stringify([bet, player_id, currency, amount]);

// One run of the cashier's events, from `firstSeq` on with none left out.
export class Adjustments {
  // By `seq`: `{ terms, isReversible, isOwed }`. `isOwed` is null if only events before the run could tell.
  #steps = new Map();
  // By bet: the run's adjustments, less their reversals. Earlier adjustments could only add to that.
  #sums = new Map();
  #approvals = new Set();

  constructor(firstSeq, report, house) {
    Object.assign(this, { firstSeq, report, house });
  }

  check(event, place) {
    const { type, data, seq } = event;
    const atStake = { [data.currency]: data.amount };
    const isNew = NEW_ADJUSTMENTS.has(type);
    const flaw = isNew ? this.#add(data, place, atStake) : this.#follow(event);
    if (flaw) this.report.find("wrong_adjustment", `The ${type} ${flaw}.`, seq, { atStake });
    const isOwed = type === "adjustment_owed" || (type === "reversal_owed" && !data.cancels);
    this.#steps.set(seq, { terms: termsOfAdjustment(data), isReversible: isNew, isOwed });
  }

  #add({ bet, currency, amount, approval }, place, atStake) {
    const sum = this.#count(bet, BigInt(amount));
    if (approval === undefined) return this.house.checkCap(currency, sum, place, atStake);
    if (this.#approvals.has(approval)) return `uses approval ${approval} again`;
    this.#approvals.add(approval);
    return null;
  }

  #follow({ type, data }) {
    const [named, terms] = [data.adjustment, termsOfAdjustment(data)];
    const isEarlier = named < this.firstSeq;
    if (isEarlier && !this.#steps.has(named)) this.#steps.set(named, { terms, isReversible: true, isOwed: null });
    const step = this.#steps.get(named);
    if (step?.terms !== terms) return `names event ${named}, which is no earlier adjustment of this bet, player, currency and amount`;
    const wasOwed = step.isOwed;
    if (type === "adjustment_carried_out") {
      step.isOwed = false;
      return wasOwed === false && `names event ${named}, which is not owed`;
    }
    if (!step.isReversible) return `names event ${named}, which is no adjustment, or is reversed already`;
    Object.assign(step, { isReversible: false, isOwed: false });
    if (!isEarlier) this.#count(data.bet, -BigInt(data.amount));
    return type === "reversal_owed" && wasOwed === !data.cancels && `misstates whether event ${named} was still owed`;
  }

  #count(bet, change) {
    return this.#sums.set(bet, (this.#sums.get(bet) ?? 0n) + change).get(bet);
  }
}
