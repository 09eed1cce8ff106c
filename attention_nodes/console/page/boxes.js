// The boxes that the user draws on the frozen picture, by pointer or by keyboard.

import { button, byId, make, showOnChange } from "./dom.js";
import { place, setFrozen, viewer } from "./viewer.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LEAST_SIDE = 4;
const stage = byId("stage");
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export let boxes = [];
let drag = null; // where it began, which box it changes, and how

export function setBoxes(newBoxes) {
  boxes = newBoxes;
  byId("drawn").replaceChildren(...boxes.map((box, n) => place(make("div", { number: n }, make("span", {}, n + 1), make("i")), box)));
  showOnChange(byId("boxes"), boxes, () => boxes.map((box, n) =>
    button(`${n + 1}: ${Math.round(box[2])}×${Math.round(box[3])} ✕`, () => setBoxes(boxes.filter((one) => one !== box)), { ariaLabel: `Remove box ${n + 1}` }),
  ));
}

export function onlyBox() {
  if (boxes.length !== 1) throw new Error(boxes.length ? "This takes one box. Remove the others." : "Drag a box on the picture first.");
  return boxes[0];
}

function pointOf(event) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  return [clamp((event.clientX - left) / width, 0, 1) * viewer.view.width, clamp((event.clientY - top) / height, 0, 1) * viewer.view.height];
}

function addBox() {
  if (!viewer.view) return;
  if (!viewer.frozen) setFrozen(true);
  const { width, height } = viewer.view;
  setBoxes([...boxes, [0.45 * width, 0.45 * height, 0.1 * width, 0.1 * height]]);
  stage.focus();
}

const between = (a, b) => [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.abs(a[0] - b[0]), Math.abs(a[1] - b[1])];

function moved([x, y, width, height], dx, dy) {
  return [clamp(x + dx, 0, viewer.view.width - width), clamp(y + dy, 0, viewer.view.height - height), width, height];
}

function resized([x, y, width, height], dx, dy) {
  return [x, y, clamp(width + dx, LEAST_SIDE, viewer.view.width - x), clamp(height + dy, LEAST_SIDE, viewer.view.height - y)];
}

stage.onpointerdown = (event) => {
  // A finger on the live picture scrolls the page. A mouse holds the picture, and then clicks or draws.
  if (!viewer.view || event.button || drag || (!viewer.frozen && event.pointerType === "touch")) return;
  const number = event.target.closest("#drawn div")?.number ?? boxes.length;
  drag = { start: pointOf(event), number, box: boxes[number], change: event.target.matches("#drawn i") ? resized : moved, hasBegun: false };
  viewer.held = true;
};

window.addEventListener("pointermove", (event) => {
  if (!drag) return;
  const [{ start, number, box: old, change }, point] = [drag, pointOf(event)];
  const box = old ? change(old, point[0] - start[0], point[1] - start[1]) : between(start, point);
  if (!drag.hasBegun && Math.min(box[2], box[3]) < LEAST_SIDE) return;
  if (!viewer.frozen) setFrozen(true);
  stage.setPointerCapture(event.pointerId);
  setBoxes([...boxes.slice(0, number), box, ...boxes.slice(number + 1)]);
  drag.hasBegun = true;
});

for (const kind of ["pointerup", "pointercancel"]) {
  window.addEventListener(kind, (event) => {
    if (drag?.hasBegun) setBoxes(boxes.filter(([, , width, height]) => Math.min(width, height) >= LEAST_SIDE));
    if (drag?.hasBegun && event.pointerType === "mouse") byId("name").focus({ preventScroll: true });
    [drag, viewer.held] = [null, false];
  });
}

stage.onkeydown = (event) => {
  if (!viewer.frozen || !ARROWS[event.key]) return;
  event.preventDefault();
  if (!boxes.length) return addBox();
  const [dx, dy] = ARROWS[event.key].map((sign) => (sign * viewer.view.width) / 160);
  setBoxes([...boxes.slice(0, -1), (event.shiftKey ? resized : moved)(boxes.at(-1), dx, dy)]);
};

byId("add-box").onclick = addBox;
viewer.addEventListener("freeze", () => setBoxes([]));
