// The least score of a find.

import { byId, inTurns, report } from "./dom.js";
import { ask } from "./robot.js";
import { renders, state } from "./state.js";

const SETTLES_MS = 2500; // for which the field shows what was typed, until diagnostics tell of it
const field = byId("threshold");
const inTurn = inTurns();
let typedAt = 0;

export const threshold = () => state.status?.nodes.recognition?.threshold ?? "";

renders(() => {
  if (Date.now() - typedAt > SETTLES_MS) field.value = threshold();
});

field.oninput = () => (typedAt = Infinity);
field.onblur = () => (typedAt = Math.min(typedAt, Date.now()));
field.onchange = () => report(async () => {
  const value = field.valueAsNumber; // the step is for the arrows, and any number between may be typed
  if (!(value >= 0 && value <= 1)) throw new Error("The threshold must be a number from 0 to 1.");
  const isRaised = value > threshold() && state.held?.tracks.length;
  await inTurn(() => ask("set_threshold", { threshold: value })).finally(() => (typedAt = Date.now()));
  return `The threshold is ${value}, until the whole system is stopped.${isRaised ? " What is held already stays until its score falls well below that." : ""}`;
});
