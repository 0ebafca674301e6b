// Each side proves that it holds the token, and neither sends it. The host's half is `extension_link.py`.

const TIMEOUT_MS = 10000;
const bytes = (text) => new TextEncoder().encode(text);
const toHex = (buffer) => [...new Uint8Array(buffer)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
const fromHex = (text) => Uint8Array.from(String(text).match(/../g) ?? [], (pair) => parseInt(pair, 16));

export class WrongToken extends Error {}

function next(socket, type) {
  return new Promise((resolve, reject) => {
    socket.addEventListener(type, resolve, { once: true });
    socket.addEventListener("close", () => reject(new Error("closed")), { once: true });
    setTimeout(() => reject(new Error("no answer")), TIMEOUT_MS);
  });
}

export async function handshake(socket, port, token) {
  await next(socket, "open");
  const nonce = toHex(crypto.getRandomValues(new Uint8Array(16)));
  socket.send(JSON.stringify({ nonce }));
  const host = JSON.parse((await next(socket, "message")).data);

  const key = await crypto.subtle.importKey("raw", bytes(token), { name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);
  const claim = (side) => bytes(`${side} ${port} ${nonce} ${host.nonce}`);
  if (!(await crypto.subtle.verify("HMAC", key, fromHex(host.proof), claim("host")))) throw new WrongToken();
  const proof = toHex(await crypto.subtle.sign("HMAC", key, claim("extension")));
  if (socket.readyState !== WebSocket.OPEN) throw new Error("closed");
  socket.send(JSON.stringify({ proof }));
}
