// Panels are drawn after every change of the game, and the player may be using one of their controls just then.

import { byId } from "../common/dom.js";
import { repaint } from "./paint.js";

// Like `repaint`, but the focus stays on the control with the same id, or else in the panel.
export function redraw(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  if (repaint(element, children) && focused) (byId(focused.id) ?? element.closest(".panel-body")).focus({ preventScroll: true });
}
