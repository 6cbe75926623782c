// At a table with seats: sitting, leaving, and dealing or passing the shoe.

import { byId, h, show } from "../common/dom.js";

export function showSeats({ seats, round, betting_seconds: seconds }, me, act) {
  if (!seats) return;
  const mine = seats.find((seat) => seat.player_id === me);
  const free = seats.filter((seat) => !seat.taken).length;
  const words = mine ? `Seat ${mine.seat}${mine.holds_shoe ? ", with the shoe" : ""}` : `${free} of ${seats.length} seats free`;
  const actions = {
    Sit: !mine && free > 0 && "/sit",
    Deal: mine?.holds_shoe && !seconds && round?.status === "open" && `/rounds/${round.round}/deal`,
    "Pass the shoe": mine?.holds_shoe && "/pass",
    Leave: mine && "/leave",
  };
  const buttons = Object.entries(actions)
    .filter(([, path]) => path)
    .map(([name, path]) => h("button", { "data-path": path, onclick: () => act(path) }, name));
  const row = h("div", { id: "seats" }, h("span", {}, words), buttons);
  if (row.isEqualNode(byId("seats"))) return;
  const hadFocus = byId("seats").contains(document.activeElement);
  show(byId("seats"), [...row.childNodes]);
  if (hadFocus) buttons[0]?.focus();
}
