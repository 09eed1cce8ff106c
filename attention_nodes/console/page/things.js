// How a remembered thing is put into words.

import { state } from "./state.js";

export const metres = (values, joint) => `${values.slice(0, 3).map((value) => value.toFixed(2)).join(joint)} m`;
export const placeOf = (position) => `${metres(position, ", ")} in ${position[3]}`;
export const standingOf = ({ in_view, unconfirmed, restored }) => (in_view ? "in-view" : unconfirmed ? "unconfirmed" : restored ? "restored" : "earlier");

// The time is by the camera's clock.
export function ago(seconds) {
  const age = Math.round((state.map?.now_s ?? NaN) - seconds);
  if (!(age >= 0)) return "earlier";
  const [unit, length] = age < 90 ? ["s", 1] : age < 5400 ? ["min", 60] : age < 172800 ? ["h", 3600] : ["days", 86400];
  return `${Math.round(age / length)} ${unit} ago`;
}

export const whenSeen = (thing) => ({ "in-view": "in view", unconfirmed: "unconfirmed", restored: "not yet seen again" })[standingOf(thing)] ?? `seen ${ago(thing.last_seen_s)}`;
