// Who sits where and who holds the shoe. It watches every event of a table whose whole history is given.

export class Seating {
  #players = new Map();
  #holder = null;
  #passDue = null;

  constructor(seats, report) {
    this.seats = seats ?? 0;
    this.report = report;
  }

  watch(type, data) {
    const due = this.#passDue;
    const holds = (condition, message) => this.report.check(condition, "wrong_seating", message);
    this.#passDue = null;
    if (due) holds(type === "shoe_passed", `The shoe should have been passed here (${due}).`);
    if (type === "player_seated") {
      const free = data.seat <= this.seats && !this.#players.has(data.seat) && !this.#isSeated(data.player_id);
      if (!holds(free, `${data.player_id} cannot take seat ${data.seat}.`)) return;
      if (!this.#players.size) this.#passDue = "first_seated";
      this.#players.set(data.seat, data.player_id);
    } else if (type === "player_left") {
      holds(this.#players.get(data.seat) === data.player_id, `${data.player_id} is not in seat ${data.seat}.`);
      this.#players.delete(data.seat);
      if (!this.#players.size) this.#holder = null;
      else if (data.seat === this.#holder) this.#passDue = "holder_left";
    } else if (type === "shoe_passed") {
      const taken = [...this.#players.keys()].sort((a, b) => a - b);
      const next = taken.find((seat) => seat > this.#holder) ?? taken[0];
      holds(data.reason === (due ?? "passed"), `Nothing here passes the shoe as ${data.reason}.`);
      holds(data.seat === next && this.#players.get(next) === data.player_id, "The shoe goes to the wrong seat.");
      this.#holder = data.seat;
    } else if (type === "round_resolved") {
      if (data.winner === "player" && this.#players.size) this.#passDue = "player_won";
    } else if (type === "betting_closed") {
      holds(data.seat === undefined || data.seat === this.#holder, "A seat that does not hold the shoe deals.");
    } else if (type === "bet_placed" && this.seats) {
      holds(this.#isSeated(data.player_id), `${data.player_id} bets without a seat.`);
    }
  }

  #isSeated(player) {
    return [...this.#players.values()].includes(player);
  }
}
