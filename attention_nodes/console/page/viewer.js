// The live picture with its layer, scanpath and detections; and freezing it.

import { byId, make, showOnChange } from "./dom.js";
import { ask, repeat } from "./robot.js";

export const viewer = Object.assign(new EventTarget(), { view: null, frozen: false });
const stage = byId("stage");
const buttons = new Map();
const percent = (part, whole) => `${(100 * part) / whole}%`;
const chosenLayer = () => document.querySelector("[name=layer]:checked").value;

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
  byId("frozen").hidden = !frozen;
  byId("layers").disabled = frozen;
  byId("freeze").textContent = frozen ? "Resume" : "Freeze to teach";
  showLegend();
  viewer.dispatchEvent(new Event("freeze"));
}

function showDetections(detections) {
  // A button lasts as long as its track, or a click would fall between two frames.
  for (const [id, button] of buttons) {
    if (!detections.some((one) => one.id === id)) {
      button.remove();
      buttons.delete(id);
    }
  }
  for (const detection of detections) {
    if (!buttons.has(detection.id)) buttons.set(detection.id, byId("detections").appendChild(make("button", {}, make("span"))));
    const button = place(buttons.get(detection.id), detection.box);
    button.firstChild.textContent = `${detection.label} #${detection.id} ${detection.score.toFixed(2)}`;
    button.title = `Not “${detection.label}”? Click to correct it.`;
    button.onclick = () => viewer.dispatchEvent(new CustomEvent("doubt", { detail: detection }));
  }
}

function showLegend() {
  const { view, frozen } = viewer;
  const layer = frozen ? "" : chosenLayer();
  const missing = layer === "annotation" ? "No words to show. Caption some frames, then learn from the captions." : "Waiting for this layer…";
  const usual = frozen ? "Frozen. The robot goes on searching." : "Yellow: where attention went. Green: what it found. Click a wrong find to correct it.";
  showOnChange(byId("legend"), (layer && view?.layer?.legend) || (layer ? missing : usual), (legend) =>
    typeof legend === "string" ? [legend] : legend.map(([text, colour]) => {
      const swatch = make("i");
      swatch.style.background = colour;
      return make("span", {}, swatch, text);
    }),
  );
}

function show(view) {
  viewer.view = view;
  stage.style.setProperty("--shape", view.width / view.height);
  Object.assign(byId("picture"), { src: view.picture, hidden: false });
  Object.assign(byId("layer"), { hidden: !view.layer }, view.layer && { src: view.layer.picture });
  byId("scanpath").setAttribute("viewBox", `0 0 ${view.width} ${view.height}`);
  byId("scanpath").firstChild.setAttribute("points", view.fixations.map(({ x, y }) => `${x},${y}`).join(" "));
  byId("fixations").replaceChildren(...view.fixations.map(({ x, y, fate }) => place(make("i", {}, fate && make("span", {}, fate)), [x, y])));
  showDetections(view.detections);
  showLegend();
  byId("freeze").disabled = false;
}

byId("freeze").onclick = () => setFrozen(!viewer.frozen);
repeat(0, async () => {
  if (viewer.frozen || document.hidden) return new Promise((resolve) => setTimeout(resolve, 100));
  const view = await ask("view", { layer: chosenLayer() });
  if (!view) return;
  await make("img", { src: view.picture }).decode(); // so that the picture and its boxes change together
  if (!viewer.frozen) show(view);
});
