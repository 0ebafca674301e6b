const field = document.querySelector("#token");

async function status() {
  const { token, verdict } = await chrome.storage.local.get();
  const { sessions } = await chrome.storage.session.get("sessions");
  if (!token) return "Not paired: there is no token.";
  if (sessions) return `Paired: ${sessions} ${sessions === 1 ? "session is" : "sessions are"} connected.`;
  if (verdict === "accepted") return "Paired. No session is open now.";
  if (verdict === "refused") return "Not paired: Lastro holds a different token. Paste it again.";
  return "Token saved. It is checked when a session starts with --executor extension.";
}

async function show() {
  document.querySelector("#status").textContent = await status();
}

document.querySelector("form").addEventListener("submit", (event) => {
  event.preventDefault();
  chrome.storage.local.set({ token: field.value.trim(), verdict: null });
});
chrome.storage.onChanged.addListener(show);
field.value ||= (await chrome.storage.local.get("token")).token ?? "";
show();
