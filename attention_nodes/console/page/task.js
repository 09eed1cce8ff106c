// The standing task. The form shows the robot's, with the user's unsent edits on top.

import { onlyBox } from "./boxes.js";
import { button, byId, inTurns, make, onClick, report, showEach, showOnChange } from "./dom.js";
import { ask } from "./robot.js";
import { render, renders, state, taughtObjects } from "./state.js";
import { place, setFrozen, viewer } from "./viewer.js";

const DEFAULT_RELEVANCE = 2;
const SIDES = { centre: [0.25, 0.25, 0.5, 0.5], left: [0, 0, 0.5, 1], right: [0.5, 0, 0.5, 1], top: [0, 0, 1, 0.5], bottom: [0, 0.5, 1, 0.5] };
const menu = byId("add-keyword");
const edits = new Map(); // by name: a keyword, or null for one that is taken out
const offered = (name) => state.plan?.keywords.find((one) => one.name === name);
const regionOf = (task) => (task?.region.name.replace("center", "centre") || (task?.region.box[2] ? task.region.box : null));
const inTurn = inTurns();
let sent = null; // the edits that were sent, which stay until the robot shows the task that has them

function draft() {
  const standing = (state.standing?.keywords ?? []).filter(({ name }) => !state.plan?.unanswered.includes(name));
  return [...new Map([...standing.map((one) => [one.name, one]), ...edits]).values()].filter(Boolean);
}

function edit(name, keyword) {
  edits.set(name, keyword);
  render();
}

// Returns the names that were left out, each with the one that it repeats.
async function sendDraft(region = regionOf(state.standing)) {
  const [keywords, own] = [draft(), [...edits]];
  const blank = keywords.find(({ relevance }) => Number.isNaN(relevance));
  if (blank) throw new Error(`The relevance of “${blank.name}” is blank. Give it a number, such as ${DEFAULT_RELEVANCE}.`);
  if (!state.standing) throw new Error("The robot has not said yet what its task is. Try again in a moment.");
  const { id, repeats } = await ask("set_task", { keywords, region });
  sent = { own, id };
  return new Map(repeats);
}

const send = (region) => inTurn(async () => {
  await sendDraft(region);
  return draft().length ? "The task is set." : "There is no task: attention goes to what stands out.";
});

// Returns the keyword that it repeats, if it does.
export const addKeyword = (name) => inTurn(async () => {
  const isThere = draft().some((one) => one.name === name);
  if (!isThere) edits.set(name, { name, relevance: DEFAULT_RELEVANCE, role: "object" });
  try {
    const repeated = (await sendDraft()).get(name);
    if (repeated) edits.delete(name);
    return isThere ? name : repeated;
  } catch (error) {
    if (!isThere) edits.delete(name);
    throw error;
  }
});

function settleEdits({ standing, plan }) {
  if (sent && standing?.id >= sent.id) {
    for (const [name, keyword] of sent.own) if (edits.get(name) === keyword) edits.delete(name);
    sent = null;
  }
  // Noted here and not at the edit, which may come before the plan does.
  for (const [name, keyword] of plan ? edits : []) {
    if (keyword && offered(name)) keyword.wasOffered = true;
    else if (keyword?.wasOffered) edits.delete(name);
  }
}

function keywordRow({ name, role }) {
  const relevance = make("input", { type: "number", min: 0.001, max: 1000, step: "any", required: true, ariaLabel: `Relevance of ${name}` });
  relevance.oninput = () => edit(name, { ...draft().find((one) => one.name === name), relevance: relevance.valueAsNumber });
  const remove = button("✕", () => (menu.focus(), edit(name, null)), { className: "quiet", ariaLabel: `Remove ${name}` });
  return make("div", { className: "row wrap keyword" }, make("b", { className: "grow" }, name, " ", make("small", {}, role === "object" ? "" : role)), make("small", {}, "relevance"), relevance, remove, make("small", { className: "reading" }));
}

function showMenu(keywords) {
  const taught = new Set(taughtObjects().map(({ name }) => name));
  showOnChange(menu, [keywords, [...taught]], () => {
    const group = (label, belongs) => make("optgroup", { label }, ...keywords.filter(belongs).map(({ name }) => make("option", { value: name }, name)));
    const groups = [
      group("Taught", ({ name }) => taught.has(name)),
      group("Classes", ({ name, role }) => !taught.has(name) && role !== "action"),
      group("Actions", ({ name, role }) => !taught.has(name) && role === "action"),
    ];
    return [make("option", { value: "" }, "Add a keyword…"), ...groups.filter((one) => one.children.length)];
  });
}

function summary({ connected, status, task, standing, plan }) {
  if (!connected || !standing || !status.nodes.working_memory) return "Waiting for the robot to say what its task is…";
  const names = (keywords) => keywords.map(({ name }) => name).join(", ");
  const sought = (standing?.keywords ?? []).filter(({ name }) => !plan?.unanswered.includes(name));
  return [
    task?.errand ? `On a find goal for ${names(task.keywords)}. The task below comes after it.` : sought.length ? `Looking for ${names(sought)}.` : standing?.keywords.length ? "" : "No task: attention goes to what stands out.",
    plan?.unanswered.length && `Nothing taught answers ${plan.unanswered.join(", ")}.`,
    edits.size && !sent && "Your changes are not set yet.",
  ].filter(Boolean).join(" ");
}

function showRegion() {
  const [standing, current, { view }] = [regionOf(state.standing), regionOf(state.task), viewer];
  byId("region-text").textContent = !standing ? "Searching everywhere" : `Searching only ${SIDES[standing] ? `the ${standing}` : "a box"}`;
  byId("clear-region").hidden = !standing;
  const box = view && current && (SIDES[current]?.map((share, n) => share * (n % 2 ? view.height : view.width)) ?? current);
  showOnChange(byId("region"), [box, view?.width, view?.height], () => (box ? [place(make("div"), box)] : []));
}

renders(() => {
  settleEdits(state);
  byId("current-task").textContent = summary(state);
  showEach(byId("keywords"), draft(), ({ name, role }) => `${role} ${name}`, keywordRow, (row, { name, relevance }) => {
    const reading = new Map(state.plan?.readings).get(name);
    row.lastChild.textContent = reading ? `Read as ${reading}` : "";
    const field = row.querySelector("input");
    if (relevance && !(Math.abs(field.valueAsNumber - relevance) < 1e-4)) field.value = +relevance.toFixed(4);
  });
  if (state.plan) showMenu(state.plan.keywords);
  const profile = state.catalogue?.profile;
  byId("open-hint").hidden = !profile || profile === "open";
  byId("phrase").placeholder = profile === "open" ? "the red mug on the table" : "the leftmost cup";
  showRegion();
});

function addChosen() {
  const keyword = offered(menu.value);
  menu.value = "";
  if (keyword && !draft().some(({ name }) => name === keyword.name)) edit(keyword.name, { ...keyword, relevance: DEFAULT_RELEVANCE });
}

// Arrow keys change a closed menu at each step, so with a keyboard the choice counts on Enter or on leaving it.
let stepping = false;
menu.onkeydown = ({ key }) => (stepping = key !== "Enter" && key !== " ");
menu.onkeyup = ({ key }) => key === "Enter" && addChosen();
menu.onpointerdown = () => (stepping = false);
menu.onchange = () => stepping || addChosen();
menu.onblur = addChosen;

byId("task").onsubmit = (event) => {
  event.preventDefault();
  report(() => send());
};
onClick("clear-region", () => (menu.focus(), send(null)));
onClick("set-region", async () => {
  const done = await send(onlyBox());
  setFrozen(false);
  return done;
});
