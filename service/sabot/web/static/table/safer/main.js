// Safer play: the clock, the session's net result, reality checks, limits and breaks.

import { t } from "../../common/language.js";
import { panel } from "../dialog.js";

export class Safer {
  constructor(game) {
    this.game = game;
    this.body = panel("safer", t("menu.safer"), () => this.draw());
  }

  draw() {}
}
