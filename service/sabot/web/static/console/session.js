// The auditor's key, kept for this tab only.

const NAME = "sabot.console.key";
let held = null;

// A browser may refuse storage; the key then lasts until the page is loaded again.
function stored(action) {
  try {
    return action(sessionStorage);
  } catch {
    return null;
  }
}

export const currentKey = () => held ?? stored((storage) => storage.getItem(NAME));

export function keepKey(key) {
  held = key;
  stored((storage) => (key ? storage.setItem(NAME, key) : storage.removeItem(NAME)));
}

export function takeKeyFromAddress() {
  if (!location.hash.startsWith("#key=")) return;
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  history.replaceState(null, "", "#/");
  keepKey(key);
}
