// Follows a table's view while the page is open. EventSource is not used: it cannot detect a silent connection.

import { backOff } from "../common/api.js";
import { Streams } from "./streams.js";

// The server writes at least every five seconds.
const SILENCE_MS = 12000;
const [TURN_MS, HIDDEN_TURN_MS] = [1500, 10000];

// Returns true if the page hung up by choice. One that may not hold a stream reads only the present.
async function listen(api, path, streams, onFrame) {
  const hangUp = new AbortController();
  let [watchdog, hasPresent, isByChoice] = [setTimeout(() => hangUp.abort(), SILENCE_MS), false, false];
  streams.onChange = () => {
    isByChoice ||= !streams.isShown || (hasPresent && !streams.mayHold);
    if (isByChoice) hangUp.abort();
  };
  try {
    const response = await api.send(`${path}/view`, { signal: hangUp.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", read; !isByChoice && !(read = await reader.read()).done; ) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => hangUp.abort(), SILENCE_MS);
      const lines = (rest + read.value).split("\n");
      rest = lines.pop();
      for (const line of lines.filter((each) => each.startsWith("data: "))) {
        const frame = JSON.parse(line.slice(6));
        onFrame(frame);
        hasPresent ||= frame.type === "balances";
      }
      if (streams.mayHold) streams.claim();
      streams.onChange();
    }
  } catch (error) {
    if (!isByChoice) throw error;
  } finally {
    clearTimeout(watchdog);
    hangUp.abort();
  }
  return isByChoice;
}

function nextTurn(streams) {
  return new Promise((resolve) => {
    const ms = (document.hidden ? HIDDEN_TURN_MS : TURN_MS) * (1 + Math.random() / 2);
    if (streams.isShown) setTimeout(resolve, ms);
    streams.onChange = () => streams.isShown && streams.mayHold && resolve();
    streams.onChange();
  });
}

// Each connection begins with the present. The promise rejects when the server refuses permanently.
export async function follow(api, path, { onFrame, onRest, onBreak }) {
  const streams = new Streams();
  for (let failures = 0; ; failures++) {
    const ending = await listen(api, path, streams, (frame) => {
      try {
        onFrame(frame);
      } catch (error) {
        // A new connection may mend the page, but the fault must not pass for a break in the network.
        if (!error.code) reportError(error);
        throw error;
      }
      failures = 0;
    }).catch((thrown) => thrown);
    if (ending?.isPassing === false) throw ending;
    if (ending === true) {
      onRest();
      await nextTurn(streams);
    } else {
      onBreak();
      await backOff(failures, ending);
    }
  }
}
