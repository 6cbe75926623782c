// What surrounds every view: who is signed in, the time zone, and the menu.

import { byId, h, show } from "../common/dom.js";
import { href } from "./addresses.js";
import { badge } from "./format.js";
import { choice } from "./forms.js";
import { holder } from "./keys.js";
import { allZones, chooseZone, chosenZone, setOperatorZone } from "./zones.js";

const MENU = {
  Play: { floor: "Floor", tables: "Tables" },
  Disputes: { search: "Search", approvals: "Approvals", deliveries: "Deliveries" },
  Finance: { revenue: "Revenue", audits: "Audits", exports: "Exports" },
  House: { journal: "Journal", keys: "Keys", settings: "Settings", system: "System" },
};

let shownFor = null;

export function hideFrame() {
  shownFor = null;
  show(byId("account"));
  show(byId("sections")).hidden = true;
}

function drawFrame(me, onZone, onSignOut) {
  const zones = [["", `${setOperatorZone(me.time_zone)} (default)`], ...allZones().map((each) => [each, each])];
  const onchange = ({ target }) => onZone(chooseZone(target.value));
  show(byId("account"),
    h("p", {}, h("b", {}, me.operator), me.sandbox && [" ", badge("sandbox")], h("span", { class: "muted" }, holder(me))),
    choice("Times in", "zone", zones, chosenZone() ?? "", { onchange }),
    h("button", { type: "button", onclick: onSignOut }, "Sign out"));
  const menu = h("button", { type: "button", onclick: () => (menu.ariaExpanded = String(menu.ariaExpanded !== "true")) }, "Menu");
  show(byId("sections"), menu, h("div", {}, Object.entries(MENU).map(([title, pages]) =>
    h("div", { role: "group", "aria-label": title }, h("p", { "aria-hidden": "true" }, title),
      Object.entries(pages).map(([name, text]) => h("a", { href: href(`/${name}`), "data-section": name }, text)))))).hidden = false;
}

export function showFrame(me, section, onZone, onSignOut) {
  if (shownFor !== JSON.stringify(me)) drawFrame(me, onZone, onSignOut);
  shownFor = JSON.stringify(me);
  byId("sections").firstChild.ariaExpanded = "false";
  for (const each of byId("sections").querySelectorAll("a")) each.ariaCurrent = each.dataset.section === section ? "page" : null;
}
