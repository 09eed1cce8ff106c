// Boxes on the frozen frame, and what is taught from it: an object, a correction or a caption.

import { agreed, attempt, byId, make, onSubmit } from "./dom.js";
import { refreshObjects } from "./gallery.js";
import { ask } from "./robot.js";
import { place, setFrozen, viewer } from "./viewer.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LEAST_SIDE = 4;
const stage = byId("stage");
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
let boxes = [];
let corner = null;

function setBoxes(newBoxes) {
  boxes = newBoxes;
  byId("drawn").replaceChildren(...boxes.map((box) => place(make("div"), box)));
}

function pointOf(event) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  return [clamp((event.clientX - left) / width, 0, 1) * viewer.view.width, clamp((event.clientY - top) / height, 0, 1) * viewer.view.height];
}

function addBox() {
  const { width, height } = viewer.view;
  setBoxes([...boxes, [0.45 * width, 0.45 * height, 0.1 * width, 0.1 * height]]);
  stage.focus();
}

stage.onpointerdown = (event) => {
  // A finger on the live picture scrolls the page. A mouse freezes it and draws.
  if (!viewer.view || event.button || corner || event.target.closest("button") || (!viewer.frozen && event.pointerType === "touch")) return;
  if (!viewer.frozen) setFrozen(true);
  stage.setPointerCapture(event.pointerId);
  corner = pointOf(event);
  setBoxes([...boxes, [...corner, 0, 0]]);
};

stage.onpointermove = (event) => {
  if (!corner) return;
  const [x, y] = pointOf(event);
  setBoxes([...boxes.slice(0, -1), [Math.min(x, corner[0]), Math.min(y, corner[1]), Math.abs(x - corner[0]), Math.abs(y - corner[1])]]);
};

stage.onpointerup = stage.onpointercancel = (event) => {
  if (!corner) return;
  corner = null;
  setBoxes(boxes.filter(([, , width, height]) => Math.min(width, height) >= LEAST_SIDE));
  if (boxes.length && event.pointerType === "mouse") byId("name").focus();
};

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
byId("clear-boxes").onclick = () => setBoxes([]);
viewer.addEventListener("freeze", () => setBoxes([]));

async function finish(text) {
  setFrozen(false);
  await refreshObjects();
  byId("freeze").focus({ preventScroll: true });
  return text;
}

onSubmit(byId("teach"), async () => {
  if (!boxes.length) throw new Error("Drag a box around the object first.");
  const name = byId("name").value.trim();
  await ask("teach", { frame: viewer.view.frame, name, boxes, parent: byId("parent").value.trim() });
  byId("teach").reset();
  return finish(`Taught “${name}”. Add it to the task to search for it.`);
});

onSubmit(byId("caption"), async () => {
  const count = await ask("caption", { frame: viewer.view.frame, words: byId("words").value.split(/[,;]/) });
  return finish(`Captions stored: ${count}. They count once you learn from them.`);
});

viewer.addEventListener("doubt", async ({ detail: { label, box } }) => {
  setFrozen(true);
  setBoxes([box]);
  if (!(await agreed(`Is this not “${label}”? The correction is stored with its pictures.`, "It is not"))) return setFrozen(false);
  attempt(byId("freeze"), async () => {
    await ask("teach", { frame: viewer.view.frame, name: label, boxes: [box], negative: true });
    return finish(`Corrected “${label}”.`);
  });
});
