// The nodes' health and the camera's, and the pause.

import { advise } from "./advice.js";
import { byId, make, onClick, showOnChange } from "./dom.js";
import { ask } from "./robot.js";
import { isPaused, renders } from "./state.js";
import { viewer } from "./viewer.js";

const openedAt = Date.now();
const starts = new Map(); // by node, as it was last heard
const restarts = new Map(); // by node: the time of day

// A node may be back before it is missed, so only the time of its start tells.
function noteRestart(name, started) {
  if ((starts.get(name) ?? started) !== started) {
    restarts.set(name, new Date(started / 1e6).toLocaleTimeString());
    advise("restarts", ...[...restarts].map(([node, time]) => `The ${node} node restarted at ${time}.`));
  }
  starts.set(name, started);
}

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
    if (node) noteRestart(name, node.started);
    if (!node && settled) alerts.push(`The ${name} node is missing. Check that it is running.`);
    else if (node && node.state !== "active") alerts.push(`The ${name} node is ${node.state}.`);
    // A missing peer or camera has a plainer message of its own.
    else if (node?.problem && !/^(nothing is heard|no frames arrive|waiting for)/.test(node.problem)) alerts.push(`The ${name} node: ${node.problem}.`);
    return [restarts.has(name) ? `${name} ↻ ${restarts.get(name)}` : name, !node ? (settled ? "bad" : "") : node.problem || node.state !== "active" ? "warn" : "good"];
  });
  if (isPaused()) alerts.push("The system is paused.");
  const { rate_hz: rate, latency_ms: latency } = nodes.working_memory ?? {};
  showChips([[`${Math.round(rate ?? 0)} frames/s`, "figure"], [`${latency ?? "–"} ms`, "figure"], ...chips]);
  showTrouble(camera.live ? "" : camera.settled ? `No camera: nothing arrives on ${camera.topic}.` : "Waiting for the camera…", alerts);
  byId("namespace").textContent = status.namespace;
  byId("pause").textContent = isPaused() ? "Resume" : "Pause";
});

onClick("pause", async () => void (await ask("pause", { paused: !isPaused() })));
