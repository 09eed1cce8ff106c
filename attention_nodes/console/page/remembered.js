// "Where is it?": the question to the map, its answers with the surest first, and where to look next.

import { agreed, attempt, button, byId, counted, make, sentence, showEach, showOnChange } from "./dom.js";
import { choose } from "./entry.js";
import { centreOn } from "./plan.js";
import { ask, isConnected } from "./robot.js";
import { render, renders, state } from "./state.js";
import { placeOf, standingOf, whenSeen } from "./things.js";
import { trackName } from "./viewer.js";

const MORE_ROWS = 50;
const LEAST_REST_MS = 1500;
const pictures = new Map(); // by id
let question = "";
let rows = MORE_ROWS;
let known = {}; // the robot sends only the parts that have changed
let trouble = "";
let wake = () => {};

async function refresh() {
  const asked = { question, rows };
  try {
    const news = await ask("map", asked);
    for (const [id, picture] of Object.entries(news.pictures ?? {})) pictures.set(+id, picture);
    known = { ...known, ...news, question: asked.question };
    [state.map, trouble] = [known, ""];
  } catch (error) {
    [state.map, trouble] = [null, error.message];
  }
  render();
  return asked.question === question && asked.rows === rows;
}

// A large map takes working memory a while, so it is asked less often.
async function keepAsking() {
  for (;;) {
    const started = Date.now();
    if (isConnected() && !(await refresh())) continue;
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, isConnected() ? Math.min(Math.max(LEAST_REST_MS, 3 * (Date.now() - started)), 10 * LEAST_REST_MS) : 250);
    });
  }
}

function put(text) {
  [question, rows] = [text.trim(), MORE_ROWS];
  byId("answers").scrollTop = 0;
  wake();
  render();
}

function row({ id }) {
  const text = make("span", { className: "grow" }, make("b"), make("small"), make("span"));
  return make("li", {}, make("button", { type: "button", className: "row", onclick: () => choose(id) }, make("img", { alt: "" }), text));
}

function showRow({ firstChild: control }, thing) {
  const [image, { children: [title, place, tag] }] = control.children;
  const picture = pictures.get(thing.id);
  if (picture && image.src !== picture) image.src = picture;
  title.textContent = control.ariaLabel = trackName(thing);
  place.textContent = thing.position ? placeOf(thing.position) : "no position";
  Object.assign(tag, { textContent: whenSeen(thing), className: `tag ${standingOf(thing)}` });
}

function verdict(map) {
  if (!state.connected) return "Not connected.";
  if (trouble) return trouble;
  if (map?.question !== question) return "Asking the robot…";
  if (map.refusal) return sentence(map.refusal);
  const count = map.answers.length;
  if (!count && map.caveat) return `Nothing, ${map.caveat}.`;
  const found = count ? `${counted(count, "thing")}${map.caveat ? `, ${map.caveat}` : count > 1 ? ", the surest first" : ""}.` : question ? `Nothing that is remembered fits “${question}”.` : "Nothing is remembered yet.";
  return map.reading ? `${found} Read as ${map.reading}.` : found;
}

function placeRow({ label, reason, probability, within, position }, n, places) {
  const text = sentence(reason.includes(label) || places.every((one) => one.label === label) ? reason : `for ${label}: ${reason}`);
  const chance = probability < 0.01 ? "Under 1" : Math.round(100 * probability);
  const show = button(`${n + 1}`, () => centreOn(position), { ariaLabel: `Show place ${n + 1} on the plan` });
  return make("li", { className: "row" }, show, make("span", { className: "grow" }, text, " ", make("small", {}, `${chance}% likely. Look from within ${within.toFixed(1)} m.`)));
}

function habitRows(habits) {
  const name = question;
  const forget = button("Forget these habits", async () => {
    if (await agreed(`Forget where “${name}” has been found before?`, "Forget")) attempt(forget, () => ask("clear_habits", { name }).then(wake));
  }, { className: "quiet" });
  return habits.length ? [...habits.map((one) => make("li", {}, `${one.label}: found ${one.where} in ${one.finds} of ${counted(one.of, "find")}`)), make("li", {}, forget)] : [];
}

renders(({ map, connected }) => {
  const current = connected && map?.question === question ? map : null;
  const things = new Map(current?.things.map((one) => [one.id, one]));
  const answers = current?.answers ?? [];
  Object.assign(byId("answer"), { textContent: verdict(map), className: trouble || current?.refusal ? "hint problem" : "hint" });
  showEach(byId("found"), answers.slice(0, rows).map((id) => things.get(id)), ({ id }) => id, row, showRow);
  Object.assign(byId("more"), { hidden: answers.length <= rows, textContent: `Show more (${answers.length - rows} left)` });
  showOnChange(byId("places"), current?.places ?? [], (places) => places.map(placeRow));
  showOnChange(byId("habits"), current?.habits ?? [], habitRows);
  byId("searched").textContent = current?.summary ? sentence(current.summary) : "";
});

byId("ask-where").onsubmit = (event) => {
  event.preventDefault();
  put(byId("where").value);
};
byId("where").oninput = () => byId("where").value || put("");
byId("more").onclick = () => {
  rows += MORE_ROWS;
  wake();
};
keepAsking();
