import help from "./help.js";
import play from "./play.js";
import recall from "./recall.js";
import refusals from "./refusals.js";
import safer from "./safer.js";

export default { ...help, ...play, ...recall, ...refusals, ...safer };
