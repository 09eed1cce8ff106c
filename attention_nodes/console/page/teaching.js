// Teaching from boxes, by following, or from a find; and correcting a find.

import { boxes, onlyBox, setBoxes } from "./boxes.js";
import { byId, make, onClick, report, showOnChange } from "./dom.js";
import { correct, teach } from "./lessons.js";
import { ask } from "./robot.js";
import { renders, taughtObjects } from "./state.js";
import { place, setFrozen, trackName, viewer } from "./viewer.js";

const FIELDS = ["name", "parent", "instance"];
const SHOWING_S = 5;
const typed = () => Object.fromEntries(FIELDS.map((id) => [id, byId(id).value.trim()]));
const isBlank = () => !boxes.length && !byId("name").value && !byId("words").value;
let chosen = null;

// The picture goes live afterwards, unless the user has begun something else on it meanwhile.
async function thenLive(frame, lesson) {
  const done = await lesson;
  if (viewer.frozen && viewer.view.frame === frame && isBlank() && !chosen && !viewer.held) setFrozen(false);
  return done;
}

export async function keep({ label, box }) {
  const { frame } = viewer.view;
  await thenLive(frame, teach("teach", { frame, name: label, boxes: [box] }));
  return `Kept “${label}” as a taught object.`;
}

function refuse({ label, box }) {
  const { frame } = viewer.view;
  return thenLive(frame, correct(label, "correct", { frame, name: label, box }));
}

byId("teach").onsubmit = (event) => {
  event.preventDefault();
  report(async () => {
    if (!boxes.length) throw new Error("Drag a box around the object first.");
    const values = { frame: viewer.view.frame, boxes, ...typed() };
    byId("teach").reset();
    setBoxes([]);
    try {
      return await thenLive(values.frame, teach("teach", values));
    } catch (error) {
      if (isBlank()) for (const id of FIELDS) byId(id).value = values[id];
      if (viewer.frozen && viewer.view.frame === values.frame && !boxes.length) setBoxes(values.boxes);
      throw error;
    }
  });
};

onClick("teach-by-following", async () => {
  if (!byId("teach").reportValidity()) return;
  await ask("teach_by_following", { box: onlyBox(), frame: viewer.view.frame, seconds: SHOWING_S, ...typed() });
  byId("teach").reset();
  setFrozen(false);
  return `Turn the object slowly for ${SHOWING_S} seconds.`;
});

renders(() => {
  const names = taughtObjects().map(({ name }) => name);
  const { name } = typed();
  const alike = !names.includes(name) && names.find((one) => one.toLowerCase() === name.toLowerCase());
  byId("name-hint").textContent = alike ? `“${alike}” is taught already, and “${name}” would be another object.` : "";
  showOnChange(byId("names"), names, () => names.map((value) => make("option", { value })));
});

function choose(track) {
  const hadFocus = byId("choice").contains(document.activeElement);
  chosen = track;
  byId("choice").hidden = !track;
  byId("chosen").replaceChildren(...(track ? [place(make("div"), track.box)] : []));
  if (!track) return hadFocus && byId("freeze").focus({ preventScroll: true });
  byId("choice-text").textContent = trackName(track);
  byId("refuse").hidden = byId("keep").hidden = track.label === "unknown" || track.state !== "tracking";
  byId("follow-track").focus({ preventScroll: true });
}

function onChoice(id, work) {
  byId(id).onclick = () => report(() => {
    const track = chosen;
    choose(null);
    return work(track);
  });
}

const goLive = () => void (isBlank() && setFrozen(false));
viewer.addEventListener("freeze", () => choose(null));
viewer.addEventListener("choose", ({ detail }) => {
  if (!viewer.frozen) setFrozen(true);
  choose(detail);
});
onChoice("dismiss", goLive);
onChoice("keep", keep);
onChoice("follow-track", ({ id }) => ask("follow", { track_id: id }).then(goLive));
onChoice("refuse", refuse);
