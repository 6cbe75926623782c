// The table's name and limits, the balance, the way to the lobby, and the mark of free play.

import { byId } from "../common/dom.js";
import { figure, t } from "../common/language.js";
import { least } from "./layout.js";
import { say } from "./paint.js";

export class Header {
  constructor(game) {
    this.game = game;
    const { free_play: isFree, links } = game.session;
    if (links?.lobby) Object.assign(byId("lobby"), { href: links.lobby, hidden: false });
    if (!isFree) return;
    byId("game").classList.add("free-play");
    byId("free-play").hidden = false;
    // A dialog covers the header, so dialog.css repeats the mark on each.
    byId("game").style.setProperty("--free-play", JSON.stringify(t("free.notice")));
    byId("refill").onclick = () => game.api.post("/session/refill").then(() => game.tell(""), (error) => game.refused(error));
  }

  draw() {
    const { table, limits, session, purse, money, rack, betting } = this.game;
    const name = table.name ?? table.id;
    say("table-name", name);
    document.title = [session.free_play && t("free.mark"), name, t("page.title")].filter(Boolean).join(" · ");
    const range = limits.max
      ? `${figure(least(limits), session.currency)} – ${money(limits.max)}`
      : t("page.from", { amount: money(least(limits)) });
    say("table-limits", range);
    say("sandbox", table.sandbox ? t("page.sandbox") : "");
    say("balance", purse.balance === undefined ? "…" : purse.balance === null ? t("page.no_balance") : money(purse.balance));
    const isBroke = purse.balance < Math.max(...rack.values.slice(0, 1), least(limits)) && !betting.bets.length;
    byId("refill").hidden = !(session.free_play && isBroke && !this.game.dealer.isResultFresh);
  }
}
