// What the launch link said, and what must outlast a reload. An embedded page may be denied storage.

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

// The token leaves the address bar, where it would be copied along with the address.
export function readLink() {
  const given = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const name = `link ${given.table}`;
  if (given.token && remember(name, given)) {
    history.replaceState(null, "", `#${new URLSearchParams({ table: given.table ?? "" })}`);
  }
  return given.token ? given : (remembered(name) ?? given);
}
