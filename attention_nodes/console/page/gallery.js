// The taught objects with their pictures.

import { agreed, attempt, button, byId, counted, make, showEach, showOnChange } from "./dom.js";
import { ask } from "./robot.js";
import { renders, state } from "./state.js";

let loading = Promise.resolve();

function deleteButton(text, ariaLabel, question, values, onDeleted = () => {}) {
  const control = button(text, async () => {
    if (await agreed(question(), "Delete")) attempt(control, () => ask("forget", values).then(onDeleted).then(() => "Deleted."));
  }, { ariaLabel, className: "quiet" });
  return control;
}

const current = (name) => state.catalogue.objects.find((one) => one.name === name);

function consequences(name) {
  const { example_ids, negative_example_ids, caption_count } = current(name);
  const parts = [[example_ids.length, "picture"], [negative_example_ids.length, "correction"]].filter(([count]) => count);
  const hasCaptions = caption_count || state.status.nodes.biasing?.captions > 0;
  const own = parts.length ? ` with its ${parts.map((part) => counted(...part)).join(" and ")}` : "";
  return `Delete “${name}”${own}? It leaves the task${hasCaptions ? ", and every caption that has the word" : ""}. This cannot be undone.`;
}

const kindOf = (negative) => (negative ? "correction" : "picture");

export function exampleDeleter({ name, id, negative }, text, onDeleted) {
  const kind = kindOf(negative);
  const isLast = () => !negative && current(name)?.example_ids.length === 1 && !current(name).caption_count;
  const question = () => `Delete this ${kind} of “${name}”?${isLast() ? " It is the last, so the object and its corrections go too." : ""}`;
  return deleteButton(text, `Delete ${kind} ${id} of ${name}`, question, { name, example_id: id }, onDeleted);
}

function example(one) {
  const { name, id, negative } = one;
  return make("li", {}, make("img", { alt: `${name}, ${kindOf(negative)} ${id}` }), negative ? make("span", {}, "not this") : "", exampleDeleter(one, "Delete"));
}

function load({ firstChild: image }, { name, id }) {
  if (image.asked) return;
  image.asked = true;
  loading = loading.then(async () => image.isConnected && (image.src = await ask("example", { name, example_id: id }))) // one at a time
    .catch(() => setTimeout(() => (image.asked = false), 5000));
}

function card({ name }) {
  const remove = deleteButton("Delete", `Delete ${name}`, () => consequences(name), { name });
  return make("article", {}, make("div", { className: "row spread" }, make("h3"), remove), make("ul"));
}

function showCard(element, { name, parent, instances, example_ids, negative_example_ids, caption_count }) {
  const notes = [parent && `in ${parent}`, instances.join(", "), caption_count && counted(caption_count, "caption")].filter(Boolean).join("; ");
  showOnChange(element.querySelector("h3"), notes, () => [name, " ", make("small", {}, notes)]);
  const examples = [...example_ids, ...negative_example_ids].map((id) => ({ name, id, negative: negative_example_ids.includes(id) }));
  showEach(element.lastChild, examples, ({ id }) => id, example, load);
}

renders(({ catalogue }) => {
  if (catalogue) showEach(byId("gallery"), catalogue.objects, ({ name }) => `${catalogue.started} ${name}`, card, showCard);
});
