// The picture with its layer, scanpath and tracks; choosing its camera; and freezing it.

import { button, byId, legendOf, make, showEach, showOnChange } from "./dom.js";
import { ask, isConnected, repeat } from "./robot.js";
import { render, renders } from "./state.js";

const READING_MS = 2000;
export const viewer = Object.assign(new EventTarget(), { view: null, frozen: false, held: false });
export const trackName = ({ label, instance, id }) => `${label === "unknown" ? "box" : label}${instance ? ` (${instance})` : ""} #${id}`;
const stage = byId("stage");
const percent = (part, whole) => `${(100 * part) / whole}%`;
const chosenLayer = () => document.querySelector("[name=layer]:checked").value;
let notedAt = 0;

export function place(element, [x, y, width, height]) {
  const { view } = viewer;
  Object.assign(element.style, { left: percent(x, view.width), top: percent(y, view.height) });
  if (width !== undefined) Object.assign(element.style, { width: percent(width, view.width), height: percent(height, view.height) });
  element.classList.toggle("leftwards", x > 0.55 * view.width);
  element.classList.toggle("inwards", y < 0.07 * view.height);
  return element;
}

export function setFrozen(frozen) {
  viewer.frozen = frozen;
  stage.classList.toggle("frozen", frozen);
  byId("layers").disabled = byId("camera").disabled = frozen;
  byId("freeze").textContent = frozen ? "Back to live" : "Freeze to teach";
  showNotes();
  showLegend();
  viewer.dispatchEvent(new Event("freeze"));
  render();
}

function showTracks({ tracks, late }) {
  const area = ({ box }) => box[2] * box[3];
  const shown = tracks.filter(({ state }) => ["tracking", "coasting", "unsure"].includes(state)).sort((a, b) => a.id - b.id);
  showEach(byId("detections"), shown, ({ id, label }) => `${id} ${label}`, () => button(make("span")), (element, track) => {
    const doubt = late ? "late" : track.state === "tracking" ? "" : track.state;
    place(element, track.box).classList.toggle("doubt", !!doubt);
    element.style.zIndex = shown.filter((other) => area(other) > area(track)).length; // so that an inner one can be clicked
    element.firstChild.textContent = `${trackName(track)} ${doubt || track.score.toFixed(2)}${track.label === "unknown" ? "" : ` · ${track.source}`}`;
    element.onclick = () => viewer.dispatchEvent(new CustomEvent("choose", { detail: track }));
  });
}

function showNotes() {
  const notes = [...new Set(viewer.view.fixations.map(({ fate }) => fate).filter(Boolean))];
  byId("notes").textContent = notes.length ? `Passed over: ${notes.join("; ")}` : "";
  notedAt = Date.now();
}

function showLegend() {
  const { view, frozen } = viewer;
  const layer = chosenLayer();
  const missing = layer === "annotation" ? "No words to show. Caption some frames, then learn from the captions." : "Waiting for this layer…";
  const usual = frozen ? "Frozen. The robot goes on." : "Yellow: where attention went. Green: what it holds, dashed if in doubt.";
  showOnChange(byId("legend"), (layer && view?.layer?.legend) || (layer ? missing : usual), (legend) => (typeof legend === "string" ? [legend] : legendOf(legend)));
}

function show(view) {
  viewer.view = view;
  stage.style.setProperty("--shape", view.width / view.height);
  Object.assign(byId("picture"), { src: view.picture, hidden: false });
  Object.assign(byId("layer"), { hidden: !view.layer }, view.layer && { src: view.layer.picture });
  byId("scanpath").setAttribute("viewBox", `0 0 ${view.width} ${view.height}`);
  byId("scanpath").firstChild.setAttribute("points", view.fixations.map(({ x, y }) => `${x},${y}`).join(" "));
  byId("fixations").replaceChildren(...view.fixations.map(({ x, y, fate }) => place(make("i", {}, fate && make("span", {}, fate)), [x, y])));
  showTracks(view);
  if (Date.now() - notedAt > READING_MS) showNotes();
  showLegend();
  byId("freeze").disabled = false;
}

renders(({ status }) => {
  const menu = byId("camera");
  const cameras = Object.entries(status?.cameras ?? {});
  menu.hidden = cameras.length < 2;
  showEach(menu, cameras, (camera) => camera.join(), ([value, topic]) => make("option", { value }, topic));
});

const isStill = () => viewer.frozen || viewer.held;
byId("freeze").onclick = () => setFrozen(!viewer.frozen);
repeat(0, async () => {
  if (isStill() || document.hidden) return new Promise((resolve) => setTimeout(resolve, 100));
  const view = await ask("view", { layer: chosenLayer(), camera: byId("camera").value });
  if (!view) return;
  await make("img", { src: view.picture }).decode(); // so that the picture and its boxes change together
  if (!isStill()) show(view);
}, () => {
  // A console that has restarted knows only the first camera at first.
  if (isConnected()) byId("camera").value = "";
});
