// Schemas of all documents and events. A shape is a function that throws a Finding if its value does not match.

import { fromBase64 } from "./bytes.js";
import { canonical, isObject, readJson } from "./json.js";
import { SPOTS } from "./payouts.js";
import { Finding, need } from "./report.js";

function malformed(path, what) {
  throw new Finding("malformed_event", `Cannot verify: ${path} ${what}.`);
}

const shaped = (test, what) => (value, path) => test(value) || malformed(path, `is not ${what}`);
const matching = (pattern, what) => shaped((value) => typeof value === "string" && pattern.test(value), what);
const oneOf = (...values) => shaped((value) => values.includes(value), `one of ${values.join(", ")}`);
const between = (low, high) => shaped((n) => Number.isInteger(n) && n >= low && n <= high, `from ${low} to ${high}`);
const orNull = (shape) => (value, path) => value === null || shape(value, path);

const OBJECT = shaped(isObject, "an object");
const LIST = shaped(Array.isArray, "a list");
const TEXT = shaped((value) => typeof value === "string" && value.isWellFormed(), "text");
const FLAG = oneOf(true, false);
const COUNT = between(0, Number.MAX_SAFE_INTEGER);
const ORDINAL = between(1, Number.MAX_SAFE_INTEGER);
const HASH = matching(/^[0-9a-f]{64}$/, "64 hex digits");
const REQUEST = matching(/^[0-9a-f]{32}:[0-9a-f]{32}$/, "two request hashes");
const DECKS = oneOf(6, 8);
const SPOT = oneOf(...Object.keys(SPOTS));

const listOf = (shape) => (value, path) => LIST(value, path) && value.forEach((item, i) => shape(item, `${path}[${i}]`));

const mapOf = (keyShape, shape) => (value, path) => {
  OBJECT(value, path);
  for (const key of Object.keys(value)) {
    keyShape(key, `the name ${path}.${key}`);
    shape(value[key], `${path}.${key}`);
  }
};

function record(required, optional = {}) {
  const shapes = new Map(Object.entries({ ...required, ...optional }));
  return (value, path) => {
    OBJECT(value, path);
    for (const key in required) if (!Object.hasOwn(value, key)) malformed(`${path}.${key}`, "is missing");
    for (const key of Object.keys(value)) {
      if (!shapes.has(key)) malformed(`${path}.${key}`, "is not a member that this verifier knows");
      shapes.get(key)(value[key], `${path}.${key}`);
    }
  };
}

const asRule = (shape) => (value, path) => {
  try {
    shape(value, path);
  } catch (error) {
    throw error instanceof Finding ? new Finding("unknown_rule", error.message) : error;
  }
};

const eachOf = (names, shapeOf) => Object.fromEntries(names.map((name) => [name, shapeOf(name)]));
const ODDS = matching(/^(0|[1-9]\d{0,15}):[1-9]\d{0,15}$/, "odds");
const POINTS = listOf(between(0, 9));
const CHAIN = record({
  public_key: matching(/^[0-9a-f]{192}$/, "192 hex digits"),
  genesis: between(0, 2 ** 32),
  period_seconds: between(1, 60),
  margin_seconds: between(1, 60),
});
const RULES = asRule(
  record({
    abandon_after_seconds: COUNT,
    burn: FLAG,
    cut_card: between(14, 364),
    decks: DECKS,
    drawing: record({
      player: POINTS,
      banker_if_player_stood: POINTS,
      banker_if_player_drew: record(eachOf([..."01234567"], () => POINTS)),
    }),
    last_coups: mapOf(SPOT, COUNT),
    pays: record({}, eachOf(Object.keys(SPOTS), (spot) => record({}, eachOf(Object.keys(SPOTS[spot]), () => ODDS)))),
    rounding: oneOf("down", "refuse"),
    shuffle_every_coup: FLAG,
    ties: oneOf("returned", "lost", "naturals-returned"),
  }, { beacon: CHAIN }),
);

const LIMIT = between(1, 10 ** 12);
const BOUNDS = { min: LIMIT, max: LIMIT };
const IN_CURRENCY = { ...BOUNDS, spots: mapOf(SPOT, record({}, BOUNDS)), max_loss: LIMIT };
const LIMITS = asRule(
  record({}, { ...IN_CURRENCY, other_currencies: mapOf(TEXT, record({}, IN_CURRENCY)), both_hands: FLAG }),
);

const TERMS = { rules: RULES, limits: LIMITS };
const BY = { by: TEXT };
const WHY = { reason: TEXT };
const ACCOUNT = { player_id: TEXT, currency: TEXT };
const PLAYER = { player_id: matching(/^[A-Za-z0-9][A-Za-z0-9._:|@-]{0,127}$/, "a player's id") };
const NAME = { name: (value, path) => TEXT(value, path) && between(1, 80)([...value].length, `the length of ${path}`) };
const SEAT = { seat: ORDINAL, ...PLAYER };
const ROUND = { round: ORDINAL };
const RANDOM_ID = matching(/^[0-9a-f]{32}$/, "32 hex digits");
const BET = { bet: RANDOM_ID, ...ROUND, ...ACCOUNT, ...PLAYER };
const ACKNOWLEDGED = { acknowledged: listOf(SPOT) };
const CALLED_OFF = record(
  { ...ROUND, ...WHY, ...BY },
  { public_reason: oneOf("house_decision", "technical_fault", "maintenance", "wrong_settings", "security_check") },
);

const TABLE_EVENTS = {
  table_opened: record(
    { table: TEXT, currency: TEXT, ...TERMS },
    {
      ...ACKNOWLEDGED,
      ...PLAYER,
      ...NAME,
      betting_seconds: between(1, 3600),
      pause_seconds: between(0, 3600),
      seats: between(1, 14),
      sandbox_seed: TEXT,
      solo: FLAG,
    },
  ),
  table_renamed: record({ ...NAME, ...BY }, WHY),
  rules_changed: record({ ...TERMS, ...BY }, ACKNOWLEDGED),
  limits_changed: record({ limits: LIMITS, ...BY }),
  shoe_ended: record({ shoe: ORDINAL, ...WHY, ...BY }),
  table_paused: record(BY, WHY),
  table_resumed: record(BY, WHY),
  table_closed: record(BY, WHY),
  player_seated: record(SEAT),
  player_left: record(SEAT),
  shoe_passed: record({ ...SEAT, reason: oneOf("first_seated", "player_won", "holder_left", "passed") }),
  shoe_committed: record({ shoe: ORDINAL, decks: DECKS, commitment: HASH, nonce: TEXT, secret_id: TEXT }),
  client_seed_added: record({ shoe: ORDINAL, seed_hash: HASH }),
  shoe_shuffled: record({ shoe: ORDINAL, decks: DECKS, salt: HASH, ...TERMS }),
  round_opened: record(
    { ...ROUND, shoe: ORDINAL, commitment: HASH, salt: HASH, position: ORDINAL, rules_hash: HASH },
    { closes_at: COUNT, limits: LIMITS, beacon_round: ORDINAL, beacons_hash: HASH },
  ),
  bet_placed: record({ ...BET, wagers: mapOf(SPOT, COUNT), request: REQUEST }, { transaction: TEXT, wallet_balance: COUNT }),
  bet_cancelled: record({ ...BET, refund: COUNT }),
  betting_closed: record(ROUND, { seat: ORDINAL }),
  beacon_received: record({ ...ROUND, beacon_round: ORDINAL, signature: matching(/^[0-9a-f]{96}$/, "96 hex digits") }),
  card_drawn: record(
    {
      shoe: ORDINAL,
      position: ORDINAL,
      card: matching(/^[A2-9TJQK][SHDC]$/, "a card"),
      link: HASH,
      to: oneOf("player", "banker", "burn"),
    },
    ROUND,
  ),
  round_resolved: record({ ...ROUND, winner: oneOf("player", "banker", "tie") }),
  round_voided: CALLED_OFF,
  round_abandoned: CALLED_OFF,
  bet_settled: record({ ...BET, payouts: mapOf(SPOT, COUNT), payout: COUNT }, { late: FLAG }),
  round_settled: record(ROUND),
  shoe_retired: record({
    shoe: ORDINAL,
    reason: oneOf("finished", "restart", "round_abandoned", "secret_lost", "rules_changed", "table_closed", "ended_early"),
    seed: orNull(HASH),
  }),
};

const MONEY = { ...ACCOUNT, amount: COUNT };
const TRANSFER = { bet: TEXT, transaction: TEXT };
const DEBIT = { ...TRANSFER, ...MONEY, request: REQUEST };
const APPROVAL = { approval: RANDOM_ID };
const ADJUSTED = { ...MONEY, request: REQUEST, ...BY, bet: RANDOM_ID, ...WHY };
const FOLLOWS_UP = { ...ADJUSTED, adjustment: ORDINAL };

const CASHIER_EVENTS = {
  money_deposited: record({ ...MONEY, request: REQUEST, ...BY }),
  money_withdrawn: record({ ...MONEY, request: REQUEST, ...BY }),
  balance_adjusted: record(ADJUSTED, APPROVAL),
  adjustment_reversed: record(FOLLOWS_UP),
  adjustment_owed: record(ADJUSTED, APPROVAL),
  reversal_owed: record(FOLLOWS_UP, { cancels: FLAG }),
  adjustment_carried_out: record(FOLLOWS_UP),
  debit_requested: record({ ...DEBIT, table: TEXT, ...ROUND, sealed_token: TEXT }),
  debit_received: record(DEBIT),
  debit_aborted: record({ ...DEBIT, cause: TEXT }, { rollback: TEXT }),
  credit_queued: record({ ...TRANSFER, ...MONEY, call: oneOf("win", "rollback") }),
  transfer_closed: record({ ...TRANSFER, sent: FLAG }, { ...BY, ...WHY }),
};

const PERIODS = record({}, { day: LIMIT, week: LIMIT, month: LIMIT });
const PLAYER_LIMITS = mapOf(TEXT, record({}, { stake: PERIODS, loss: PERIODS, deposit: PERIODS }));
const RAISE = record(
  { currency: TEXT, kind: oneOf("stake", "loss", "deposit"), span: oneOf("day", "week", "month"), due_at: COUNT },
  { amount: LIMIT },
);
const PROTECTION = record({}, {
  excluded_until: COUNT,
  suspended: FLAG,
  limits: PLAYER_LIMITS,
  own_limits: PLAYER_LIMITS,
  raises: listOf(RAISE),
  own_exclusion: record({ kind: oneOf("break", "self_exclusion"), until: COUNT }),
});
const OFFSET = (pair, path) =>
  LIST(pair, path) && oneOf(2)(pair.length, `the length of ${path}`) && COUNT(pair[0], path) && between(-720, 840)(pair[1], path);

const REQUESTED = { ...APPROVAL, ...BY, ...WHY };
const DECIDED = record({ ...APPROVAL, ...BY }, WHY);

const HOUSE_EVENTS = {
  signing_key_rotated: record({ before: TEXT, after: TEXT, ...BY }, { endorsement: TEXT }),
  master_secret_rotated: record({ secret_id: TEXT, ...BY }),
  operator_created: record({ operator: TEXT, ...BY }, { sandbox: FLAG }),
  key_issued: record({ key_hash: HASH, key_id: TEXT, role: TEXT, ...BY }, { rate: COUNT, ...NAME, ...WHY }),
  key_named: record({ key_id: TEXT, ...NAME, ...BY }, WHY),
  key_revoked: record({ key_id: TEXT, expires_at: COUNT, ...BY }, WHY),
  currency_added: record({ currency: TEXT, exponent: between(0, 18), ...BY }, WHY),
  thresholds_set: record(
    { currency: TEXT, ...BY },
    { adjustment_cap: COUNT, large_wager: LIMIT, large_win: LIMIT, large_transaction: LIMIT, ...WHY, ...APPROVAL },
  ),
  adjustment_requested: record({ ...REQUESTED, bet: RANDOM_ID, ...PLAYER, currency: TEXT, amount: LIMIT }),
  correction_requested: record({ ...REQUESTED, ...PLAYER, excluded_until: COUNT }, { until: COUNT }),
  cap_requested: record({ ...REQUESTED, currency: TEXT }, { adjustment_cap: COUNT }),
  approval_granted: DECIDED,
  approval_refused: DECIDED,
  protection_changed: record({ ...PLAYER, before: PROTECTION, after: PROTECTION, ...BY }, { ...WHY, ...APPROVAL }),
  time_zone_set: record({ time_zone: TEXT, offsets: listOf(OFFSET), ...BY }, WHY),
  page_configured: record(BY, { terms_url: TEXT, privacy_url: TEXT, help_url: TEXT, reality_check_minutes: between(1, 240), ...WHY }),
  clock_stepped: record({ expected_at: COUNT, read_at: COUNT }),
  play_suspended: record(BY, WHY),
  play_resumed: record(BY, WHY),
  wallet_configured: record(
    { url: TEXT, signature_header: TEXT, send_losses: FLAG, public_key: TEXT, sealed_key: TEXT, ...BY },
    { operator_key: TEXT, launch_url: TEXT, protocol: oneOf("caleta", "hub88"), static_links: FLAG, next_public_key: TEXT, next_sealed_key: TEXT, ...WHY },
  ),
  webhook_added: record({ webhook: TEXT, url: TEXT, events: listOf(TEXT), secret_id: TEXT, ...BY }, WHY),
  webhook_removed: record({ webhook: TEXT, ...BY }, WHY),
  table_registered: record({ table: matching(/^[a-z0-9_-]{1,64}$/, "a table's id"), ...BY }, WHY),
  table_reconfigured: record({ table: TEXT, before: record(TERMS), after: record(TERMS), ...BY }, WHY),
};

const HEADS = mapOf(TEXT, record({ size: ORDINAL, root: HASH }));
const ANCHOR_EVENTS = {
  streams_anchored: record({ streams: (value, path) => HEADS(value, path) ?? between(1, 1000)(Object.keys(value).length, `the size of ${path}`) }),
  anchors_cosigned: record({ checkpoint: TEXT }),
};
const RESUMED = { log_resumed: record({ epoch: ORDINAL, cause: TEXT }, { checkpoint: TEXT, events_lost: FLAG }) };
const EVENTS_OF = {
  table: { ...TABLE_EVENTS, ...RESUMED },
  cashier: { ...CASHIER_EVENTS, ...RESUMED },
  house: { ...HOUSE_EVENTS, ...RESUMED },
  anchors: { ...ANCHOR_EVENTS, ...RESUMED },
};
const ENVELOPE = record(
  { at: COUNT, data: OBJECT, seq: ORDINAL, type: TEXT },
  { ledger: record({ balance: COUNT, entry: ORDINAL }) },
);

export function checkEvent(event, stream) {
  ENVELOPE(event, "event");
  const known = EVENTS_OF[stream.split("/")[0]];
  if (!Object.hasOwn(known, event.type)) {
    throw new Finding("unknown_event", `Cannot verify an event of type ${canonical(event.type)} in ${stream}.`);
  }
  known[event.type](event.data, event.type);
}

// A line that is quoted inside a proof, where saving the file cannot have changed it.
export function readQuotedEvent(text, stream) {
  const { value, line } = readJson(text);
  need(line === text, "malformed_event", "A proven line is not canonical JSON.");
  checkEvent(value, stream);
  return value;
}

const NODE = shaped((value) => typeof value === "string" && fromBase64(value)?.length === 32, "a hash in base64");
const PROVEN = record({ line: TEXT, proof: listOf(NODE) });
const HEADER = { format: oneOf("sabot-log/1"), checkpoint: TEXT };

export const WHOLE_HEADER = record(HEADER);
export const SLICE_HEADER = record(
  { ...HEADER, first_seq: ORDINAL, last_seq: COUNT, before: listOf(NODE), last_root: NODE, after: listOf(NODE) },
  { opening: PROVEN, ties: listOf(record({ size: ORDINAL, root: NODE, proof: listOf(NODE) })) },
);
export const VOUCHINGS = listOf(
  record({ stream: TEXT, anchor: TEXT, proof: listOf(NODE), cosigned: listOf(record({ checkpoint: TEXT, proof: listOf(NODE) })) }),
);
export const COUP_PROOF = record(
  { format: oneOf("sabot-coup/1"), checkpoint: TEXT, events: listOf(PROVEN), seed_hashes: listOf(HASH) },
  { beacons: listOf((pair, path) => LIST(pair, path) && ORDINAL(pair[0], path) && HASH(pair[1], path)), redacted: TEXT },
);
