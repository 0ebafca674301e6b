// What lasts as long as the tab: the token, and the conversation.

export const kept = (name) => JSON.parse(sessionStorage.getItem(`lastro.${name}`));

export function keep(name, value) {
  try {
    sessionStorage.setItem(`lastro.${name}`, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(`lastro.${name}`); // past the quota, and the older copy would mislead
  }
}

/** Reloading drops everything that was on screen. After an expired token, the conversation is kept. */
export function signOut({ expired = false } = {}) {
  if (!expired) sessionStorage.clear();
  keep("token", null);
  keep("expired", expired);
  location.reload();
}

/** `crypto.randomUUID` is missing on plain HTTP, beyond localhost. */
export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
