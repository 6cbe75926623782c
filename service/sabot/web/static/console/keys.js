// Keys as people know them: by name and role.

const ROLES = ["auditor", "integrator", "admin"];
const NOT_KEYS = { "command-line": "The command line", player: "The player" };

export const isAtLeast = (role, needed) => ROLES.indexOf(role) >= ROLES.indexOf(needed);

export const keyName = (id, name) => name ?? NOT_KEYS[id] ?? (id ? `Unnamed key ${id.slice(0, 8)}` : "Sabot");

export const holder = ({ key_id: id, name, role }) => `${keyName(id, name)} (${role})`;

// Returns a function that names each of these keys. Only the journal still knows the name of a key that has ended.
// While the server cannot tell, a key is shown by its id.
export async function namesOf({ api }, ids) {
  const names = new Map();
  const wanted = new Set(ids.filter((id) => /^[0-9a-f]{16}$/.test(id)));
  try {
    for (const key of wanted.size ? (await api.get("/keys")).keys : []) names.set(key.key_id, key.name);
    await Promise.all([...wanted].filter((id) => !names.has(id)).map(async (id) => {
      const { entries } = await api.get("/journal", { subject: `key ${id}` });
      names.set(id, entries.find(({ after }) => after.name)?.after.name);
    }));
  } catch (error) {
    if (!error.isPassing) throw error;
  }
  return (id) => (wanted.has(id) && !names.has(id) ? `Key ${id.slice(0, 8)}` : keyName(id, names.get(id)));
}
