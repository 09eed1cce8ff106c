// Starts the page, and keeps its health line and its list of finds up to date.

import { byId, make, showOnChange } from "./dom.js";
import { refreshObjects } from "./gallery.js";
import { ask, isConnected, repeat } from "./robot.js";
import { showTask } from "./task.js";
import "./teaching.js";
import { viewer } from "./viewer.js";

const openedAt = Date.now();
let status = null;

function showTrouble(curtain, alerts) {
  Object.assign(byId("curtain"), { textContent: curtain, hidden: !curtain || viewer.frozen });
  showOnChange(byId("alerts"), alerts, (texts) => texts.map((text) => make("p", {}, text)));
}

function showStatus() {
  const { nodes, camera, settled } = status;
  const alerts = [];
  const chips = Object.entries(nodes).map(([key, node]) => {
    const name = key.replace("_", " ");
    if (!node && settled) alerts.push(`The ${name} node is missing. Check that it is running.`);
    else if (node && node.state !== "active") alerts.push(`The ${name} node is ${node.state}.`);
    // A missing peer or camera has a plainer message of its own.
    else if (node?.problem && !/^(nothing is heard|no frames arrive)/.test(node.problem)) alerts.push(`The ${name} node: ${node.problem}.`);
    return [name, !node ? (settled ? "bad" : "") : node.problem || node.state !== "active" ? "warn" : "good"];
  });
  if (nodes.salience?.paused === "true") alerts.push("The system is paused. Run “attention resume”.");
  const { rate_hz: rate, latency_ms: latency } = nodes.working_memory ?? {};
  const figures = [[`${Math.round(rate ?? 0)} frames/s`, "figure"], [`${latency ?? "–"} ms`, "figure"]];
  showOnChange(byId("health"), [...figures, ...chips], (items) => items.map(([text, className]) => make("li", { className }, text)));
  byId("namespace").textContent = status.namespace;
  const silence = settled ? `No camera: nothing arrives on ${camera.topic}.` : "Waiting for the camera…";
  showTrouble(camera.live ? "" : silence, alerts);
}

function showDisconnected() {
  status = null;
  if (Date.now() - openedAt < 1500) return;
  showOnChange(byId("health"), [], () => []);
  showTrouble("Not connected to the robot. Trying again…", []);
}

function age(seconds) {
  if (seconds === null) return "seen earlier";
  if (seconds < 1.5) return "in view";
  return seconds < 90 ? `${Math.round(seconds)} s ago` : `${Math.round(seconds / 60)} min ago`;
}

function showFound(found) {
  const rows = found.slice(0, 30).sort((a, b) => a.id - b.id).map(({ label, id, position, age_s }) => [
    `${label} #${id}`,
    position ? `${position.slice(0, 3).map((metres) => metres.toFixed(2)).join(", ")} m in ${position[3]}` : "",
    age(age_s),
  ]);
  const row = ([name, where, when]) => make("li", { className: "row" }, make("b", { className: "grow" }, name, " ", make("small", {}, where)), make("span", { className: when === "in view" ? "tag target" : "tag" }, when));
  showOnChange(byId("found"), rows, () => (rows.length ? rows.map(row) : [make("li", { className: "hint" }, "Nothing yet.")]));
}

repeat(500, async () => {
  status = await ask("status");
  showStatus();
}, () => isConnected() || showDisconnected());
repeat(300, async () => status?.task && showTask(status.task));
repeat(1000, async () => showFound(await ask("found")));

// Another client may teach at any time, and biasing's health report tells of it.
let listedAt;
repeat(300, async () => {
  const now = status ? JSON.stringify([status.nodes.biasing?.revision, !!byId("gallery").shownKey]) : undefined;
  if (status && now !== listedAt) await refreshObjects();
  listedAt = now;
});
