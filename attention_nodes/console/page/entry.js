// One remembered thing: its pictures, evidence and history. It can be named, corrected or removed.

import { agreed, byId, counted, make, report } from "./dom.js";
import { correct, teach } from "./lessons.js";
import { centreOn, highlight } from "./plan.js";
import { ask } from "./robot.js";
import { state } from "./state.js";
import { ago, metres, placeOf, whenSeen } from "./things.js";
import { trackName } from "./viewer.js";

const NEAR_M = 1.5;
const MOST_NEIGHBOURS = 4;
const dialog = byId("entry");
let entry = null;

function neighbours({ id, position }) {
  const others = position ? (state.map?.things ?? []).filter((one) => one.id !== id && one.position?.[3] === position[3]) : [];
  const measured = others.map((one) => [Math.hypot(...[0, 1, 2].map((axis) => one.position[axis] - position[axis])), one]);
  const near = measured.filter(([distance]) => distance < NEAR_M).sort(([a], [b]) => a - b).slice(0, MOST_NEIGHBOURS);
  return near.map(([distance, one]) => `${trackName(one)} (${distance.toFixed(1)} m)`).join(", ");
}

function facts(one) {
  const doubt = one.unconfirmed && !one.in_view ? ": it was not recognised when its place was last in view" : "";
  return Object.entries({
    Now: whenSeen(one) + doubt,
    Evidence: `seen in ${counted(one.sightings, "frame")}, with a mean score of ${one.score.toFixed(2)} and a best of ${one.best_score.toFixed(2)}`,
    Place: one.position ? `${placeOf(one.position)}, give or take ${one.spread.toFixed(2)} m` : "unknown, since there was no depth",
    Size: one.size && metres(one.size, " × "),
    Near: neighbours(one),
  }).filter(([, text]) => text);
}

function history({ history: occasions, first_seen_s }) {
  return [...occasions.map(({ at_s, position }) => `Seen ${ago(at_s)} at ${placeOf(position)}`).reverse(), `First seen ${ago(first_seen_s)}`];
}

export const choose = (id) => report(async () => {
  entry = await ask("entry", { entry_id: id });
  const picture = entry.surroundings || entry.close_up;
  byId("entry-title").textContent = trackName(entry);
  Object.assign(byId("entry-picture"), { hidden: !picture, className: entry.surroundings ? "" : "close-up" }, picture && { src: picture });
  byId("entry-note").textContent = entry.surroundings ? "" : `${picture ? "Only this close-up has been kept." : "The map has no picture of it."} Its surroundings will show once it is seen again.`;
  byId("entry-facts").replaceChildren(...facts(entry).flatMap(([term, text]) => [make("dt", {}, term), make("dd", {}, text)]));
  byId("entry-history").replaceChildren(...history(entry).map((text) => make("li", {}, text)));
  byId("entry-refuse").textContent = `It is not “${entry.label}”`;
  byId("entry-locate").hidden = !entry.position;
  byId("entry-form").reset();
  highlight(entry);
  dialog.showModal();
  dialog.scrollTop = 0;
});

// The dialog closes first, since it would cover the outcome.
function leaving(work) {
  return (event) => {
    event.preventDefault();
    dialog.close();
    report(() => work(entry));
  };
}

byId("entry-close").onclick = () => dialog.close();
byId("entry-locate").onclick = leaving(({ position }) => centreOn(position));
byId("entry-form").onsubmit = leaving(({ id }) => teach("name_entry", { entry_id: id, name: byId("entry-name").value.trim() }));
byId("entry-refuse").onclick = leaving(async ({ id, label }) => {
  const done = await correct(label, "correct_entry", { entry_id: id });
  return done && `${done} Asking for that no longer gives #${id}.`;
});
byId("entry-remove").onclick = leaving(async (one) => {
  if (!(await agreed(`Remove ${trackName(one)} from the map? It comes back if it is seen again.`, "Remove"))) return;
  return (await ask("remove_entry", { entry_id: one.id })) ? `Removed ${trackName(one)}.` : `${trackName(one)} had gone already.`;
});
byId("map").addEventListener("choose", ({ detail }) => choose(detail));
