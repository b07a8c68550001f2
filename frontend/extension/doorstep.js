// Requests to the paired Doorstep.
const PATIENCE_MS = 25_000; // Chrome stops an idle worker at 30 s

export class Unreachable extends Error {}
export class Unpaired extends Error {}

export const forgetPairing = () => chrome.storage.local.remove(["pairing", "contributes", "queue"]);

export async function call(method, path, body) {
  const { pairing } = await chrome.storage.local.get("pairing");
  if (!pairing) throw new Unpaired("The extension is not paired with a Doorstep.");
  const unreachable = new Unreachable(`Doorstep can't be reached at ${new URL(pairing.origin).host}.`);
  const response = await fetch(`${pairing.origin}/api/v1/extension/${path}`, {
    method,
    headers: { Authorization: `Bearer ${pairing.key}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    credentials: "omit",
    redirect: "error",
    signal: AbortSignal.timeout(PATIENCE_MS),
  }).catch(() => Promise.reject(unreachable));
  if (response.status === 204) return null;
  if (response.status === 413) throw new Error("This page is too large to send.");
  // Whatever isn't our JSON comes from a proxy, or from a hotel's Wi-Fi.
  const answer = await response.json().catch(() => Promise.reject(unreachable));
  if (response.ok) return answer;
  const isOurs = response.headers.get("Content-Type") === "application/problem+json";
  if (!isOurs || response.status === 429 || response.status > 500) throw unreachable;
  if (response.status !== 401) throw new Error(answer.detail);
  const revoked = "This browser's key was revoked, so nothing more is sent. Pair it again from Doorstep's Extension page.";
  await forgetPairing();
  await chrome.storage.session.set({ trouble: revoked });
  throw new Unpaired(revoked);
}
