// "Where is it?": the remembered objects, and a plan of those that have a position.

import { byId, counted, make, showEach, showOnChange } from "./dom.js";
import { renders } from "./state.js";
import { trackName } from "./viewer.js";

const [WIDTH, HEIGHT, MARGIN] = [340, 200, 40];

function when({ in_view, restored, unconfirmed, age_s }) {
  if (in_view) return "in view";
  if (unconfirmed) return "unconfirmed";
  if (restored) return "not yet seen again";
  if (age_s === null || age_s < 0) return "seen earlier";
  return age_s < 90 ? `${age_s} s ago` : age_s < 5400 ? `${Math.round(age_s / 60)} min ago` : `${Math.round(age_s / 3600)} h ago`;
}

function details({ position, size, sightings }) {
  const metres = (values, joint) => values.slice(0, 3).map((value) => value.toFixed(2)).join(joint);
  return [position && `${metres(position, ", ")} m in ${position[3]}`, size && `${metres(size, " × ")} m`, `seen in ${counted(sightings, "frame")}`].filter(Boolean).join("; ");
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// From above, with forward at the top: x in a fixed frame, and z in the camera's.
function plan(objects) {
  const isFixed = objects.some(({ seen_from }) => seen_from);
  const frame = objects.find(({ seen_from }) => seen_from || !isFixed).position[3];
  const flat = ([x, y, z]) => (isFixed ? [-y, -x] : [x, -z]);
  const own = objects.filter(({ position }) => position[3] === frame);
  const points = [flat(own.find(({ seen_from }) => seen_from)?.seen_from ?? [0, 0, 0]), ...own.map(({ position }) => flat(position))];
  const [low, high] = [Math.min, Math.max].map((end) => [0, 1].map((axis) => end(...points.map((point) => point[axis]))));
  const zoom = Math.min(...[WIDTH, HEIGHT].map((side, axis) => (side - 2 * MARGIN) / Math.max(high[axis] - low[axis], 1)));
  const [camera, ...spots] = points.map((point) => [WIDTH, HEIGHT].map((side, axis) => side / 2 + zoom * (point[axis] - (low[axis] + high[axis]) / 2)));
  const spot = ([x, y], text, kind) => shape("g", { class: kind }, shape("circle", { cx: x, cy: y, r: 5 }), shape("text", { x, y: y - 9, "text-anchor": "middle" }, text));
  const bar = 10 ** Math.floor(Math.log10(130 / zoom));
  return [
    shape("path", { d: `M8 ${HEIGHT - 22}h${bar * zoom}` }),
    shape("text", { x: 8, y: HEIGHT - 7 }, `${bar} m, from above in ${frame}`),
    spot(camera, isFixed ? "seen from" : "camera", "camera"),
    ...own.map((one, n) => spot(spots[n], trackName(one), one.in_view ? "in-view" : "")),
  ];
}

renders(({ remembered, thumbnails }) => {
  const wanted = byId("where").value.trim().toLowerCase();
  const objects = (remembered ?? []).filter((one) => trackName(one).toLowerCase().includes(wanted)).sort((a, b) => a.id - b.id);
  const row = () => make("li", { className: "row" }, make("img", { alt: "" }), make("div", { className: "grow" }, make("b"), make("small")), make("span"));
  byId("found").dataset.empty = remembered ? "Nothing is remembered." : "Working memory does not answer.";
  showEach(byId("found"), objects, ({ id }) => id, row, ({ children: [image, text, tag] }, one) => {
    if (thumbnails[one.id] && image.src !== thumbnails[one.id]) image.src = thumbnails[one.id];
    [text.firstChild.textContent, text.lastChild.textContent] = [trackName(one), details(one)];
    Object.assign(tag, { textContent: when(one), className: one.in_view ? "tag target" : "tag" });
  });
  const placed = objects.filter(({ position }) => position).map(({ age_s, sightings, ...rest }) => rest);
  showOnChange(byId("map"), placed, () => (placed.length ? plan(placed) : []));
});
