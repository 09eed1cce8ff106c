// What is held, and the goals to follow something or to teach it so.

import { advise } from "./advice.js";
import { onlyBox } from "./boxes.js";
import { attempt, button, byId, make, onClick, report, sentence, showEach, showOnChange } from "./dom.js";
import { ask } from "./robot.js";
import { isPaused, renders, state, taughtObjects } from "./state.js";
import { keep } from "./teaching.js";
import { threshold } from "./threshold.js";
import { setFrozen, trackName, viewer } from "./viewer.js";

// Why no state is known at present, if none is.
const outage = () => (isPaused() ? "paused" : !state.status.camera.live ? "no camera" : state.held.late ? "late" : "");
const inPicture = ({ id, label }) => viewer.view?.tracks.find((one) => one.id === id && one.label === label);

function showState(tag, own) {
  const text = outage() || (own ?? "starting");
  Object.assign(tag, { textContent: text, className: `tag ${{ tracking: "target", coasting: "doubt", unsure: "doubt", late: "doubt" }[text] ?? ""}` });
}

function trackRow(track) {
  const keeper = button("Keep", () => attempt(keeper, () => keep(inPicture(track))));
  const title = make("div", { className: "grow" }, make("b"), make("small"));
  return make("li", { className: "row" }, title, make("span"), keeper, button("Follow", () => report(() => ask("follow", { track_id: track.id }))));
}

function showTrack({ children: [{ children: [title, note] }, tag, keeper, follower] }, track) {
  const isPhrase = track.label !== "unknown" && !taughtObjects().some(({ name, example_ids }) => name === track.label && example_ids.length);
  const isBelow = track.state === "tracking" && track.score < threshold();
  title.textContent = trackName(track);
  note.textContent = isBelow ? `${track.score.toFixed(2)} is under the threshold, but a held find needs less than a new one` : "";
  showState(tag, track.state);
  Object.assign(keeper, { hidden: !isPhrase || inPicture(track)?.state !== "tracking", ariaLabel: `Keep ${trackName(track)}` });
  Object.assign(follower, { hidden: track.state === "lost", ariaLabel: `Follow ${trackName(track)}` });
}

function goalRow({ id }) {
  const head = make("div", { className: "row" }, make("b", { className: "grow" }), make("progress"), make("span"), button("", () => report(() => ask("stop", { goal: id }))));
  return make("li", {}, head, make("div", { className: "views" }));
}

function showGoal(row, { name, track_id, state: own, progress, views, ending, advice }) {
  const [head, pictures] = row.children;
  const [title, bar, tag, stop] = head.children;
  title.textContent = ending ? sentence(ending) : name ? `Teaching “${name}”` : `Following${track_id ? ` #${track_id}` : ""}`;
  Object.assign(bar, { hidden: !name || !!ending, value: progress ?? 0, ariaLabel: title.textContent });
  showState(Object.assign(tag, { hidden: !!ending }), own);
  stop.textContent = ending ? "Dismiss" : "Stop";
  showOnChange(pictures, views, () => views.map((src, n) => make("img", { src, alt: `View ${n + 1}` })));
  if (advice.length && !row.hasAdvised) advise(`taught ${name}`, ...[ending, ...advice].map(sentence));
  row.hasAdvised = advice.length > 0;
}

renders(({ goals, held }) => {
  const tracks = (held?.tracks ?? []).filter(({ id }) => !goals.some((goal) => goal.track_id === id && !goal.ending));
  showEach(byId("goals"), goals, ({ id }) => id, goalRow, showGoal);
  showEach(byId("tracks"), tracks.sort((a, b) => a.id - b.id), ({ id, label }) => `${id} ${label}`, trackRow, showTrack);
  for (const id of ["follow-box", "teach-by-following"]) {
    Object.assign(byId(id), { disabled: !!viewer.view?.camera, title: viewer.view?.camera ? "A box can be followed only in the first camera" : "" });
  }
});

onClick("follow-box", async () => {
  await ask("follow", { box: onlyBox(), frame: viewer.view.frame });
  setFrozen(false);
});
