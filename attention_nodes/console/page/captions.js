// Adding, editing and removing captions, and learning from them.

import { advise } from "./advice.js";
import { agreed, attempt, button, byId, counted, make, onClick, onSubmit, sentence, showEach } from "./dom.js";
import { ask } from "./robot.js";
import { renders } from "./state.js";
import { setFrozen, viewer } from "./viewer.js";

const PAGE = 50;
let first = 0;
let listedFor;
let listing = false;

// Commas keep a name of several words together. With none, spaces part the words.
const wordsOf = (text) => text.split(/[,;]/.test(text) ? /[,;]/ : /\s/).map((word) => word.trim()).filter(Boolean);
const textOf = (words) => words.join(", ") + (words.length === 1 && /\s/.test(words[0]) ? "," : "");
const quoted = (words) => words.map((word) => `“${word}”`).join(", ");

const isEdited = (form) => form.elements.words.value !== form.elements.words.defaultValue;
const markEdited = (form) => (form.querySelector(".tag").hidden = !isEdited(form));

async function save(form) {
  const field = form.elements.words;
  const text = field.value;
  if (!wordsOf(text).length) throw new Error("A caption is empty. Give it words, or delete it.");
  const done = await edit(form.itemKey, wordsOf(text), `Saved ${quoted(wordsOf(text))}.`);
  field.defaultValue = text;
  markEdited(form);
  return done;
}

function row({ id, picture }) {
  const field = make("input", { name: "words", required: true, ariaLabel: "Caption", autocomplete: "off", oninput: () => markEdited(form) });
  const remove = button("Delete", async () => {
    if (await agreed(`Delete the caption ${quoted(wordsOf(field.defaultValue))}?`, "Delete")) attempt(remove, () => edit(id, [], "Deleted."));
  }, { className: "quiet" });
  const text = make("div", { className: "grow" }, field, make("span", { className: "tag doubt" }, "not saved"));
  const form = make("form", { className: "row" }, make("img", { src: picture, alt: "" }), text, make("button", { className: "quiet" }, "Save"), remove);
  onSubmit(form, () => save(form));
  return form;
}

// An edit that is not saved stays in its field.
function showRow(form, { words }) {
  const field = form.elements.words;
  if (!isEdited(form)) field.value = textOf(words);
  field.defaultValue = textOf(words);
  form.lastChild.ariaLabel = `Delete the caption ${words.join(", ")}`;
  markEdited(form);
}

const edit = (caption_id, words, done) => ask("edit_caption", { caption_id, words }).then(() => `${done} Learn from the captions to make it count.`);

async function list(cause) {
  const { total, captions } = await ask("captions", { first });
  if (first && first >= total) first -= PAGE;
  showEach(byId("captions"), captions, ({ id }) => id, row, showRow);
  byId("caption-count").textContent = counted(total, "caption");
  byId("older").hidden = total <= PAGE;
  byId("older").textContent = first + PAGE < total ? "Older" : "Newest";
  byId("older").onclick = () => (first = first + PAGE < total ? first + PAGE : 0);
  listedFor = cause;
}

renders(({ catalogue, connected }) => {
  const words = wordsOf(byId("words").value);
  byId("words-hint").textContent = words.length ? `${counted(words.length, "word")}: ${quoted(words)}` : "";
  const cause = catalogue && [catalogue.started, catalogue.revision, catalogue.changes, first].join();
  if (!connected || !cause || cause === listedFor || listing) return;
  listing = true;
  list(cause).catch(() => {}).finally(() => (listing = false)); // the header says which node is missing
});

onSubmit(byId("caption"), async () => {
  if (!viewer.view) throw new Error("There is no picture yet.");
  const text = byId("words").value;
  const count = await ask("caption", { frame: viewer.view.frame, words: wordsOf(text) });
  if (byId("words").value === text) byId("caption").reset();
  if (!byId("drawn").children.length) setFrozen(false);
  return `Captions stored: ${count}. They count once you learn from them.`;
});

onClick("learn-words", async () => {
  for (const form of [...byId("captions").children].filter(isEdited)) await save(form);
  const { words, warnings } = await ask("learn_words");
  advise("words", ...warnings.map(sentence));
  return words.length ? `Learned ${words.join(", ")}.` : "No word is known now.";
});
