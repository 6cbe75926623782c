// The key, kept for this tab only.

const NAME = "sabot.console.key";

// Used only if the browser refuses storage. A page in the back/forward cache would keep it past a later sign-out.
let unstored = null;
addEventListener("pagehide", () => (unstored = null));

export function currentKey() {
  try {
    return unstored ?? sessionStorage.getItem(NAME);
  } catch {
    return null;
  }
}

export function keepKey(key) {
  unstored = null;
  try {
    sessionStorage.removeItem(NAME);
    if (key) sessionStorage.setItem(NAME, key);
  } catch {
    unstored = key;
  }
}

export function takeKeyFromAddress() {
  if (!location.hash.startsWith("#key=")) return;
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  history.replaceState(null, "", "#/");
  keepKey(key);
}
