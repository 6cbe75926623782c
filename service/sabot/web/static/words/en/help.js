export default {
  "help.title.playing": "How to play",
  "help.title.cards": "Card values",
  "help.title.wagers": "Bets and payouts",
  "help.title.drawing": "The third card",
  "help.title.shoe": "The shoe",
  "help.title.roads": "The roads",
  "help.title.interruptions": "Interruptions and faults",
  "help.title.about": "About this game",
  "help.will_change": "This table's rules or limits change with the next shoe. These are the ones in force now.",
  "help.limits_will_change": "This table's limits change with the next round. These are the ones in force now.",
  "help.aim":
    "Two hands are dealt, Player and Banker. The one whose total is closer to 9 wins. You bet on the result before the cards are dealt. It is a game of chance: the cards are drawn by fixed rules, and no skill or system changes them.",
  "help.free_play":
    "This is free play. The rules and chances are those of the real game, but you cannot win or lose money.",
  "help.chips":
    "Choose a chip and tap a spot to lay it there. “{undo}” removes the last chip, “{repeat}” lays your last bet again, and “{double}” doubles your chips. No money is staked until you confirm the bet.",
  "help.solo": "This table is yours alone, and has no timer. Dealing confirms your bet and deals the cards.",
  "help.timed": {
    one: "Each round takes bets for {count} second. Chips that are not confirmed by then are not staked.",
    other: "Each round takes bets for {count} seconds. Chips that are not confirmed by then are not staked.",
  },
  "help.untimed": "This table has no timer. A round takes bets until its cards are dealt.",
  "help.take_back":
    "While betting is open you can take a bet back, unless the table's other bets would then pass its limit.",
  "help.seats":
    "You need a seat to bet here. The player who holds the shoe may deal. The shoe moves on when Player wins, or when its holder passes it or leaves. Who deals has no effect on the cards.",
  "help.values": "An ace counts 1. Cards from 2 to 9 count their number. Tens, jacks, queens and kings count 0.",
  "help.totals":
    "A hand's total is the last digit of its sum: 7 and 8 make 15, which counts as 5. A total of 8 or 9 with the first two cards is a natural.",
  "help.draw.natural":
    "Each hand gets two cards, one at a time, Player first. If either hand is a natural, no more cards are drawn.",
  "help.draw.player": "Player draws a third card on totals of {totals}, and otherwise stands.",
  "help.draw.player_never": "Player never draws a third card.",
  "help.draw.banker": "If Player stands, Banker draws on totals of {totals}, and otherwise stands.",
  "help.draw.banker_never": "If Player stands, Banker stands too.",
  "help.draw.table": "If Player draws, Banker goes by its own total and the value of Player's third card:",
  "help.draw.total": "Banker's total",
  "help.draw.draws": "Draws if that card is",
  "help.draw.stands": "Stands if that card is",
  "help.draw.always": "always",
  "help.draw.never": "never",
  "help.pays":
    "A winning bet is paid at the odds shown, and you also get its stake back. At 8:1, a stake of 1 wins 8. Each bet is settled by itself, and is paid on one line at most. In any case that is not listed, it loses.",
  "help.wins.player": "Player has the higher total",
  "help.wins.banker": "Banker has the higher total",
  "help.wins.tie": "The hands have the same total",
  "help.wins.player_pair": "Player's first two cards have the same rank, such as two kings",
  "help.wins.banker_pair": "Banker's first two cards have the same rank, such as two kings",
  "help.wins.either_pair": "The first two cards of one hand, or of both, have the same rank",
  "help.wins.perfect_pair": "The first two cards of one hand, or of both, have the same rank and suit",
  "help.wins.dragon_7": "Banker wins with a total of 7 in three cards",
  "help.wins.panda_8": "Player wins with a total of 8 in three cards",
  "help.wins.small": "Four cards are dealt in all",
  "help.wins.big": "Five or six cards are dealt in all",
  "help.wins.super_6": "Banker wins with a total of 6",
  "help.wins_tie_at": "Both hands have a total of {total}",
  "help.otherwise.banker": "Banker wins in any other way",
  "help.otherwise.perfect_pair": "The first two cards of only one hand have the same rank and suit",
  "help.line.win_with_6": "Banker wins with a total of 6",
  "help.line.win_with_three_card_7": "Banker wins with a total of 7 in three cards",
  "help.line.both_hands": "In each hand, the first two cards have the same rank and suit",
  "help.line.natural": "{hand} wins with a natural",
  "help.line.natural_tie": "Two naturals tie",
  "help.line.two_cards": "Banker wins with a total of 6 in two cards",
  "help.line.three_cards": "Banker wins with a total of 6 in three cards",
  "help.line_by": "{hand} wins by {points} points, without a natural",
  "help.commission": "These odds include a commission of {share} on the winnings.",
  "help.no_commission": "No commission is taken.",
  "help.ties.returned": "On a tie, the stake is returned.",
  "help.ties.lost": "On a tie, the stake is lost.",
  "help.ties.naturals-returned": "On a tie, the stake is lost, unless both hands are naturals. Then it is returned.",
  "help.last_coup": "This bet is taken only up to deal {last} of a shoe.",
  "help.multiple": "The stake must be a multiple of {amount}.",
  "help.least": "Minimum",
  "help.most": "Maximum",
  "help.no_most": "none",
  "help.chance": "Chance of winning",
  "help.return": "Return to player",
  "help.low_return": "Low return: on average this bet pays back less than {share} of what is staked on it.",
  "help.no_odds": "The chances and returns could not be loaded. Close the help and open it again.",
  "help.rounded":
    "Each bet's winnings are rounded down to a whole {amount}. This lowers the return of very small stakes.",
  "help.not_rounded": "Winnings are never rounded. The table takes only stakes that it can pay exactly.",
  "help.limits":
    "A maximum applies to all that you have on that spot in one round. The table may also refuse a bet when the round's bets together reach its own limit.",
  "help.one_hand": "You cannot bet on both Player and Banker in one round.",
  "help.return_means":
    "The return to player is the share of stakes that a bet pays back on average, over very many rounds. It is calculated from every possible deal from a full shoe, before rounding. Your own result can be far from it.",
  "help.decks":
    "The shoe has {decks} decks of 52 cards, {cards} cards in all, and no jokers. A computer shuffles it at random. A card that has been dealt does not return to it.",
  "help.burn":
    "At the start of a shoe one card is turned, and that many more are burned: 1 for an ace, and 10 for a ten or a picture card. None of these cards is played.",
  "help.no_burn": "No cards are burned.",
  "help.cut":
    "The cut card lies {cards} cards from the end. The first round that starts with that many cards or fewer is the shoe's last. Then a new shoe is shuffled.",
  "help.every_coup": "A new shoe is shuffled for every deal.",
  "help.commitment":
    "The casino publishes a commitment to each shoe, a kind of fingerprint, before it is shuffled, and you can add a seed of your own to the shuffle. After each round, this page checks the cards and your payout against that commitment.",
  "help.sandbox": "This is a test table. Its cards are known in advance, so it must not be played for money.",
  "help.beacon":
    "Each round's cards also depend on a public random number, which is published only after betting has closed. The cards therefore come a few seconds after the last bet.",
  "help.changes":
    "Rules change only between shoes, and limits only between rounds. The casino may end a shoe early, but never during a round. A bet is settled by the rules under which it was placed.",
  "help.roads":
    "The roads show the earlier results of this shoe. They do not predict the next one: a streak makes no hand “due”.",
  "help.beads":
    "The bead plate has a mark for each result, down each column: blue for Player, red for Banker and green for a tie. The big road starts a new column when the winner changes, and notes a tie on the win before it.",
  "help.derived_roads":
    "The three small roads compare the big road's latest column with those one, two and three columns back. There, red means that the pattern repeats and blue that it does not. These colours do not stand for a hand.",
  "help.lost":
    "If you lose your connection or close the page, a bet that was accepted stands. It is settled without you, and you find the result in your history. A bet that did not reach the table costs nothing.",
  "help.lost_solo":
    "If you lose your connection or close the page, a bet that was accepted stands, and you can finish its round when you return. After 10 minutes the casino deals it for you, and you find the result in your history. A bet that did not reach the table costs nothing.",
  "help.restart":
    "After an outage at the casino, an open round may be dealt at once with the bets that it has, and a new shoe may begin.",
  "help.void": {
    one: "The casino can call off a round while it takes bets. If a fault keeps a closed round from being dealt, the casino can call it off after {count} minute. In both cases every stake is returned. A round that has been dealt cannot be called off.",
    other: "The casino can call off a round while it takes bets. If a fault keeps a closed round from being dealt, the casino can call it off after {count} minutes. In both cases every stake is returned. A round that has been dealt cannot be called off.",
  },
  "help.complaint": "If you think that a bet went wrong, contact the casino and give the bet's ID from your history.",
  "help.risk": "Gambling is for adults only, and can be addictive. Play only with money that you can afford to lose.",
  "help.version": "Table: {table}. Software: Sabot {version}.",
};
