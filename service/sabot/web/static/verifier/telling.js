// Lines of the log in plain words and real money. audit/explain/telling.py says the same, word for word.

import { ADJUSTMENT_STEPS } from "./adjustments.js";
import { ISO_EXPONENTS } from "./iso.js";

const YEAR_10000_MS = 253_402_300_800_000;
const TOLD_RANKS = { A: "ace", T: "10", J: "jack", Q: "queen", K: "king" };
const TOLD_SUITS = { S: "spades", H: "hearts", D: "diamonds", C: "clubs" };

export const toldMoment = (at) =>
  at >= YEAR_10000_MS ? `${at} ms after 1970` : `${new Date(at).toISOString().slice(0, -1).replace("T", " ")} UTC`;
export const toldNumber = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");
const toldName = (code) => code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");

function toldHand(cards) {
  const points = cards.reduce((sum, [rank]) => sum + "A23456789".indexOf(rank) + 1, 0);
  return `${points % 10} (${cards.map(([rank, suit]) => `${TOLD_RANKS[rank] ?? rank} of ${TOLD_SUITS[suit]}`).join(", ")})`;
}

export class Teller {
  constructor(events = []) {
    const added = events.filter(({ type, data }) => type === "currency_added" && data.exponent <= 18);
    this.exponents = new Map([...added.map(({ data }) => [data.currency, data.exponent]), ...ISO_EXPONENTS]);
    this.events = events;
    this.hands = { player: [], banker: [], burn: [] };
  }

  money(minor, currency) {
    const places = this.exponents.get(currency);
    if (places === undefined) return `${toldNumber(minor)} of the smallest unit of ${currency}`;
    const digits = String(minor).padStart(places + 1, "0");
    return `${toldNumber(digits.slice(0, digits.length - places))}${places ? `.${digits.slice(-places)}` : ""} ${currency}`;
  }

  tell() {
    return this.events.flatMap((event) => {
      const words = this.words(event);
      return words ? [`${toldMoment(event.at)}: ${words}`] : [];
    });
  }

  words({ type, data }) {
    const money = (minor) => this.money(minor, data.currency);
    const spots = (amounts) => Object.keys(amounts).sort().map((spot) => `${money(amounts[spot])} on ${toldName(spot)}`).join(", ");
    const transaction = `transaction ${data.transaction}`;
    switch (type) {
      case "round_opened":
        return `Round ${data.round} opened, with the cards of shoe ${data.shoe}.`;
      case "bet_placed":
        return `${data.player_id} bet ${spots(data.wagers)}.`;
      case "bet_cancelled":
        return `The bet was cancelled, and ${money(data.refund)} was returned.`;
      case "betting_closed":
        return "Betting closed.";
      case "beacon_received":
        return `Round ${data.beacon_round} of the public beacon fixed the order of the cards.`;
      case "card_drawn":
        this.hands[data.to].push(data.card);
        return null;
      case "round_resolved": {
        const result = data.winner === "tie" ? "It was a tie" : `${toldName(data.winner)} won`;
        return `Player had ${toldHand(this.hands.player)}. Banker had ${toldHand(this.hands.banker)}. ${result}.`;
      }
      case "round_voided":
      case "round_abandoned":
        return `The house called the round off, so every stake is due back. Its reason: ${data.reason}`;
      case "bet_settled":
        if (!data.payout) return "The bet lost, and nothing was paid.";
        return `The bet was paid ${money(data.payout)}${data.late ? ", late" : ""}, stakes included: ${spots(data.payouts)}.`;
      case "shoe_committed":
        return this.events.length === 2 && `The house committed to the seed of shoe ${data.shoe}.`;
      case "client_seed_added":
        return `A player's seed with the hash ${data.seed_hash} was added to shoe ${data.shoe}.`;
      case "debit_received":
        return `The wallet took ${money(data.amount)} from ${data.player_id} (${transaction}).`;
      case "debit_aborted": {
        const then = data.rollback ? "A rollback is due." : "The wallet said that it took nothing.";
        return `The debit of ${money(data.amount)} from ${data.player_id} failed (${transaction}), so no bet was placed. ${then}`;
      }
      case "credit_queued":
        return `A ${data.call} of ${money(data.amount)} was queued for the wallet (${transaction}).`;
      case "transfer_closed":
        if (data.by !== undefined) return `Staff closed ${transaction} by hand; the wallet did not confirm it.`;
        if (data.sent) return `The wallet confirmed ${transaction}.`;
        return "Nothing was sent to the wallet, which has chosen not to be told of losses.";
      default: {
        if (!ADJUSTMENT_STEPS.has(type)) return null;
        const approved = data.approval ? " A second admin approved it." : "";
        const why = data.reason === "withheld" ? "" : ` Its reason: ${data.reason}`;
        return this.#adjustmentWords(type, data) + approved + why;
      }
    }
  }

  #adjustmentWords(type, data) {
    const amount = this.money(data.amount, data.currency);
    const tookBack = `The house took back an adjustment of ${amount}`;
    if (type === "balance_adjusted") return `The house credited ${amount} as an adjustment.`;
    if (type === "adjustment_owed") return `The house granted ${amount} as an adjustment, for staff to credit at the wallet.`;
    if (type === "adjustment_reversed") return `${tookBack}.`;
    if (type === "reversal_owed") return data.cancels ? `${tookBack}, before it was credited.` : `${tookBack}, for staff to debit at the wallet.`;
    const owed = this.events.find((each) => each.seq === data.adjustment && ADJUSTMENT_STEPS.has(each.type));
    const done = { adjustment_owed: "credited", reversal_owed: "debited" }[owed?.type] ?? "moved";
    return `The house logged that staff have ${done} ${amount} at the wallet.`;
  }
}
