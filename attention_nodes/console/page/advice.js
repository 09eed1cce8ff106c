// Advice and news that stay in sight until they are dismissed.

import { button, byId, make } from "./dom.js";

// It replaces earlier advice on the same subject. With no parts, it only takes that away.
export function advise(subject, ...parts) {
  const list = byId("advice");
  [...list.children].find((one) => one.subject === subject)?.remove();
  if (!parts.length) return;
  const body = make("div", { className: "grow" }, ...parts.map((part) => (typeof part === "string" ? make("p", {}, part) : part)));
  list.prepend(make("li", { className: "row", subject }, body, button("✕", () => advise(subject), { className: "quiet", ariaLabel: "Dismiss the advice" })));
  list.scrollTop = 0;
}
