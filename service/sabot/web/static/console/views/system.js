import { heading } from "../parts.js";
export const systemView = async () => heading([], "System");
