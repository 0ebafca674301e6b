// The sessions that are paired now.

export const sessions = new Set();

export const ownerOf = (tabId) => [...sessions].find((session) => session.tabs.has(tabId));
