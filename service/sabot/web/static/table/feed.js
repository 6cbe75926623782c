// Follows a table's feed while the page is open. EventSource is not used: it cannot detect a silent connection.

import { pause } from "../common/api.js";

// The server writes at least every five seconds.
const SILENCE_MS = 12000;

async function listen(api, path, { onOpen, onEvent }) {
  const hangUp = new AbortController();
  let watchdog = setTimeout(() => hangUp.abort(), SILENCE_MS);
  try {
    const response = await api.send(`${path}/feed`, { signal: hangUp.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    onOpen();
    for (let rest = "", read; !(read = await reader.read()).done; ) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => hangUp.abort(), SILENCE_MS);
      const lines = (rest + read.value).split("\n");
      rest = lines.pop();
      for (const line of lines) if (line.startsWith("data: ")) onEvent(JSON.parse(line.slice(6)));
    }
  } finally {
    clearTimeout(watchdog);
    hangUp.abort();
  }
}

// Missed events are not replayed after a reconnection, so read the table again in `onOpen`. The promise rejects
// when the server refuses permanently.
export async function follow(api, path, handlers) {
  let wait;
  const onOpen = () => {
    wait = 250;
    handlers.onOpen();
  };
  for (wait = 250; ; wait = Math.min(2 * wait, 5000)) {
    try {
      await listen(api, path, { ...handlers, onOpen });
    } catch (error) {
      if (error.isPassing === false) throw error;
    }
    handlers.onBreak();
    await pause(wait * (0.5 + Math.random()));
  }
}
