// The nodes' health and the camera's, and the two controls of the whole system: the pause and the threshold.

import { attempt, byId, make, onClick, showOnChange } from "./dom.js";
import { ask } from "./robot.js";
import { renders, state } from "./state.js";
import { viewer } from "./viewer.js";

const SETTLES_MS = 2500; // for which the threshold shows what was typed, until diagnostics tell of it
const openedAt = Date.now();
const threshold = byId("threshold");
const isPaused = () => state.status?.nodes.salience?.paused === "true";
let typedAt = 0;

function showTrouble(outage, alerts) {
  // A frozen picture may be drawn on, so it is not covered.
  Object.assign(byId("curtain"), { textContent: outage, hidden: !outage || viewer.frozen });
  showOnChange(byId("alerts"), outage && viewer.frozen ? [outage, ...alerts] : alerts, (texts) => texts.map((text) => make("p", {}, text)));
}

function showChips(chips) {
  showOnChange(byId("health"), chips, () => chips.map(([text, className]) => make("li", { className }, text)));
}

renders(({ connected, status }) => {
  if (!connected) {
    if (Date.now() - openedAt < 1500) return;
    showChips([["robot", "bad"]]);
    return showTrouble("Not connected to the robot. Trying again…", []);
  }
  const { nodes, camera, settled } = status;
  const alerts = [];
  const chips = Object.entries(nodes).map(([key, node]) => {
    const name = key.replace("_", " ");
    if (!node && settled) alerts.push(`The ${name} node is missing. Check that it is running.`);
    else if (node && node.state !== "active") alerts.push(`The ${name} node is ${node.state}.`);
    // A missing peer or camera has a plainer message of its own.
    else if (node?.problem && !/^(nothing is heard|no frames arrive|waiting for)/.test(node.problem)) alerts.push(`The ${name} node: ${node.problem}.`);
    return [name, !node ? (settled ? "bad" : "") : node.problem || node.state !== "active" ? "warn" : "good"];
  });
  if (isPaused()) alerts.push("The system is paused.");
  const { rate_hz: rate, latency_ms: latency } = nodes.working_memory ?? {};
  showChips([[`${Math.round(rate ?? 0)} frames/s`, "figure"], [`${latency ?? "–"} ms`, "figure"], ...chips]);
  showTrouble(camera.live ? "" : settled ? `No camera: nothing arrives on ${camera.topic}.` : "Waiting for the camera…", alerts);
  byId("namespace").textContent = status.namespace;
  byId("pause").textContent = isPaused() ? "Resume" : "Pause";
  if (Date.now() - typedAt > SETTLES_MS) threshold.value = nodes.recognition?.threshold ?? "";
});

onClick("pause", async () => void (await ask("pause", { paused: !isPaused() })));

threshold.oninput = () => (typedAt = Infinity);
threshold.onblur = () => (typedAt = Math.min(typedAt, Date.now()));
threshold.onchange = () => attempt(threshold, async () => {
  if (!threshold.reportValidity()) return;
  await ask("set_threshold", { threshold: threshold.valueAsNumber }).finally(() => (typedAt = Date.now()));
  return `The threshold is ${threshold.value}, until the nodes restart.`;
});
