// Request rules, for what the debugger's interception misses: WebSockets, shared workers and a popup's start.

import { sessions } from "./sessions.js";

const { declarativeNetRequest, tabs } = chrome;
const resourceTypes = Object.values(declarativeNetRequest.ResourceType);
let queue = Promise.resolve();

// Where a session's rules hold. A popup has no id before its first request, so it is known as a tab that
// did not exist yet and was opened by one of the session's sites.
function scopes(session, openTabs) {
  const others = openTabs.filter((tab) => !session.tabs.has(tab.id));
  const theirSites = others.filter((tab) => /^https?:/.test(tab.url)).map((tab) => new URL(tab.url).hostname);
  const initiatorDomains = session.rules.sites;
  const own = { tabIds: [...session.tabs.keys()] };
  const popups = { initiatorDomains, excludedTabIds: [tabs.TAB_ID_NONE, ...openTabs.map((tab) => tab.id)] };
  const workers = { initiatorDomains, tabIds: [tabs.TAB_ID_NONE], excludedInitiatorDomains: theirSites };
  return [...(session.tabs.size ? [own] : []), ...(initiatorDomains.length ? [popups, workers] : [])];
}

function rulesOf(session, openTabs) {
  return scopes(session, openTabs).flatMap((scope) =>
    [["block", 1], ["allow", 2]].flatMap(([type, priority]) =>
      session.rules[type].map((match) => ({ priority, action: { type }, condition: { ...match, ...scope, resourceTypes } })),
    ),
  );
}

async function replaceRules() {
  const removeRuleIds = (await declarativeNetRequest.getSessionRules()).map((rule) => rule.id);
  const openTabs = await tabs.query({});
  const rules = [...sessions].flatMap((session) => rulesOf(session, openTabs));
  const addRules = rules.map((rule, index) => ({ ...rule, id: index + 1 }));
  await declarativeNetRequest.updateSessionRules({ removeRuleIds, addRules });
}

export function applyRules() {
  return (queue = queue.then(replaceRules, replaceRules));
}
