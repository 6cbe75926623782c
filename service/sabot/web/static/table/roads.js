// The five roads. Each mark has a letter or a shape as well as a colour.

import { byId, h, show, svg } from "../common/dom.js";
import { spotName } from "../common/game-words.js";
import { t } from "../common/language.js";
import { panel } from "./dialog.js";

const [CELL, ROWS] = [10, 6];

const letter = (text, kind, y = 2) => svg("text", { class: kind, y }, text);
const badge = (text) =>
  svg("g", { class: "badge", transform: "translate(3 -3)" }, svg("circle", { r: 2.1 }), letter(text, "", 1.3));
const shape = (mark, kind) =>
  mark === "R" ? svg("circle", { class: kind, r: 3.3 }) : svg("path", { class: kind, d: "M0-4 4 0 0 4-4 0Z" });

const initial = (mark) => t(`initial.${mark}`);

const ROADS = {
  bead_plate: ({ mark }, isVerified) => [svg("circle", { class: "solid", r: 4.4 }), letter(initial(mark), "on-solid"), isVerified && badge("✓")],
  big_road: ({ mark, ties }) => [svg("circle", { class: "ring", r: 3.8 }), letter(initial(mark), "solid"), ties > 0 && badge(ties)],
  big_eye: ({ mark }) => shape(mark, "ring"),
  small: ({ mark }) => shape(mark, "solid"),
  cockroach: ({ mark }) => svg("path", { class: "ring", d: mark === "R" ? "M-3 3 3-3" : "M-3-3 3 3" }),
};

function road(name, board, isVerified) {
  const [title, draw] = [t(`road.${name}`), ROADS[name]];
  const { cells, marks } = board[name];
  const isDerived = !["bead_plate", "big_road"].includes(name);
  const columns = isDerived ? 26 : 18;
  // As on a casino's display, the oldest columns scroll away.
  const first = Math.max(0, ...cells.map((cell) => cell.column + 2 - columns));
  const across = Array.from({ length: ROWS }, (_, row) => `M0 ${row * CELL}h${columns * CELL}`);
  const down = Array.from({ length: columns }, (_, column) => `M${column * CELL} 0v${ROWS * CELL}`);
  const placed = cells.map((cell, index) => {
    const transform = `translate(${(cell.column - first + 0.5) * CELL} ${(cell.row + 0.5) * CELL})`;
    const colour = isDerived && cell.mark === "B" ? "blue" : cell.mark;
    return cell.column >= first && svg("g", { class: colour, transform }, draw(cell, isVerified(board.rounds[index])));
  });
  const label = `${title}: ${[...marks].map((mark) => (isDerived ? t(`colour.${mark}`) : initial(mark))).join(" ") || t("road.empty")}`;
  return h(
    "figure",
    { class: name },
    h("figcaption", {}, title),
    svg(
      "svg",
      { viewBox: `0 0 ${columns * CELL} ${ROWS * CELL}`, role: "img", "aria-label": label },
      svg("path", { class: "grid", d: [...across, ...down].join("") }),
      placed,
    ),
  );
}

// Applies a `roads` frame, which has each road's cells from the index `from`.
export function changedRoads(board, frame) {
  const whole = (name, { marks, from, cells }) => ({ marks, cells: [...(board?.[name].cells.slice(0, from) ?? []), ...cells] });
  return { ...frame, ...Object.fromEntries(Object.keys(ROADS).map((name) => [name, whole(name, frame[name])])) };
}

export class Roads {
  #drawn = [];

  constructor(game) {
    this.game = game;
    // A small screen has room for some of the roads or for none, so a panel has them all.
    this.inPanel = h("div", { class: "roads" });
    show(panel("scores", t("menu.roads"), () => this.draw()), this.inPanel);
  }

  draw() {
    const { board, checks, tableId } = this.game;
    if (!board) return;
    const isVerified = (round) => checks.state(tableId, round) === "verified";
    const state = [board, board.rounds.filter(isVerified).length, byId("scores").open];
    if (state.every((each, at) => each === this.#drawn[at])) return;
    this.#drawn = state;
    const count = (name) => h("span", { class: name }, `${spotName(name)} ${board.statistics[name]}`);
    const all = () => [
      h("p", { class: "counts" }, h("span", {}, t("road.shoe", { shoe: board.shoe ?? 1 })), ["player", "banker", "tie"].map(count)),
      Object.keys(ROADS).map((name) => road(name, board, isVerified)),
      h("p", { class: "muted" }, t("road.key")),
    ];
    show(byId("roads"), all());
    show(this.inPanel, byId("scores").open && all());
  }
}
