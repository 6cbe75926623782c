// For k6: bets at a fixed rate, however long the answers take.

import execution from "k6/execution";
import http from "k6/http";
import { Trend } from "k6/metrics";

const accepted = new Trend("accepted");

export const options = {
  discardResponseBodies: true,
  systemTags: [],
  summaryTrendStats: ["med", "p(99)"],
  scenarios: {
    bets: { executor: "constant-arrival-rate", rate: +__ENV.RATE, duration: __ENV.DURATION, preAllocatedVUs: 256 },
  },
};

export default function () {
  const number = execution.scenario.iterationInTest;
  const reply = http.post(__ENV.URL, `{"player_id":"p${number % __ENV.PLAYERS}","wagers":{"banker":100}}`, {
    headers: { Authorization: `Bearer ${__ENV.KEY}`, "Content-Type": "application/json", "Idempotency-Key": `k6-${number}` },
  });
  if (reply.status === 201) accepted.add(reply.timings.duration);
}

export const handleSummary = ({ metrics }) => ({ stdout: JSON.stringify(metrics) });
