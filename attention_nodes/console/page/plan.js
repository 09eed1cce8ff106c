// The map from above: what has been searched, the cameras, the things at their true size, and where to look.

import { byId, legendOf, showOnChange } from "./dom.js";
import { placeLabels } from "./labels.js";
import { renders, state } from "./state.js";
import { standingOf } from "./things.js";
import { trackName } from "./viewer.js";
import { Viewport } from "./viewport.js";

const VIEW_M = 1.5; // how far a camera's view is drawn
const PIN = 8.5; // pixels
const MOST_DRAWN = 1500;
const FIRST_ANSWERS = 3; // which get a label before anything else does
const svg = byId("map");
const viewport = new Viewport(svg, drawSoon, (target) => {
  const id = target.closest("[data-id]")?.dataset.id;
  if (id) svg.dispatchEvent(new CustomEvent("choose", { detail: +id }));
});
let [shown, scene, chosen, isDue] = [null, null, null, false];

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

// With no pose, positions are in the camera's own frame, whose z is forward.
function sceneOf({ things, answers, floor, places, question }) {
  const placed = things.filter(({ position }) => position);
  const sample = placed.find(({ is_posed }) => is_posed) ?? placed[0];
  const [frame, isPosed] = floor ? [floor.frame, true] : [sample?.position[3], sample?.is_posed];
  if (!frame) return null;
  const flat = ([x, y, z]) => (isPosed ? [x, y] : [x, z]);
  const ranks = new Map(answers.map((id, rank) => [id, rank]));
  const own = placed.filter(({ position }) => position[3] === frame).map((thing) => {
    const at = flat(thing.position);
    const corners = (thing.footprint ?? []).map(flat).map(([x, y]) => [at[0] + x, at[1] + y]);
    const reach = corners.length ? Math.hypot(corners[0][0] - at[0], corners[0][1] - at[1]) : 0;
    return { ...thing, at, corners, reach, rank: ranks.get(thing.id) ?? things.length, isAside: !!question && !ranks.has(thing.id) };
  });
  const cameras = floor?.cameras ?? (isPosed ? [] : [{ camera: frame, x: 0, y: 0, heading: Math.PI / 2, field_of_view: 0 }]);
  const pins = places.map((place, n) => ({ ...place, at: flat(place.position), number: n + 1 })).filter(({ position }) => position[3] === frame);
  return { frame, flat, question, floor: floor?.picture && floor, cameras, pins, things: own.sort((a, b) => a.rank - b.rank) };
}

// What does not answer the question may lie outside.
function extent({ things, cameras, pins, floor }) {
  const sought = things.every(({ isAside }) => isAside) ? things : things.filter(({ isAside }) => !isAside);
  const points = [...sought.flatMap(({ at, corners }) => [at, ...corners]), ...cameras.map(({ x, y }) => [x, y]), ...pins.map(({ at }) => at)];
  return floor ? [...points, floor.bounds.slice(0, 2), floor.bounds.slice(2)] : points;
}

const toScreen = (point) => viewport.toScreen(point);
const path = (points) => points.map(toScreen).join(" ");
const dot = ([cx, cy], r) => shape("circle", { cx, cy, r });

function floorShape({ picture, bounds: [left, bottom, right, top] }) {
  const [x, y] = toScreen([left, top]);
  // It is kept, since a new element would flicker while it decodes its picture.
  const image = svg.querySelector("image") ?? shape("image", { preserveAspectRatio: "none" });
  const attributes = { href: picture, x, y, width: (right - left) * viewport.scale, height: (top - bottom) * viewport.scale };
  for (const [name, value] of Object.entries(attributes)) if (image.getAttribute(name) !== value) image.setAttribute(name, value);
  return image;
}

function cameraShape({ x, y, heading, field_of_view }) {
  const rim = [-0.5, -0.25, 0, 0.25, 0.5].map((share) => heading + share * field_of_view).map((angle) => [x + VIEW_M * Math.cos(angle), y + VIEW_M * Math.sin(angle)]);
  const body = shape("path", { d: "M9 0L-7 7L-3 0L-7-7Z", transform: `translate(${toScreen([x, y])}) rotate(${(-heading * 180) / Math.PI})` });
  return shape("g", { class: "camera" }, shape("polygon", { points: path([[x, y], ...rim]) }), body);
}

function thingShape(thing) {
  const kinds = ["thing", thing.isAside && "aside", thing.id === chosen?.id && "chosen"].filter(Boolean).join(" ");
  return shape("g", { class: kinds, "data-id": thing.id, "data-standing": standingOf(thing) }, shape("polygon", { points: path(thing.corners) }), dot(toScreen(thing.at), 3.5));
}

// Beside its place, which is often that of a thing.
function pinShape({ at, x, y, text, reason }) {
  return shape("g", { class: "pin" }, shape("title", {}, reason), shape("path", { d: `M${at}L${x},${y}` }), dot([x, y], PIN), shape("text", { x, y }, text));
}

function scaleShape(frame) {
  const most = 110 / viewport.scale;
  const length = [5, 2, 1].map((digit) => digit * 10 ** Math.floor(Math.log10(most))).find((one) => one <= most);
  const y = viewport.size[1] - 26;
  return shape("g", { class: "scale" }, shape("path", { d: `M8 ${y}h${length * viewport.scale}` }), shape("text", { x: 8, y: y + 13 }, `${+length.toPrecision(1)} m, from above in ${frame}`));
}

const labelShape = ({ text, x, y, kind, id }) => shape("text", { x, y, class: `label ${kind}`, ...(id && { "data-id": id }) }, text);

function labelShapes(things, { cameras, pins, question }) {
  const named = (thing) => ({ text: trackName(thing) + (standingOf(thing) === "unconfirmed" ? " ?" : ""), at: toScreen(thing.at), kind: thing.isAside ? "aside" : standingOf(thing), id: thing.id });
  const isFirst = (thing) => thing.id === chosen?.id || (thing.rank < FIRST_ANSWERS && (question || thing.in_view));
  const pressing = [
    ...things.filter(isFirst).map(named),
    ...pins.map(({ number, reason, at }) => ({ text: `${number}`, reason, at: toScreen(at), kind: "pin", width: 2 * PIN })),
    ...cameras.map(({ camera, x, y }) => ({ text: camera || "camera", at: toScreen([x, y]), kind: "camera", gap: 10 })),
  ];
  const wishes = [...pressing.map((wish) => ({ ...wish, isPressing: true })), ...things.filter((thing) => !isFirst(thing)).map(named)];
  const [across, down] = viewport.size;
  const controls = [[0, down - 32, 190, 32], [across - 60, 0, 60, 160]]; // the scale and the buttons
  return placeLabels(wishes, viewport.size, controls).map((one) => (one.kind === "pin" ? pinShape(one) : labelShape(one)));
}

function draw() {
  isDue = false;
  const points = scene ? extent(scene) : [];
  byId("zoom").hidden = !points.length;
  byId("no-plan").hidden = !shown || points.length > 0;
  if (!points.length) return svg.replaceChildren();
  if (!viewport.isMoved) viewport.fit(points);
  const isInSight = ({ at, reach }) => toScreen(at).every((own, axis) => Math.abs(own - viewport.size[axis] / 2) < viewport.size[axis] / 2 + reach * viewport.scale);
  const things = scene.things.filter(isInSight).slice(0, MOST_DRAWN);
  const trail = (chosen?.history ?? []).filter(({ position }) => position[3] === scene.frame).map(({ position }) => scene.flat(position));
  svg.replaceChildren(
    scene.floor ? floorShape(scene.floor) : "",
    ...scene.cameras.map(cameraShape),
    shape("polyline", { class: "trail", points: path(trail) }),
    ...[...things].sort((a, b) => b.reach - a.reach).map(thingShape), // so that a mug on a table can be clicked
    ...labelShapes(things, scene),
    scaleShape(scene.frame),
  );
}

function drawSoon() {
  if (!isDue) requestAnimationFrame(draw);
  isDue = true;
}

export function highlight(entry) {
  chosen = entry;
  drawSoon();
}

export function centreOn(position) {
  if (position[3] !== scene?.frame) throw new Error(`That place is in ${position[3]}, which the plan does not show.`);
  viewport.moveTo(scene.flat(position), Math.max(viewport.scale, 150));
  svg.scrollIntoView({ block: "nearest" });
}

renders(({ connected }) => {
  const map = connected ? state.map : null;
  if (map === shown) return;
  if (map && shown && map.question !== shown.question) viewport.isMoved = false;
  [shown, scene] = [map, map && sceneOf(map)];
  if (!scene?.things.some(({ id }) => id === chosen?.id)) chosen = null;
  showOnChange(byId("ground"), map?.floor?.legend ?? [], legendOf);
  drawSoon();
});

byId("zoom-in").onclick = () => viewport.zoom(1.5);
byId("zoom-out").onclick = () => viewport.zoom(1 / 1.5);
byId("zoom-fit").onclick = () => {
  viewport.isMoved = false;
  drawSoon();
};
