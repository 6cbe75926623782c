// The rules of this table, in words.

import { t } from "../../common/language.js";
import { panel } from "../dialog.js";

export class Help {
  constructor(game) {
    this.game = game;
    this.body = panel("help", t("menu.help"), () => this.draw());
  }

  draw() {}
}
