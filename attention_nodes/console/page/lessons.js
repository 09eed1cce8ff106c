// What follows teaching or correcting: the wait, the advice, and a taught picture that contradicts a correction.

import { advise } from "./advice.js";
import { byId, make } from "./dom.js";
import { exampleDeleter } from "./gallery.js";
import { ask } from "./robot.js";

// Several may run at once.
async function learning(doing, request, values) {
  const row = byId("lessons").appendChild(make("li", { className: "row" }, make("progress", { ariaLabel: doing }), `${doing}…`));
  return ask(request, values).finally(() => row.remove());
}

export async function teach(request, values) {
  const { name } = values;
  const { advice, is_sought } = await learning(`Teaching “${name}”`, request, values);
  advise(`taught ${name}`, ...advice.map((note) => `“${name}”: ${note}.`));
  return `Taught “${name}”. ${is_sought ? "The task looks for it." : "Add it to the task to search for it."}`;
}

export async function correct(name, request, values) {
  const contradiction = await learning(`Correcting “${name}”`, request, values);
  if (!contradiction) return `Corrected “${name}”.`;
  const subject = `corrected ${name}`;
  const picture = make("img", { src: contradiction.picture, alt: `The picture that was taught as ${name}` });
  const remove = exampleDeleter({ name, id: contradiction.example_id }, "Delete this picture", () => advise(subject));
  remove.ariaLabel = null;
  advise(subject, `The correction is stored, but this was taught as “${name}” and looks like it. The find may come back until you delete the picture.`, make("div", { className: "row" }, picture, remove));
}
