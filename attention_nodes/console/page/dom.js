// Small helpers. Text reaches the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

let noticeTimer;

export function tell(text, isError = false) {
  Object.assign(byId("notice"), { textContent: text, className: isError ? "shown error" : "shown" });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").className = ""), isError ? 12000 : 6000);
}

// Runs what a button does, with the button disabled meanwhile, and reports the text that it returns or its failure.
export async function attempt(button, work) {
  button.disabled = true;
  try {
    tell(await work());
  } catch (error) {
    tell(error.message, true);
  } finally {
    button.disabled = false;
  }
}

export function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(form.querySelector("button:not([type])"), work);
  });
}

export function agreed(question, verb) {
  const dialog = byId("question");
  byId("question-text").textContent = question;
  byId("agree").textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

// Rebuilds only on a change, so that focus, open details and screen readers are left alone.
export function showOnChange(element, data, build) {
  const key = JSON.stringify(data);
  if (element.shownKey !== key) element.replaceChildren(...build(data));
  element.shownKey = key;
}
