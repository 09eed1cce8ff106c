// Small helpers. Text reaches the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + ".";
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const button = (text, onclick, properties = {}) => make("button", { type: "button", onclick, ...properties }, text);

// Each item is a text and its colour.
export const legendOf = (items) => items.map(([text, colour]) => {
  const swatch = make("i");
  swatch.style.background = colour;
  return make("span", {}, swatch, text);
});

const READING_MS_A_LETTER = 70;
let noticeTimer;

export function tell(text, isError = false) {
  Object.assign(byId("notice"), { textContent: text, className: isError ? "shown error" : "shown" });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").className = ""), Math.max(isError ? 12000 : 6000, READING_MS_A_LETTER * text.length));
}

// An old one would pass for the outcome of what has just been asked.
export const clearNotice = () => Object.assign(byId("notice"), { textContent: "", className: "" });

// Reports the text that the work returns, or its failure.
export async function report(work) {
  clearNotice();
  try {
    const text = await work();
    if (text) tell(text);
  } catch (error) {
    tell(error.message, true);
  }
}

// Likewise, for a control that waits meanwhile. `disabled` would take the focus from it.
export async function attempt(control, work) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  await report(work);
  control.ariaBusy = "false";
}

// Returns a function that starts each work when the one before has ended, so that none is dropped or overtaken.
export function inTurns() {
  let last = Promise.resolve();
  return (work) => (last = last.then(work, work));
}

export function onClick(id, work) {
  byId(id).onclick = () => attempt(byId(id), work);
}

export function onSubmit(form, work) {
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(event.submitter ?? form, work);
  };
}

export function agreed(question, verb) {
  const dialog = byId("question");
  byId("question-text").textContent = question;
  byId("agree").textContent = verb;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

// Keeps the focus in a part of the page while that is changed: on the like control, or else on the part's section.
function keepingFocus(element, change) {
  const name = (control) => control.ariaLabel ?? control.textContent;
  const before = element.contains(document.activeElement) && document.activeElement;
  change();
  if (!before || before === document.activeElement) return;
  const like = [...element.querySelectorAll(before.tagName)].find((control) => name(control) === name(before));
  (like ?? element.closest("section")).focus({ preventScroll: true });
}

// Rebuilds only on a change, so that open details and screen readers are left alone.
export function showOnChange(element, data, build) {
  const key = JSON.stringify(data);
  if (element.shownKey !== key) keepingFocus(element, () => element.replaceChildren(...build(data)));
  element.shownKey = key;
}

// A child lasts as long as its item, so that a click or typing never falls between two updates.
export function showEach(element, items, keyOf, create, update = () => {}) {
  keepingFocus(element, () => {
    const old = new Map([...element.children].map((child) => [child.itemKey, child]));
    const children = items.map((item) => old.get(keyOf(item)) ?? Object.assign(create(item), { itemKey: keyOf(item) }));
    for (const child of old.values()) if (!children.includes(child)) child.remove();
    children.forEach((child, n) => {
      if (element.children[n] !== child) element.insertBefore(child, element.children[n] ?? null);
      update(child, items[n]);
    });
  });
}
