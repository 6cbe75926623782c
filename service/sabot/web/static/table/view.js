// Follows a table's view while the page is open. EventSource is not used: it cannot detect a silent connection.

import { backOff } from "../common/api.js";

// The server writes at least every five seconds.
const SILENCE_MS = 12000;

async function listen(api, path, onFrame) {
  const hangUp = new AbortController();
  let watchdog = setTimeout(() => hangUp.abort(), SILENCE_MS);
  try {
    const response = await api.send(`${path}/view`, { signal: hangUp.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", read; !(read = await reader.read()).done; ) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => hangUp.abort(), SILENCE_MS);
      const lines = (rest + read.value).split("\n");
      rest = lines.pop();
      for (const line of lines) if (line.startsWith("data: ")) onFrame(JSON.parse(line.slice(6)));
    }
  } finally {
    clearTimeout(watchdog);
    hangUp.abort();
  }
}

// Each connection begins with the present. The promise rejects when the server refuses permanently.
export async function follow(api, path, { onFrame, onBreak }) {
  for (let failures = 0; ; failures++) {
    const error = await listen(api, path, (frame) => {
      onFrame(frame);
      failures = 0;
    }).catch((thrown) => thrown);
    if (error?.isPassing === false) throw error;
    onBreak();
    await backOff(failures, error);
  }
}
