// The drawing rules. A coup is `{player, banker}`, each a list of cards.

const pointsOf = (card) => "A23456789".indexOf(card[0]) + 1;
export const totalOf = (cards) => cards.reduce((sum, card) => sum + pointsOf(card), 0) % 10;
const isNatural = (cards) => totalOf(cards.slice(0, 2)) >= 8;

export const newCoup = () => ({ player: [], banker: [] });

// How many cards a burn takes, with the one that was turned.
export const burnLength = (turned) => 1 + (pointsOf(turned) || 10);

// The hand that gets the next card, or null once the coup is over.
export function nextHand({ player, banker }, drawing) {
  if (banker.length < 2) return player.length > banker.length ? "banker" : "player";
  if (banker.length > 2 || isNatural(player) || isNatural(banker)) return null;
  if (player.length > 2) {
    return drawing.banker_if_player_drew[totalOf(banker)].includes(pointsOf(player[2])) ? "banker" : null;
  }
  if (drawing.player.includes(totalOf(player))) return "player";
  return drawing.banker_if_player_stood.includes(totalOf(banker)) ? "banker" : null;
}

const handOf = (cards) => ({
  total: totalOf(cards),
  count: cards.length,
  natural: isNatural(cards),
  pair: cards[0][0] === cards[1][0],
  perfect: cards[0] === cards[1],
});

// All that a payout can depend on.
export function outcomeOf(coup) {
  const [player, banker] = [handOf(coup.player), handOf(coup.banker)];
  const winner = player.total === banker.total ? "tie" : player.total > banker.total ? "player" : "banker";
  return { player, banker, winner };
}

// One outcome of every kind that the drawing rules allow.
export function possibleOutcomes(drawing) {
  const ranks = [..."TA23456789"];
  const starts = [
    ...ranks.map((rank) => [`${rank}S`, "KS"]),
    ...ranks.slice(0, 5).flatMap((rank) => [..."SH"].map((suit) => [`${rank}S`, rank + suit])),
  ];
  const outcomes = new Map();
  function playOut(coup) {
    const hand = nextHand(coup, drawing);
    if (hand) return ranks.forEach((rank) => playOut({ ...coup, [hand]: [...coup[hand], `${rank}S`] }));
    const outcome = outcomeOf(coup);
    outcomes.set(JSON.stringify(outcome), outcome);
  }
  for (const player of starts) for (const banker of starts) playOut({ player, banker });
  return [...outcomes.values()];
}
