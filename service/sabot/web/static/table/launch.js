// Reads the launch link, and stores values that must survive a reload. An embedded page may have no storage.

export function remembered(name) {
  try {
    return JSON.parse(sessionStorage.getItem(name));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

// Removes the token from the address bar, so that copying the address does not share the token.
export function readLink() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const name = `link ${given.table}`;
  if (given.token && remember(name, given)) {
    history.replaceState(null, "", `#${new URLSearchParams({ table: given.table ?? "" })}`);
  }
  return given.token ? given : (remembered(name) ?? given);
}
