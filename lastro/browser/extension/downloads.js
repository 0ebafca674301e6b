// Chrome does not say which tab a download came from, so a session claims one by the address it asked for.

const CLAIM_MS = 5000;
const HARMLESS = ["safe", "accepted", "allowlistedByPolicy", "asyncScanning", "deepScannedSafe"];
const claims = new Set(); // {session, url, name}, waiting for their download
const strays = new Set(); // downloads that may have come just before their claim
const claimed = new Map(); // by download id

function keepBriefly(set, item) {
  set.add(item);
  setTimeout(() => set.delete(item), CLAIM_MS);
}

// Chrome keeps only the start of a long data: address.
const matches = (claim, item) => claim.url.slice(0, 1000) === item.finalUrl.slice(0, 1000);

function take(claim, item) {
  for (const each of claims) if (matches(each, item)) claims.delete(each);
  strays.delete(item);
  claimed.set(item.id, claim);
  report(item.id);
}

async function report(id) {
  const [item] = await chrome.downloads.search({ id });
  const claim = claimed.get(id);
  if (!item || !claim) return;
  const path = item.state === "complete" ? item.filename : null;
  const error = item.error ?? (HARMLESS.includes(item.danger) ? null : `Chrome holds the file back (${item.danger})`);
  if (path || error) claimed.delete(id);
  claim.session.emit("download", { download: id, url: claim.url, name: claim.name, path, error });
}

// Without a name it is only a page that may turn out to be a download.
export function expectDownload(session, url, name) {
  const claim = { session, url, name };
  const item = name && [...strays].findLast((each) => matches(claim, each));
  if (item) take(claim, item);
  else keepBriefly(claims, claim);
}

export function watchDownloads() {
  chrome.downloads.onCreated.addListener((item) => {
    const claim = [...claims].findLast((each) => matches(each, item));
    if (claim) take(claim, item);
    else keepBriefly(strays, item);
  });
  chrome.downloads.onChanged.addListener(({ id }) => claimed.has(id) && report(id));
}
