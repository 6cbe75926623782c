// The topics of the help that are plain paragraphs.

import { h } from "../../common/dom.js";
import { number, t } from "../../common/language.js";
import { linkTo } from "../menu.js";

const CARDS_IN_DECK = 52;

const paragraphs = (...texts) => texts.filter(Boolean).map((text) => h("p", {}, text));

function pace({ solo, betting_seconds: seconds }) {
  if (solo) return t("help.solo");
  return seconds ? t("help.timed", { count: seconds }) : t("help.untimed");
}

export const playing = (table, session) =>
  paragraphs(
    t("help.aim"),
    session.free_play && t("help.free_play"),
    t("help.chips", { undo: t("action.undo"), repeat: t("action.repeat"), double: t("action.double") }),
    pace(table),
    !table.solo && t("help.take_back"),
    table.seats && t("help.seats"),
  );

export const cards = () => paragraphs(t("help.values"), t("help.totals"));

export const shoe = ({ rules, sandbox }) =>
  paragraphs(
    t("help.decks", { decks: rules.decks, cards: number(rules.decks * CARDS_IN_DECK) }),
    rules.burn ? t("help.burn") : t("help.no_burn"),
    rules.shuffle_every_coup ? t("help.every_coup") : t("help.cut", { cards: rules.cut_card }),
    sandbox ? t("help.sandbox") : t("help.commitment"),
    rules.beacon && t("help.beacon"),
    t("help.changes"),
  );

export const roads = () => paragraphs(t("help.roads"), t("help.beads"), t("help.derived_roads"));

export const interruptions = ({ solo, rules }) =>
  paragraphs(
    solo ? t("help.lost_solo") : t("help.lost"),
    t("help.restart"),
    t("help.void", { count: Math.ceil(rules.abandon_after_seconds / 60) }),
    t("help.complaint"),
  );

export const about = (table, session) => [
  paragraphs(t("help.risk"), t("help.version", { version: session.version, table: table.name })),
  ["terms", "privacy", "help"].map((name) => session.links[name] && h("p", {}, linkTo(name, session.links[name]))),
];
