// Tells what an action caused from what the page was doing anyway, by following timers and requests.
//
// `cause` is the action on whose behalf the running task works, or null. A task that an action schedules
// inherits it, and a message posted at each entry takes it back once the task and its microtasks are over.

const LONGEST_AWAITED_TIMER = 1500;
const INPUT_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick", "keydown", "keypress",
  "keyup", "beforeinput", "input", "change", "submit", "toggle", "hashchange", "popstate"];
const native = { setTimeout, clearTimeout, setInterval, requestAnimationFrame, fetch, post: MessagePort.prototype.postMessage };
const isEarly = document.readyState === "loading"; // or else the page may hold timers that we cannot follow
const usualRequests = new Set();
const channel = new MessageChannel();
let action = null;
let cause = null;
let entries = 0;

function enter(next) {
  if (action && cause !== next) noteMutations(action.observer.takeRecords());
  cause = next && next === action ? next : null;
  if (cause) native.post.call(channel.port2, ++entries);
}
channel.port1.onmessage = (event) => event.data === entries && enter(null);

const inherited = (callback, owner = cause) =>
  function (...values) {
    enter(owner);
    return callback.apply(this, values);
  };

function followed(promise, owner) {
  const resume = (value) => (enter(owner), value);
  return promise.then(resume, (error) => Promise.reject(resume(error)));
}

window.setTimeout = function (callback, delay, ...values) {
  if (typeof callback !== "function") return native.setTimeout.call(window, callback, delay);
  const owner = cause;
  const run = inherited(callback);
  const id = native.setTimeout.call(window, function (...given) {
    owner?.timers.delete(id);
    return run.apply(this, given);
  }, delay, ...values);
  owner?.timers.set(id, Number(delay) || 0);
  return id;
};
window.clearTimeout = (id) => (action?.timers.delete(id), native.clearTimeout.call(window, id));
window.setInterval = (callback, ...rest) =>
  native.setInterval.call(window, typeof callback === "function" ? inherited(callback) : callback, ...rest);
window.requestAnimationFrame = (callback) => native.requestAnimationFrame.call(window, inherited(callback));
MessagePort.prototype.postMessage = function (...values) {
  native.post.apply(this, values);
  if (cause) enter(cause); // schedulers such as React's go on in a message
};

function noteRequest(method, address) {
  const url = URL.parse(String(address), document.baseURI)?.href.split("#")[0] ?? "";
  const request = { method: String(method).toUpperCase(), url };
  if (cause) cause.requests.push(request);
  else if (action) action.background.push(url);
  else if (usualRequests.size < 500) usualRequests.add(url.split("?")[0]);
  return request;
}

// The page's own account of a request that will be judged, since the network's events may come late.
function noteTraffic({ method, url }, kind) {
  const sent = { method, url, kind };
  const isJudged = cause || (action && method !== "GET" && !usualRequests.has(url.split("?")[0]));
  if (isJudged && (kind !== "ping" || url.startsWith(`${location.origin}/`))) action.traffic.push(sent);
  return {
    answered: (status, lastHop) => Object.assign(sent, { status: status || null, url: lastHop || url }),
    failed: (wasAborted) => (sent.error = wasAborted ? "net::ERR_ABORTED" : "net::ERR_FAILED"),
  };
}

// Requests with one number sent the same thing, so the later are retries.
function noteSent(request, owner, body) {
  if (owner && !owner.bodies.has(body)) owner.bodies.set(body, owner.bodies.size);
  request.sent = owner?.bodies.get(body);
}

// Many APIs refuse with status 200 and an error at the top of a JSON body, whatever type they give it.
const mayBeJson = (type) => /json|html|plain/.test(type);
function isRefusal(body) {
  const isSet = (value) => (typeof value === "object" ? Object.keys(value ?? {}).length > 0 : !/^(0*|false|ok|none)$/i.test(value));
  return Object.entries(body ?? {}).some(([key, value]) =>
    (/^(success|sucesso|ok)$/i.test(key) && /^(false|0)$/.test(value)) ||
    (/^(errors?|erros?)$/i.test(key) && isSet(value)) ||
    (/^(status|result)$/i.test(key) && /^(error|erro|fail|failed|falha)$/i.test(value)));
}

function noteBody(request, text) {
  try {
    if (request.method !== "GET" && [JSON.parse(text)].flat().some(isRefusal)) request.refusal = clipped(text, 160);
  } catch {
    // It is not JSON.
  }
}

const sendBeacon = Navigator.prototype.sendBeacon;
Navigator.prototype.sendBeacon = function (address, body) {
  const request = noteRequest("POST", address);
  noteSent(request, cause, body);
  const isQueued = sendBeacon.apply(this, arguments);
  if (isQueued && cause) noteTraffic(request, "ping");
  return isQueued;
};

window.fetch = function (input, options) {
  const owner = cause;
  const request = noteRequest(options?.method ?? input?.method ?? "GET", input?.url ?? input);
  const reply = native.fetch.call(window, input, options);
  const traffic = noteTraffic(request, "fetch");
  reply.then(({ status, url }) => traffic.answered(status, url), (error) => traffic.failed(error?.name === "AbortError"));
  if (owner) {
    owner.reading++;
    noteSent(request, owner, options?.body ?? input);
    reply.then((response) => (mayBeJson(response.headers.get("content-type")) ? response.clone().text() : ""))
      .then((text) => noteBody(request, text), () => {})
      .finally(() => (owner.reading--, (owner.activeAt = performance.now())));
  }
  return followed(reply, owner);
};

// Work that the browser does on another thread, and that a page often awaits before it sends something.
function awaitedBy(owner, promise) {
  owner.reading++;
  return followed(promise.finally(() => (owner.reading--, (owner.activeAt = performance.now()))), owner);
}
for (const [kind, names] of [
  [Response, ["json", "text", "blob", "arrayBuffer"]],
  [Blob, ["text", "arrayBuffer"]],
  [window.SubtleCrypto, ["digest", "encrypt", "sign", "importKey", "generateKey", "deriveKey", "deriveBits"]],
]) {
  for (const name of kind ? names : []) {
    const work = kind.prototype[name];
    kind.prototype[name] = function (...values) {
      return cause ? awaitedBy(cause, work.apply(this, values)) : work.apply(this, values);
    };
  }
}

function followXhr(xhr, request, owner) {
  const traffic = noteTraffic(request, "xhr");
  const end = ({ type }) => {
    if (type === "load") traffic.answered(xhr.status, xhr.responseURL);
    else traffic.failed(type === "abort");
    if (owner) owner.activeAt = performance.now();
    listening.abort();
  };
  const listening = new AbortController();
  for (const type of ["load", "error", "timeout", "abort"]) xhr.addEventListener(type, end, { capture: true, signal: listening.signal });
  owner?.xhrs.add(xhr);
}

const onSend = new WeakMap();
const openRequest = XMLHttpRequest.prototype.open;
XMLHttpRequest.prototype.open = function (method, address) {
  const owner = cause;
  const request = noteRequest(method, address);
  for (const type of ["readystatechange", "load", "error", "loadend"]) this.addEventListener(type, () => enter(owner), true);
  this.addEventListener("load", () => {
    if (!owner || !mayBeJson(this.getResponseHeader("content-type"))) return;
    noteBody(request, typeof this.response === "string" ? this.response : JSON.stringify(this.response ?? ""));
  });
  onSend.set(this, (body) => (noteSent(request, owner, body), followXhr(this, request, owner)));
  return openRequest.apply(this, arguments);
};
const sendRequest = XMLHttpRequest.prototype.send;
XMLHttpRequest.prototype.send = function (body) {
  onSend.get(this)?.(body);
  return sendRequest.apply(this, arguments);
};

// What comes back on a socket that the action wrote to is taken for its answer.
const sendOnSocket = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
  const owner = cause;
  if (owner && !owner.timers.has(this)) {
    owner.timers.set(this, 0);
    this.addEventListener("message", () => (owner.timers.set(this, Infinity), enter(owner)), true);
  }
  return sendOnSocket.call(this, data);
};

const openWindow = window.open;
window.open = function (...values) {
  const opened = openWindow.apply(window, values);
  if (action && opened && opened !== window) action.opensTab = true;
  return opened;
};

function onInput(event) {
  if (!action || !(event.isTrusted || cause)) return;
  enter(action);
  action.lastInput = event.type;
  const [first] = event.composedPath();
  if (event.type === "click" || event.type === "submit") action.events.push(event);
  if (/^(mousedown|click)$/.test(event.type) && event.isTrusted && !action.hit) {
    const intended = [action.target, ...(action.target?.labels || [])];
    action.hit = !action.target || event.composedPath().some((each) => intended.includes(each)) ? "target" : describe(first);
  }
}
for (const type of INPUT_EVENTS) addEventListener(type, onInput, true);
addEventListener("mouseover", () => action?.hovers && enter(action), true);
// What a field does on losing the focus is no effect of the button that took it.
addEventListener("blur", (event) => action && event.composedPath()[0] !== action.target && enter(null), true);
// Nor is what a button does on taking it, such as showing a hint.
addEventListener("focus", (event) => {
  const isPressed = action?.lastInput === "mousedown" && event.composedPath()[0] === action.target;
  if (isPressed && /^(button|link)$/.test(roleOf(action.target))) enter(null);
}, true);
// A dialog is often removed only when the animation that the action started has ended.
const wasRestyled = (element) => action?.mutations.some((record) => record.attributeName && record.target === element);
for (const type of ["animationend", "transitionend"]) addEventListener(type, (event) => wasRestyled(event.target) && enter(action), true);
function isAnimating() {
  const owner = action;
  const isShort = (each) => each.playState === "running" && each.effect.getComputedTiming().endTime <= LONGEST_AWAITED_TIMER;
  if (document.getAnimations().some((each) => isShort(each) && wasRestyled(each.effect.target))) owner.animates = true;
  else if (owner.animates) native.requestAnimationFrame.call(window, () => (owner.animates = false)); // its event comes with a frame
  return Boolean(owner.animates);
}
addEventListener("error", (event) => cause && event.message && (cause.error ??= clipped(event.message, 160)));
addEventListener("unhandledrejection", ({ reason }) => {
  const isBug = reason instanceof ReferenceError || (reason instanceof TypeError && !/fetch/.test(reason.message));
  if (action?.lastInput && isBug) action.error ??= clipped(String(reason), 160);
});
addEventListener("invalid", (event) => {
  const field = event.target;
  if (action?.events.some((e) => e.type === "click")) action.invalid.push(`${describe(field)}: ${field.validationMessage}`);
}, true);
window.navigation?.addEventListener("navigate", (event) => {
  if (action && !event.destination.sameDocument) action.leaving = event;
});

api.arm = (number, hovers) => {
  action?.observer.disconnect();
  const observer = new MutationObserver(noteMutations);
  const options = { subtree: true, childList: true, attributeOldValue: true, characterDataOldValue: true };
  for (const root of [document, ...shadowRoots()]) observer.observe(root, options);
  cause = null;
  action = {
    observer, hovers, target: api.node(number), before: pageState(), activeAt: performance.now(), reading: 0,
    timers: new Map(), requests: [], background: [], events: [], invalid: [], mutations: [], appeared: new Map(),
    noisy: new Set(), traffic: [], xhrs: new Set(), bodies: new Map(),
  };
  return true;
};

// Null in a document that was not armed: the page has been replaced.
function progress() {
  if (!action) return null;
  const unhindered = action.events.filter((event) => !event.defaultPrevented);
  const aimedAt = unhindered.map((e) => (e.type === "submit" ? e.target : closest(e.target, (each) => each.matches("a[href]"))));
  const delays = [...action.timers.values()];
  return {
    quietFor: performance.now() - action.activeAt,
    busy: action.reading > 0 || [...action.xhrs].some((xhr) => xhr.readyState > xhr.UNSENT && xhr.readyState < xhr.DONE) ||
      delays.some((delay) => delay <= LONGEST_AWAITED_TIMER),
    hasTimers: delays.some(Number.isFinite) || isAnimating(),
    leaving: Boolean(action.leaving && !action.leaving.defaultPrevented),
    opensTab: Boolean(action.opensTab) || aimedAt.some((each) => each?.getAttribute("target") === "_blank"),
    downloads: aimedAt.some((each) => each?.hasAttribute("download")) || action.leaving?.downloadRequest != null,
    links: aimedAt.map((each) => each?.href?.split?.("#")[0]).filter(Boolean),
    requests: action.requests,
    traffic: action.traffic,
    background: action.background,
    usual: [...usualRequests],
    hit: action.hit ?? null,
  };
}

api.look = (withChanges) => ({ changes: withChanges ? changes() : null, progress: progress(), state: api.state() });

api.disarm = () => {
  action?.observer.disconnect();
  action = cause = null;
};
