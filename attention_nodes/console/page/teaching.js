// Teaching from boxes, by following, or from a find; and correcting a find.

import { boxes, onlyBox, setBoxes } from "./boxes.js";
import { byId, make, onClick, report, showOnChange } from "./dom.js";
import { ask } from "./robot.js";
import { renders, taughtObjects } from "./state.js";
import { place, setFrozen, trackName, viewer } from "./viewer.js";

const FIELDS = ["name", "parent", "instance"];
const SHOWING_S = 5;
const typed = () => Object.fromEntries(FIELDS.map((id) => [id, byId(id).value.trim()]));
const isBlank = () => !boxes.length && !byId("name").value && !byId("words").value;
let chosen = null;

// Several may run at once. None touches what the user has begun meanwhile.
async function teach(values, doing, done) {
  const row = byId("lessons").appendChild(make("li", { className: "row" }, make("progress", { ariaLabel: doing }), `${doing}…`));
  byId("advice").replaceChildren();
  try {
    const advice = await ask("teach", values);
    byId("advice").append(...advice.map((note) => make("li", {}, `“${values.name}”: ${note}.`)));
  } finally {
    row.remove();
  }
  if (viewer.frozen && viewer.view.frame === values.frame && isBlank() && !chosen && !viewer.held) setFrozen(false);
  return done;
}

export const keep = ({ label, box }) => teach({ frame: viewer.view.frame, name: label, boxes: [box] }, `Keeping “${label}”`, `Kept “${label}” as a taught object.`);

byId("teach").onsubmit = (event) => {
  event.preventDefault();
  report(async () => {
    if (!boxes.length) throw new Error("Drag a box around the object first.");
    const values = { frame: viewer.view.frame, boxes, ...typed() };
    byId("teach").reset();
    setBoxes([]);
    try {
      return await teach(values, `Teaching “${values.name}”`, `Taught “${values.name}”. Add it to the task to search for it.`);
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
onChoice("refuse", ({ label, box }) => teach({ frame: viewer.view.frame, name: label, boxes: [box], negative: true }, `Correcting “${label}”`, `Corrected “${label}”.`));
