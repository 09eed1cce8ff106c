// Setting the task, and what follows from it: the task graph and each object's relevance.

import { byId, make, onSubmit, showOnChange } from "./dom.js";
import { catalogue } from "./gallery.js";
import { ask } from "./robot.js";

const DEFAULT_RELEVANCE = 2;
const menu = byId("add-keyword");
const figure = (value) => value.toFixed(2);
let draft = [];
let edited = false; // while it is, another client's task does not replace the draft

function setDraft(keywords) {
  draft = keywords;
  byId("keywords").replaceChildren(...draft.map((keyword) => {
    const relevance = make("input", { type: "number", min: 0.1, max: 1000, step: "any", required: true, value: +keyword.relevance.toFixed(3), ariaLabel: `Relevance of ${keyword.name}` });
    relevance.oninput = () => ([keyword.relevance, edited] = [relevance.valueAsNumber || DEFAULT_RELEVANCE, true]);
    const remove = make("button", { type: "button", className: "quiet", ariaLabel: `Remove ${keyword.name}` }, "×");
    remove.onclick = () => {
      edited = true;
      setDraft(draft.filter((one) => one !== keyword));
      menu.focus();
    };
    const role = keyword.role === "object" ? "" : keyword.role;
    return make("div", { className: "row keyword" }, make("b", { className: "grow" }, keyword.name, " ", make("small", {}, role)), make("small", {}, "relevance"), relevance, remove);
  }));
}

catalogue.addEventListener("change", () => {
  const taught = new Set(catalogue.objects.map(({ name }) => name));
  showOnChange(menu, catalogue.keywords, (keywords) => {
    const group = (label, belongs) => make("optgroup", { label }, ...keywords.filter(belongs).map(({ name }) => make("option", { value: name }, name)));
    const groups = [
      group("Taught", ({ name }) => taught.has(name)),
      group("Classes", ({ name, role }) => !taught.has(name) && role !== "action"),
      group("Actions", ({ name, role }) => !taught.has(name) && role === "action"),
    ];
    return [make("option", { value: "" }, "Add a keyword…"), ...groups.filter((one) => one.children.length)];
  });
});

function addChosen() {
  const keyword = catalogue.keywords.find(({ name }) => name === menu.value);
  if (keyword && !draft.some(({ name }) => name === keyword.name)) {
    edited = true;
    setDraft([...draft, { ...keyword, relevance: DEFAULT_RELEVANCE }]);
  }
  menu.value = "";
}

// Arrow keys change a closed menu at each step, so with a keyboard the choice counts on Enter or on leaving it.
let stepping = false;
menu.onkeydown = ({ key }) => (stepping = key !== "Enter" && key !== " ");
menu.onkeyup = ({ key }) => key === "Enter" && addChosen();
menu.onpointerdown = () => (stepping = false);
menu.onchange = () => stepping || addChosen();
menu.onblur = addChosen;

onSubmit(byId("task"), async () => {
  await ask("set_task", { keywords: draft });
  edited = false;
  return draft.length ? "The task is set." : "There is no task: attention goes to what stands out.";
});

function branch(name, text, edges, seen) {
  seen.add(name);
  const below = edges.filter(({ source, target }) => source === name && !seen.has(target));
  const twigs = below.map((edge) => branch(edge.target, [make("small", {}, edge.relation), ` ${edge.target} `, make("small", {}, figure(edge.relevance))], edges, seen));
  return make("li", {}, ...text, twigs.length ? make("ul", {}, ...twigs) : "");
}

function verdict({ entity, relevance, relevant, cue, reason, steps }) {
  const kind = relevant ? (cue ? "cue" : "target") : "irrelevant";
  const path = steps.map((step) => make("li", {}, `${step.source} [${step.relation}] ${step.target}: × granularity ${figure(step.granularity)} × conditional ${figure(step.conditional)} × decay ${figure(step.decay)} = ${figure(step.relevance)}`));
  return make("details", {},
    make("summary", {}, make("b", {}, entity), " ", make("span", { className: `tag ${kind}` }, relevant ? `${kind} ${figure(relevance)}` : kind)),
    make("p", { className: "hint" }, reason[0].toUpperCase() + reason.slice(1) + "."),
    make("ol", { className: "hint" }, ...path),
  );
}

let shownTask;
let shownPlan;

export async function showTask(task) {
  const names = task.keywords.map(({ name }) => name).join(", ");
  byId("current-task").textContent = names ? `${task.errand ? "On a find goal for" : "Looking for"} ${names}.` : "No task: attention goes to what stands out.";
  if (JSON.stringify(task) !== shownTask && !edited) setDraft(task.keywords.map((one) => ({ ...one })));
  shownTask = JSON.stringify(task);
  const key = JSON.stringify([task, catalogue.objects]);
  if (key === shownPlan) return;
  byId("plan").hidden = !names;
  if (names) {
    const { edges, verdicts } = await ask("plan");
    const seen = new Set(task.keywords.map(({ name }) => name));
    byId("graph").replaceChildren(...task.keywords.map(({ name, relevance }) => branch(name, [make("b", {}, name), " ", make("small", {}, figure(relevance))], edges, seen)));
    byId("verdicts").replaceChildren(...verdicts.map(verdict));
  }
  shownPlan = key;
}
