// The boxes that the user draws on the frozen picture, by pointer or by keyboard.

import { button, byId, make, showOnChange } from "./dom.js";
import { place, setFrozen, viewer } from "./viewer.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LEAST_SIDE = 4;
const stage = byId("stage");
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export let boxes = [];
let corner = null;
let dragging = false;

export function setBoxes(newBoxes) {
  boxes = newBoxes;
  byId("drawn").replaceChildren(...boxes.map((box, n) => place(make("div", {}, make("span", {}, n + 1)), box)));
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

stage.onpointerdown = (event) => {
  // A finger on the live picture scrolls the page. A mouse holds the picture, and then clicks or draws.
  if (!viewer.view || event.button || corner || (!viewer.frozen && event.pointerType === "touch")) return;
  [corner, viewer.held] = [pointOf(event), true];
};

window.addEventListener("pointermove", (event) => {
  if (!corner) return;
  const [x, y] = pointOf(event);
  const box = [Math.min(x, corner[0]), Math.min(y, corner[1]), Math.abs(x - corner[0]), Math.abs(y - corner[1])];
  if (!dragging && Math.min(box[2], box[3]) < LEAST_SIDE) return;
  if (!viewer.frozen) setFrozen(true);
  stage.setPointerCapture(event.pointerId);
  setBoxes([...(dragging ? boxes.slice(0, -1) : boxes), box]);
  dragging = true;
});

for (const kind of ["pointerup", "pointercancel"]) {
  window.addEventListener(kind, (event) => {
    if (dragging) setBoxes(boxes.filter(([, , width, height]) => Math.min(width, height) >= LEAST_SIDE));
    if (dragging && event.pointerType === "mouse") byId("name").focus({ preventScroll: true });
    [corner, dragging, viewer.held] = [null, false, false];
  });
}

stage.onkeydown = (event) => {
  if (!viewer.frozen || !ARROWS[event.key]) return;
  event.preventDefault();
  if (!boxes.length) return addBox();
  const { view } = viewer;
  const [dx, dy] = ARROWS[event.key].map((sign) => (sign * view.width) / 160);
  let [x, y, width, height] = boxes.at(-1);
  if (event.shiftKey) [width, height] = [clamp(width + dx, LEAST_SIDE, view.width - x), clamp(height + dy, LEAST_SIDE, view.height - y)];
  else [x, y] = [clamp(x + dx, 0, view.width - width), clamp(y + dy, 0, view.height - height)];
  setBoxes([...boxes.slice(0, -1), [x, y, width, height]]);
};

byId("add-box").onclick = addBox;
viewer.addEventListener("freeze", () => setBoxes([]));
