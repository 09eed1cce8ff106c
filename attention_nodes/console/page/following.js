// What is held, and the goals to follow something or to teach it so.

import { onlyBox } from "./boxes.js";
import { attempt, button, byId, make, onClick, report, sentence, showEach, showOnChange } from "./dom.js";
import { ask } from "./robot.js";
import { renders, taughtObjects } from "./state.js";
import { keep } from "./teaching.js";
import { setFrozen, trackName, viewer } from "./viewer.js";

function showState(tag, state) {
  Object.assign(tag, { textContent: state ?? "starting", className: `tag ${{ tracking: "target", coasting: "cue" }[state] ?? ""}` });
}

function trackRow({ id, label }) {
  const latest = () => viewer.view.tracks.find((one) => one.id === id && one.label === label);
  const keeper = button("Keep", () => attempt(keeper, () => keep(latest())));
  return make("li", { className: "row" }, make("b", { className: "grow" }), make("span"), keeper, button("Follow", () => report(() => ask("follow", { track_id: id }))));
}

function goalRow({ id }) {
  const head = make("div", { className: "row" }, make("b", { className: "grow" }), make("progress"), make("span"), button("", () => report(() => ask("stop", { goal: id }))));
  return make("li", {}, head, make("div", { className: "views" }), make("ul", { className: "hint" }));
}

function showGoal(row, { name, track_id, state, progress, views, ending, advice }) {
  const [head, pictures, notes] = row.children;
  const [title, bar, tag, stop] = head.children;
  title.textContent = ending ? sentence(ending) : name ? `Teaching “${name}”` : `Following${track_id ? ` #${track_id}` : ""}`;
  Object.assign(bar, { hidden: !name || !!ending, value: progress ?? 0, ariaLabel: title.textContent });
  showState(Object.assign(tag, { hidden: !!ending }), state);
  stop.textContent = ending ? "Dismiss" : "Stop";
  showOnChange(pictures, views, () => views.map((src, n) => make("img", { src, alt: `View ${n + 1}` })));
  showOnChange(notes, advice, () => advice.map((note) => make("li", {}, sentence(note))));
}

renders(({ goals, connected, status }) => {
  const isCurrent = connected && status.camera.live && status.nodes.working_memory;
  const tracks = (isCurrent ? viewer.view?.tracks ?? [] : []).filter(({ id }) => !goals.some((goal) => goal.track_id === id && !goal.ending));
  showEach(byId("goals"), goals, ({ id }) => id, goalRow, showGoal);
  showEach(byId("tracks"), tracks.sort((a, b) => a.id - b.id), ({ id, label }) => `${id} ${label}`, trackRow, (row, track) => {
    const [title, tag, keeper, follower] = row.children;
    const isPhrase = track.label !== "unknown" && !taughtObjects().some(({ name, example_ids }) => name === track.label && example_ids.length);
    title.textContent = trackName(track);
    showState(tag, track.state);
    Object.assign(keeper, { hidden: !isPhrase || track.state !== "tracking", ariaLabel: `Keep ${trackName(track)}` });
    Object.assign(follower, { hidden: track.state === "lost", ariaLabel: `Follow ${trackName(track)}` });
  });
});

onClick("follow-box", async () => {
  await ask("follow", { box: onlyBox(), frame: viewer.view.frame });
  setFrozen(false);
});
