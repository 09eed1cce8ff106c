// Requests to the console node, over a WebSocket that reconnects by itself.

import { sentence } from "./dom.js";

const LOST = "The connection to the robot is lost.";
const SILENT_MS = 8000;
const waiting = new Map();
let socket;
let lastId = 0;
let heardAt = 0;

function connect() {
  socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
  heardAt = Date.now();
  socket.onmessage = ({ data }) => {
    const { id, result, error } = JSON.parse(data);
    const request = waiting.get(id);
    heardAt = Date.now();
    waiting.delete(id);
    if (error) request?.reject(new Error(sentence(error)));
    else request?.resolve(result);
  };
  socket.onclose = giveUp;
}

function giveUp() {
  socket.onclose = socket.onmessage = null;
  socket.close();
  for (const request of waiting.values()) request.reject(new Error(LOST));
  waiting.clear();
  setTimeout(connect, 1000);
  // A socket is not told why it is refused. If that is the token, the page that loads now says so.
  fetch(location.href, { method: "HEAD" }).then(({ status }) => status === 401 && location.reload(), () => {});
}

export const isConnected = () => socket.readyState === WebSocket.OPEN;

export function ask(what, values = {}) {
  if (!isConnected()) return Promise.reject(new Error(LOST));
  if (!waiting.size) heardAt = Date.now();
  socket.send(JSON.stringify({ id: ++lastId, ask: what, with: values }));
  return new Promise((resolve, reject) => waiting.set(lastId, { resolve, reject }));
}

// Does the work again and again. A failure is passed on, and followed by a second's rest.
export async function repeat(restMs, work, onFailure = () => {}) {
  for (;;) {
    let rest = restMs;
    try {
      await work();
    } catch (error) {
      onFailure(error);
      rest = isConnected() ? 1000 : 250;
    }
    await new Promise((resolve) => setTimeout(resolve, rest));
  }
}

connect();
// A robot that drives out of range closes nothing.
setInterval(() => !document.hidden && waiting.size && Date.now() - heardAt > SILENT_MS && giveUp(), 1000);
