// Adding a typed phrase to the task. Each has a line of its own for what became of it.

import { byId, clearNotice, make } from "./dom.js";
import { addKeyword } from "./task.js";

const field = byId("phrase");

byId("phrase-form").onsubmit = async (event) => {
  event.preventDefault();
  const name = field.value.trim();
  field.value = "";
  if (!name) return;
  clearNotice();
  for (const old of [...byId("phrases").querySelectorAll("[aria-busy=false]")].slice(0, -1)) old.remove(); // the last may be unread
  const line = byId("phrases").appendChild(make("li", { ariaBusy: "true" }, `Sending “${name}”…`));
  try {
    const repeated = await addKeyword(name);
    line.textContent = repeated ? `“${name}” is in the task already${repeated === name ? "" : `, as “${repeated}”`}.` : `“${name}” is now in the task.`;
  } catch (error) {
    Object.assign(line, { textContent: `“${name}” is not added. ${error.message}`, className: "problem" });
    field.value ||= name;
  }
  line.ariaBusy = "false";
};
