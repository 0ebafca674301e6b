// One session: its tabs, and the relay between its socket and their debuggers.

import { expectDownload } from "./downloads.js";
import { applyRules } from "./rules.js";
import { ownerOf, sessions } from "./sessions.js";

const REATTACH_TRIES = 30;
const REATTACH_MS = 100;
const STUCK_MS = 2000;
const NOWHERE = "/?lastro-dismisses-a-dialog";
const ignore = () => {};
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const closeTabs = (ids) => Promise.allSettled(ids.map((id) => chrome.tabs.remove(id)));
const rememberTabs = () => chrome.storage.session.set({ tabs: [...sessions].flatMap(({ tabs }) => [...tabs.keys()]) });

// All that a host may ask for.
const COMMANDS = {
  ping() {},

  // The DevTools commands that prepare each kind of target: {page, iframe, worker}, and a tab once it is `used`.
  prepare(session, setup) {
    session.setup = setup;
  },

  async rules(session, rules) {
    session.rules = rules;
    await applyRules();
  },

  // In a window of its own, so that the user's active tab stays the active one.
  async open(session, { width, height }) {
    const { tabs } = await chrome.windows.create({ url: "about:blank", focused: false, width, height });
    await session.adopt(tabs[0].id, "about:blank");
    session.use(tabs[0].id);
    return tabs[0].id;
  },

  async activate(session, { tabId }) {
    await chrome.tabs.update(session.own(tabId), { active: true });
    session.use(tabId);
  },

  async close(session, { tabId }) {
    session.tabs.get(session.own(tabId)).closing = true;
    await chrome.tabs.remove(tabId);
  },

  async send(session, { tabId, sessionId, method, params }) {
    await session.tabs.get(session.own(tabId)).reattached;
    return chrome.debugger.sendCommand({ tabId, sessionId: sessionId ?? undefined }, method, params);
  },
};

export class Session {
  tabs = new Map(); // by id; `followed` once the debugger has seen it ask for a document
  setup = {};
  rules = { block: [], allow: [], sites: [] };

  constructor(socket) {
    this.socket = socket;
    this.ended = new Promise((resolve) => (socket.onclose = resolve)).then(() => this.end());
    socket.onmessage = ({ data }) => this.obey(JSON.parse(data));
    sessions.add(this);
  }

  post(message) {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message));
  }

  emit(event, details) {
    this.post({ event, ...details });
  }

  async obey({ id, command, details }) {
    try {
      this.post({ id, result: await COMMANDS[command](this, details) });
    } catch (error) {
      this.post({ id, error: error.message });
    }
  }

  own(tabId) {
    if (!this.tabs.has(tabId)) throw new Error("the tab is gone");
    return tabId;
  }

  use(tabId) {
    this.tabs.get(this.own(tabId)).used = true;
    this.prepare({ tabId }, "used");
  }

  isClosing(tabId) {
    return this.socket.readyState !== WebSocket.OPEN || this.tabs.get(tabId).closing;
  }

  async adopt(tabId, url) {
    this.tabs.set(tabId, { followed: false, closing: false, used: false });
    rememberTabs();
    try {
      await Promise.all([applyRules(), this.attach(tabId)]);
      if (this.socket.readyState !== WebSocket.OPEN) throw new Error("the session has ended");
    } catch (error) {
      await closeTabs([tabId]);
      throw error;
    }
    if (this.tabs.has(tabId)) this.emit("opened", { tabId, url });
  }

  // Only the first command is awaited: Chrome holds the others back while the tab waits for a document.
  async attach(tabId) {
    const [targets] = await Promise.all([chrome.debugger.getTargets(), chrome.debugger.attach({ tabId }, "1.3")]);
    this.emit("attached", { tabId, frameId: targets.find((target) => target.tabId === tabId)?.id });
    const sent = this.prepare({ tabId }, "page");
    if (this.tabs.get(tabId)?.used) this.use(tabId);
    const stuck = setTimeout(() => this.dismissEarlyDialog(tabId).catch(ignore), STUCK_MS);
    Promise.allSettled(sent).then(() => clearTimeout(stuck));
    await sent[0];
  }

  // A dialog that opened before the debugger came cannot be answered, but the start of a navigation dismisses
  // it. `relay` aborts that navigation before it sends anything.
  async dismissEarlyDialog(tabId) {
    const { url, pendingUrl } = await chrome.tabs.get(tabId);
    if (pendingUrl || !url.startsWith("http") || this.tabs.get(tabId).followed) return;
    await chrome.debugger.sendCommand({ tabId }, "Page.navigate", { url: new URL(NOWHERE, url).href });
  }

  // Chrome drops the debugger when a frame of another extension appears, as its PDF viewer's does for a moment.
  // A tab that stays without one is out of the guard's sight, so it is closed.
  async reattach(tabId) {
    for (let tries = 0; tries < REATTACH_TRIES && this.tabs.has(tabId); tries++) {
      try {
        return await this.attach(tabId);
      } catch {
        await pause(REATTACH_MS);
      }
    }
    await closeTabs([tabId]);
  }

  prepare(target, kind) {
    const sent = (this.setup[kind] ?? []).map(([method, params]) => chrome.debugger.sendCommand(target, method, params));
    sent.forEach((each) => each.catch(ignore));
    return sent;
  }

  relay(source, method, params) {
    if (method === "Network.requestWillBeSent" && params.type === "Document") this.tabs.get(source.tabId).followed = true;
    if (params?.request?.url.endsWith(NOWHERE)) {
      const abort = { requestId: params.requestId, errorReason: "Aborted" };
      if (method === "Fetch.requestPaused") chrome.debugger.sendCommand(source, "Fetch.failRequest", abort).catch(ignore);
      return;
    }
    if (method === "Target.attachedToTarget") {
      this.prepare({ tabId: source.tabId, sessionId: params.sessionId }, params.targetInfo.type);
    } else if (method === "Page.javascriptDialogOpening" && this.isClosing(source.tabId)) {
      const accept = params.type === "beforeunload";
      chrome.debugger.sendCommand(source, "Page.handleJavaScriptDialog", { accept }).catch(ignore);
      return;
    } else if (method === "Page.downloadWillBegin") {
      expectDownload(this, params.url, params.suggestedFilename);
    }
    this.emit("devtools", { ...source, method, params });
  }

  // The rules outlast the tabs.
  async end() {
    await closeTabs([...this.tabs.keys()]);
    sessions.delete(this);
    await Promise.allSettled([rememberTabs(), applyRules()]);
  }
}

// The tabs of sessions that this worker held when it last stopped.
export async function closeLeftovers() {
  const { tabs = [] } = await chrome.storage.session.get("tabs");
  await closeTabs(tabs);
}

export function watchTabs() {
  chrome.debugger.onEvent.addListener((source, method, params) => ownerOf(source.tabId)?.relay(source, method, params));

  // "Cancel" on Chrome's banner ends the session.
  chrome.debugger.onDetach.addListener(({ tabId }, reason) => {
    const session = ownerOf(tabId);
    if (reason === "canceled_by_user") session?.socket.close();
    else if (session) session.tabs.get(tabId).reattached = session.reattach(tabId);
  });

  // Not `openerTabId`, which Chrome also gives to a tab that the user opens beside ours.
  chrome.webNavigation.onCreatedNavigationTarget.addListener(({ sourceTabId, tabId, url }) => {
    ownerOf(sourceTabId)?.adopt(tabId, url).catch(ignore);
  });

  chrome.tabs.onRemoved.addListener((tabId) => {
    const session = ownerOf(tabId);
    if (!session) return;
    session.tabs.delete(tabId);
    session.emit("closed", { tabId });
    rememberTabs();
  });

  // The rules spare the user's tabs by name, so they follow those tabs.
  const follow = () => sessions.size && applyRules().catch(ignore);
  chrome.tabs.onCreated.addListener(follow);
  chrome.tabs.onReplaced.addListener(follow);
  chrome.tabs.onUpdated.addListener((tabId, { url }) => url && !ownerOf(tabId) && follow());
}
