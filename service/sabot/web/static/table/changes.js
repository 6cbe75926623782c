// Announces a change of the table's rules or limits, and holds betting until the player has acknowledged it.

import { byId, h, show } from "../common/dom.js";
import { odds, spotName } from "../common/game-words.js";
import { t } from "../common/language.js";
import { remember, remembered } from "./launch.js";
import { least, most } from "./layout.js";
import { repaint } from "./paint.js";

const differ = (a, b) => JSON.stringify(a) !== JSON.stringify(b);
const TOPICS = {
  drawing: "drawing",
  rounding: "rounding",
  burn: "shoe",
  cut_card: "shoe",
  shuffle_every_coup: "shoe",
  beacon: "beacon",
  abandon_after_seconds: "abandoning",
};

function* ofRules(old, now) {
  for (const name of new Set([...Object.keys(now.pays), ...Object.keys(old.pays)])) {
    const [spot, before, after] = [spotName(name), old.pays[name], now.pays[name]];
    const paying = (lines) => Object.values(lines).map(odds).join(" / ");
    if (!after) yield t("change.removed", { spot });
    else if (!before) yield t("change.added", { spot, after: paying(after) });
    else if (differ(before, after)) yield t("change.pays", { spot, before: paying(before), after: paying(after) });
    const coup = now.last_coups[name];
    if (after && coup !== old.last_coups[name]) yield coup ? t("change.last_coup", { spot, coup }) : t("change.whole_shoe", { spot });
  }
  if (old.decks !== now.decks) yield t("change.decks", { before: old.decks, after: now.decks });
  if (old.ties !== now.ties) yield t(`change.ties.${now.ties}`);
  for (const [setting, topic] of Object.entries(TOPICS)) if (differ(old[setting], now[setting])) yield t(`change.of.${topic}`);
}

function* ofLimits(old, now, spots, money) {
  const shown = (amount) => (amount ? money(amount) : t("change.no_limit"));
  for (const [code, limit] of [["change.min", least], ["change.max", most]]) {
    // With no spot, these give the limit of the whole table.
    const pair = (spot) => [shown(limit(old, spot)), shown(limit(now, spot))];
    const isTableWide = differ(...pair());
    if (isTableWide) yield t(code, { spot: t("change.table"), before: pair()[0], after: pair()[1] });
    for (const spot of spots) {
      const [before, after] = pair(spot);
      if (before !== after && differ(pair(spot), pair())) yield t(code, { spot: spotName(spot), before, after });
    }
  }
}

export class Changes {
  #lines = [];

  constructor(game) {
    const { operator, player_id: player, currency } = game.session;
    Object.assign(this, { game, name: `terms ${operator} ${game.tableId} ${currency} ${player}` });
    // It outlasts the tab, so that a change made while the player was away is announced too.
    this.accepted = remembered(this.name, "localStorage");
  }

  // Called when the table's terms are first known, and whenever they change.
  note() {
    const { table, limits, money } = this.game;
    const now = (this.current = { rules: table.rules, limits, bothHands: table.limits.both_hands });
    const old = this.accepted ?? now;
    const lines = [...ofRules(old.rules, now.rules), ...ofLimits(old.limits, limits, Object.keys(now.rules.pays), money)];
    if (old.bothHands !== now.bothHands) lines.push(t(now.bothHands ? "change.both_hands" : "change.one_hand"));
    this.#lines = [...new Set(lines)];
    if (!lines.length) return this.#accept();
    this.game.betting.slip.moves = [];
    this.game.hold("changes", true);
  }

  #accept() {
    this.#lines = [];
    remember(this.name, (this.accepted = this.current), "localStorage");
    byId("changes").close();
    this.game.hold("changes", false);
  }

  draw() {
    const [dialog, { dealer, hasOpened }] = [byId("changes"), this.game];
    // New terms come with the end of a round. Let the player see its result first.
    if (!this.#lines.length || !hasOpened || dealer.isResultFresh) return;
    if (!dialog.firstChild) {
      const accept = h("button", { class: "primary", onclick: () => this.#accept() }, t("change.accept"));
      const body = [h("ul"), h("p", {}, t("change.more")), h("p", { class: "choices" }, accept)];
      show(
        dialog,
        h("div", { class: "panel-head" }, h("h2", { id: "changes-title" }, t("change.title"))),
        h("div", { class: "panel-body", tabindex: 0, role: "group", "aria-labelledby": "changes-title" }, body),
      );
    }
    repaint(dialog.querySelector("ul"), this.#lines.map((line) => h("li", {}, line)));
    if (!dialog.open) dialog.showModal();
  }
}
