// The robot's state, which is all that the page renders. Only the user's unfinished work is the page's own.

import { ask, isConnected, repeat } from "./robot.js";

export const state = { connected: false, status: null, task: null, standing: null, catalogue: null, plan: null, held: null, map: null, goals: [] };
export const taughtObjects = () => state.catalogue?.objects ?? [];
export const isPaused = () => state.status?.nodes.salience?.paused === "true";
const renderers = [];

export const renders = (renderer) => renderers.push(renderer);

export function render() {
  for (const renderer of renderers) renderer(state);
}

export function start() {
  repeat(250, async () => {
    Object.assign(state, await ask("status"), { connected: true });
    render();
  }, () => {
    if (isConnected()) return;
    Object.assign(state, { connected: false, held: null, goals: [] });
    render();
  });
}
