// Looks for Lastro's sessions on loopback, and pairs with each one that proves it holds the token.

import { watchDownloads } from "./downloads.js";
import { handshake, WrongToken } from "./handshake.js";
import { watchRequests } from "./requests.js";
import { applyRules } from "./rules.js";
import { closeLeftovers, Session, watchTabs } from "./session.js";
import { sessions } from "./sessions.js";

const POLL_MS = 1000;
const KEEP_ALIVE_MS = 20000;
const busyPorts = new Set();

// The copy in a Chromium that Lastro starts for one session has a `token` of its own in this file.
const settings = fetch("settings.json").then((response) => response.json());
const cleared = Promise.allSettled([closeLeftovers(), applyRules()]);

async function poll() {
  await cleared;
  const { ports, token } = { ...(await chrome.storage.local.get("token")), ...(await settings) };
  for (const port of token ? ports : []) {
    if (busyPorts.has(port)) continue;
    busyPorts.add(port);
    serve(port, token).finally(() => busyPorts.delete(port));
  }
}

async function serve(port, token) {
  let socket;
  try {
    // Chrome delays new WebSockets by seconds after a few have failed, so a plain request goes first.
    await fetch(`http://127.0.0.1:${port}/`, { credentials: "omit", redirect: "error", signal: AbortSignal.timeout(5000) });
    socket = new WebSocket(`ws://127.0.0.1:${port}/`);
    await handshake(socket, port, token);
  } catch (error) {
    socket?.close();
    if (error instanceof WrongToken) await chrome.storage.local.set({ verdict: "refused" });
    return;
  }
  const session = new Session(socket);
  chrome.storage.local.set({ verdict: "accepted" });
  showSessions();
  await session.ended;
  showSessions();
  if ((await settings).token) for (const { id } of await chrome.windows.getAll()) chrome.windows.remove(id);
}

function showSessions() {
  chrome.storage.session.set({ sessions: sessions.size });
  chrome.action.setBadgeText({ text: sessions.size ? String(sessions.size) : "" });
}

watchTabs();
watchRequests();
watchDownloads();
chrome.action.onClicked.addListener(() => chrome.runtime.openOptionsPage());
chrome.storage.local.onChanged.addListener(({ token }) => {
  if (!token) return;
  for (const session of sessions) session.socket.close();
  poll();
});

// Chrome stops a worker after 30 s with no message or call. Should it stop anyway, the alarm starts it again.
setInterval(() => sessions.forEach((session) => session.emit("alive")), KEEP_ALIVE_MS);
setInterval(poll, POLL_MS);
chrome.alarms.create("poll", { periodInMinutes: 0.5 });
chrome.alarms.onAlarm.addListener(poll);
chrome.runtime.onStartup.addListener(poll);
showSessions();
poll();
