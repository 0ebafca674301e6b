// Tells a session of the requests that its debuggers do not see: a popup's first, and those the rules block.

import { expectDownload } from "./downloads.js";
import { applyRules } from "./rules.js";
import { ownerOf, sessions } from "./sessions.js";

const NEW_TAB_MS = 5000;
const early = new Map(); // by request id: {session, url}
const newTabs = new Set();

function isAt(session, initiator) {
  const host = URL.parse(initiator ?? "")?.hostname;
  return session.rules.sites.some((site) => `.${host}`.endsWith(`.${site}`));
}

function begin({ requestId, tabId, type, method, url }) {
  const session = ownerOf(tabId);
  if (!session || type !== "main_frame" || early.get(requestId)?.url === url) return;
  early.delete(requestId);
  if (session.tabs.get(tabId).followed) return;
  early.set(requestId, { session, url });
  session.emit("requested", { requestId, tabId, method, url });
}

function redirected({ requestId, statusCode }) {
  early.get(requestId)?.session.emit("answered", { requestId, status: statusCode });
}

function finish({ requestId, url, statusCode, error }) {
  const { session } = early.get(requestId) ?? {};
  if (!early.delete(requestId)) return;
  session.emit("answered", { requestId, status: statusCode, error });
  if (!error) expectDownload(session, url);
}

function blocked({ tabId, url, initiator, type, method }) {
  const owner = ownerOf(tabId);
  const suspects = [...sessions].filter((session) => session !== owner && isAt(session, initiator));
  owner?.emit("blocked", { url });
  if (tabId === chrome.tabs.TAB_ID_NONE) suspects.forEach((session) => session.emit("blocked", { url }));

  // A new tab that is not a session's popup, but came from the same site, was taken for one: it goes again.
  if (suspects.length && type === "main_frame" && method === "GET" && newTabs.delete(tabId)) {
    applyRules().then(() => chrome.tabs.update(tabId, { url })).catch(() => {});
  }
}

export function watchRequests() {
  const documents = { urls: ["<all_urls>"], types: ["main_frame"] };
  chrome.webRequest.onBeforeRequest.addListener(begin, documents);
  chrome.webRequest.onBeforeRedirect.addListener(redirected, documents);
  chrome.webRequest.onResponseStarted.addListener(finish, documents);
  chrome.webRequest.onErrorOccurred.addListener((request) => {
    if (request.error === "net::ERR_BLOCKED_BY_CLIENT") {
      blocked(request);
      begin(request);
    }
    finish(request);
  }, { urls: ["<all_urls>"] });
  chrome.tabs.onCreated.addListener(({ id }) => {
    newTabs.add(id);
    setTimeout(() => newTabs.delete(id), NEW_TAB_MS);
  });
}
