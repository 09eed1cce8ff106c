// The taught objects with their pictures.

import { agreed, attempt, byId, make, showOnChange } from "./dom.js";
import { ask } from "./robot.js";

export const catalogue = Object.assign(new EventTarget(), { keywords: [], objects: [] });
const pictures = new Map();
let loading = Promise.resolve();

function deleteButton(properties, question, values) {
  const button = make("button", properties);
  button.onclick = async () => {
    if (!(await agreed(question, "Delete"))) return;
    attempt(button, async () => {
      await ask("forget", values);
      await refreshObjects();
      return "Deleted.";
    });
  };
  return button;
}

function example(name, id, negative) {
  const kind = negative ? "correction" : "picture";
  const image = make("img", { alt: `${name}, ${kind} ${id}` });
  loading = loading.then(async () => { // one at a time
    if (!pictures.has(id)) pictures.set(id, await ask("example", { name, example_id: id }));
    image.src = pictures.get(id);
  }).catch(() => (byId("gallery").shownKey = ""));
  const remove = deleteButton({ textContent: "×", ariaLabel: `Delete ${kind} ${id} of ${name}` }, `Delete this ${kind} of “${name}”?`, { name, example_id: id });
  return make("li", {}, image, negative ? make("span", {}, "not this") : "", remove);
}

function card({ name, parent, example_ids, negative_example_ids, caption_count }) {
  const notes = [parent && `in ${parent}`, caption_count && `${caption_count} captions`].filter(Boolean).join(", ");
  const remove = deleteButton({ className: "quiet", textContent: "Delete", ariaLabel: `Delete ${name}` }, `Delete “${name}” and all its pictures? This cannot be undone.`, { name });
  return make("article", {},
    make("div", { className: "row spread" }, make("h3", {}, name, " ", make("small", {}, notes)), remove),
    make("ul", {}, ...example_ids.map((id) => example(name, id, false)), ...negative_example_ids.map((id) => example(name, id, true))),
  );
}

export async function refreshObjects() {
  Object.assign(catalogue, await ask("objects"));
  const none = make("p", { className: "hint" }, "Nothing is taught yet. Freeze the picture and drag a box.");
  showOnChange(byId("gallery"), catalogue.objects, (objects) => (objects.length ? objects.map(card) : [none]));
  showOnChange(byId("names"), catalogue.objects, (objects) => objects.map(({ name }) => make("option", { value: name })));
  catalogue.dispatchEvent(new Event("change"));
}

byId("learn-words").onclick = () => attempt(byId("learn-words"), async () => {
  const { words, warnings } = await ask("learn_words");
  await refreshObjects();
  return [`Learned ${words.join(", ")}`, ...warnings].join("; ") + ".";
});
