#!lua
-- The only way in which events reach a stream.
--
-- An append is a list of parts, and a part is a list of steps: guards, events and other writes. Each part is
-- written whole or not at all, and sees the parts before it. Redis cannot roll back, so a part's steps are all
-- checked before its first write. The #!lua line makes Redis refuse the script at its start when memory is full.
--
-- A shared part contains only guards, which apply to the parts after it. If a shared part is refused, the parts up
-- to the next shared part are skipped.
--
-- KEYS: the operator's clock, house, marks, mark counts, list of expected keys, anchored and unanchored sizes,
-- schedule of anchors, and list of own tables; then the keys that steps name by their position.
-- ARGV[1]: JSON of the parts.
-- ARGV[2]: the incarnation of the server that the caller read from, or empty.
-- ARGV[3]: 'admitting' skips the check that the operator may play. 'trial' checks the sums but does not save them.
--
-- `now` is the operator's time, from time.lua. It is the `at` of every event.
--
-- Workers get a notice of each schedule in which the append puts work. See notices.py.
--
-- Returns -1 if the operator may not play. Otherwise, for each part: {0, lines} or {refused step, reason}.

-- Locals are faster than globals.
local KEYS, call, format, type, unpack = KEYS, redis.call, string.format, type, unpack

local CLOCK, HOUSE, MARKS, MARK_COUNTS, EXPECTED, ANCHORED, UNANCHORED, ANCHORS_DUE, OWN_TABLES = unpack(KEYS, 1, 9)
local MAX = 9007199254740991
-- The delay before a job is made for work that nobody waits for, such as a checkpoint.
local UNHURRIED_MS = 1000
local KEY_TYPE = {HSET = 'hash', HDEL = 'hash', HINCRBY = 'hash', ZADD = 'zset', ZREM = 'zset', SREM = 'set',
                  SET = 'any', DEL = 'any', PEXPIREAT = 'any'}

-- The most arguments that are gathered into one command, because `unpack` fails near 8,000.
local MAX_ARGUMENTS = 1000
-- How the keys of the schedules end, other than the marks.
local IS_SCHEDULE = {['alarms'] = true, ['audit-marks'] = true, ['debits:due'] = true, ['deliveries:due'] = true,
                     ['anchors-due'] = true}

local incarnation = string.match(call('INFO', 'server'), 'run_id:(%x+)')
if ARGV[2] ~= '' and ARGV[2] ~= incarnation then return redis.error_reply('ERR the server has been replaced') end

local epoch, admitted, rebuilding, held = unpack(call('HMGET', HOUSE, 'epoch', 'admitted', 'frozen', 'held'))
-- The operator is frozen, or it belongs to another version. See formats.py, whose fence is filled in here.
local frozen = held ~= '$FENCE'
if rebuilding or ARGV[3] ~= 'admitting' and (frozen or not epoch or admitted ~= incarnation) then return -1 end

-- tostring would round to 14 digits. %d is exact on the 64-bit servers that Sabot asks for.
local function digits(number) return format('%d', number) end

local line_start = '{"at":' .. digits(now) .. ',"data":'

-- State of the whole append. Sums, accounts and marks are saved once, at the end.
local sizes, sums, accounts, marks, types, anchor = {}, {}, {}, {}, {}, {}
-- State of the current part. `undo` lists its changes to the tables above, to revert them if the part is refused:
-- three items for each, which are the table, the name and the old value. `seq` is that of the last event, in digits.
local writes, lines, seq, entry
local undo, undo_size = {}, 0

local function change(values, name, value)
  undo[undo_size + 1], undo[undo_size + 2], undo[undo_size + 3] = values, name, values[name] or false
  undo_size = undo_size + 3
  values[name] = value
end

local function require_type(key, wanted)
  types[key] = types[key] or call('TYPE', key).ok
  if types[key] ~= 'none' and types[key] ~= wanted then error('WRONGTYPE ' .. key) end
end

-- An absent account or tally normally counts as zero. The list of expected keys tells a lost one from a new one.
local function is_lost(key)
  return call('SISMEMBER', EXPECTED, key) == 1 and call('EXISTS', key) == 0
end

local function size_of(stream)
  if not sizes[stream] then
    local last = call('XREVRANGE', stream, '+', '-', 'COUNT', 1)[1]
    if last and tonumber(string.match(last[2][2], '%d+')) > now then return nil end
    sizes[stream] = last and tonumber(string.match(last[1], '%d+')) or 0
  end
  return sizes[stream]
end

local fields_of = {}

local function load_account(key, currency)
  local name = key .. ' ' .. currency
  local account = accounts[name]
  if not account then
    local fields = fields_of[currency] or {currency .. ':balance', currency .. ':pending', currency .. ':entry'}
    fields_of[currency] = fields
    local balance, pending, entries = unpack(call('HMGET', key, fields[1], fields[2], fields[3]))
    if not (balance and pending and entries) and (balance or pending or entries or is_lost(key)) then return nil end
    account = {key = key, fields = fields, changed = false,
               stored = {balance = balance or 0, pending = pending or 0, entry = entries or 0}}
    accounts[name] = account
  end
  return account
end

-- Resolves an argument {prefix, name, offset, suffix}, which stands for a value that only this script knows.
local function spliced(argument)
  local name, value = argument[2], nil
  if name == 'line' then value = lines[#lines]
  elseif name == 'stamp' then value = format('%013d-%012d', now, entry)
  elseif name == 'seq' then value = argument[3] == 0 and seq or digits(seq + argument[3])
  else value = digits(now + argument[3]) end
  return argument[1] .. value .. argument[4]
end

-- Each kind of step returns nothing, or why its part is refused.
local plan = {}

function plan.refuse() return 'refused' end

function plan.absent(key) return call('GET', key) or nil end

function plan.expect(key, field, value, if_absent)
  if (call('HGET', key, field) or if_absent or '') ~= value then return 'differs' end
end

function plan.incarnation(_, run_id)
  if incarnation ~= run_id then return 'restarted' end
end

function plan.before(_, deadline)
  if now >= deadline + 0 then return 'late' end
end

function plan.size(key, size)
  if size_of(key) ~= size + 0 then return 'differs' end
end

function plan.shorter(key, size)
  if (size_of(key) or MAX) >= size + 0 then return 'differs' end
end

function plan.fewer(key, most)
  if call('ZCARD', key) >= most + 0 then return 'full' end
end

function plan.sum(_, most, terms)
  local sum = 0
  for _, term in ipairs(terms) do
    local key, field = KEYS[term[1]], term[2]
    sum = sum + term[3] * (sums[key] and sums[key][field] or call('HGET', key, field) or 0)
  end
  if sum > most + 0 then return 'exceeds' end
end

function plan.add(key, field, amount, most)
  if not sums[key] and is_lost(key) then return 'lost ' .. key end
  sums[key] = sums[key] or {}
  local sum = (sums[key][field] or call('HGET', key, field) or 0) + amount
  if sum > most + 0 or sum < -MAX then return 'exceeds' end
  change(sums[key], field, sum)
end

function plan.hurry(key) change(marks, key, 0) end

function plan.anchor_at_once() change(anchor, 'is_urgent', true) end

function plan.drop(key, field, value)
  if call('HGET', key, field) == value then writes[#writes + 1] = {'HDEL', key, field} end
end

function plan.event(key, kind, data, account_key, currency, amount, reserved)
  local ledger = ''
  if account_key then
    local account = load_account(KEYS[account_key], currency)
    if not account then return 'lost ' .. KEYS[account_key] end
    local before = account.changed or account.stored
    local balance, pending = before.balance + amount, before.pending + reserved
    if balance < 0 then return 'funds' end
    if balance + pending > MAX then return 'overflow' end
    entry = before.entry + 1
    change(account, 'changed', {balance = balance, pending = pending, entry = entry})
    ledger = format(',"ledger":{"balance":%d,"entry":%d}', balance, entry)
  end
  local size = sizes[key] or size_of(key)
  if not size then return 'lost ' .. CLOCK end
  change(sizes, key, size + 1)
  seq = format('%d', size + 1)
  if not marks[key] then change(marks, key, now + UNHURRIED_MS) end
  local line = line_start .. data .. ledger .. ',"seq":' .. seq .. ',"type":"' .. kind .. '"}'
  lines[#lines + 1] = line
  writes[#writes + 1] = {'XADD', key, seq .. '-0', 'line', line}
end

local function plan_part(steps)
  for number = 1, #steps do
    local step = steps[number]
    local key, wanted = KEYS[step[2]], KEY_TYPE[step[1]]
    if wanted then
      -- A write, such as {'HSET', 7, field, value}, is turned into its command in place.
      if wanted ~= 'any' and types[key] ~= wanted then require_type(key, wanted) end
      step[2] = key
      for place = 3, #step do
        if type(step[place]) == 'table' then step[place] = spliced(step[place]) end
      end
      writes[#writes + 1] = step
    else
      local reason = plan[step[1]](key, unpack(step, 3))
      if reason then return {number, reason} end
    end
  end
end

require_type(MARKS, 'zset')
require_type(MARK_COUNTS, 'hash')
require_type(EXPECTED, 'set')

-- By schedule, the earliest time that this append has put in it.
local notices = {}

local function note_due(key, due)
  if not notices[key] or due < notices[key] then notices[key] = due end
end

local schedule_at = #HOUSE - #'house' + 1
local parts = cjson.decode(ARGV[1])
local results, is_skipping, has_written, has_events = {}, false, false, false
for number, part in ipairs(parts) do
  local is_shared, steps = part[1], part[2]
  writes, lines, undo_size, seq, entry = {}, {}, 0, '0', 0
  -- An error must not end the script, because the sums and accounts of earlier parts are not saved yet.
  local is_planned, refusal = true, {-1, ''}
  if is_shared or not is_skipping then is_planned, refusal = pcall(plan_part, steps) end
  if not is_planned then refusal = {-2, type(refusal) == 'table' and refusal.err or refusal} end
  if is_shared then is_skipping = refusal ~= nil end
  if refusal then
    for place = undo_size, 3, -3 do undo[place - 2][undo[place - 1]] = undo[place] or nil end
  else
    for place = 1, #writes do
      local write = writes[place]
      call(unpack(write))
      if write[1] == 'ZADD' and IS_SCHEDULE[string.sub(write[2], schedule_at)] then
        note_due(write[2], tonumber(write[3]) or now)
      end
    end
    has_written, has_events = has_written or #writes + undo_size > 0, has_events or #lines > 0
  end
  results[number] = refusal or {0, lines}
end
if not has_written then return results end

if has_events or now > server then call('HSET', CLOCK, 'at', digits(now)) end
for key, fields in pairs(ARGV[3] == 'trial' and {} or sums) do
  for field, sum in pairs(fields) do call('HSET', key, field, digits(sum)) end
  if next(fields) then call('SADD', EXPECTED, key) end
end
local saved = {}
for _, account in pairs(accounts) do
  local fields, after = account.fields, account.changed
  if after then
    call('HSET', account.key, fields[1], digits(after.balance), fields[2], digits(after.pending),
         fields[3], digits(after.entry))
    saved[#saved + 1] = account.key
  end
end
for first = 1, #saved, MAX_ARGUMENTS do
  call('SADD', EXPECTED, unpack(saved, first, math.min(first + MAX_ARGUMENTS - 1, #saved)))
end
local has_anchors, has_grown = has_events and call('EXISTS', ANCHORED) == 1, false
for key, due in pairs(marks) do
  local stream = string.match(key, '}:log:(.*)')
  -- Workers already know of a mark that keeps its time.
  if call('ZADD', MARKS, 'LT', 'CH', digits(due), stream) == 1 then note_due(MARKS, due) end
  call('HINCRBY', MARK_COUNTS, stream, 1)
  -- The id of a player's own table has two dashes. XX keeps another such table out of the list.
  if sizes[key] and string.find(stream, '--', 1, true) then redis.pcall('ZADD', OWN_TABLES, 'XX', digits(now), stream) end
  if has_anchors and sizes[key] and stream ~= 'anchors' then
    -- pcall, because play must go on even if the keys of the anchors are damaged.
    redis.pcall('HSET', UNANCHORED, stream, digits(sizes[key]))
    has_grown = true
  end
end
-- An anchor that is already scheduled keeps its time, which sets the pace of anchors.
if has_grown and redis.pcall('ZADD', ANCHORS_DUE, anchor.is_urgent and 'LT' or 'NX', 'CH', digits(now), 'anchor') == 1 then
  note_due(ANCHORS_DUE, now)
end
-- Only a promotion appends while frozen. All the operator's work may then go on.
if frozen then note_due(HOUSE, now) end
-- An ACL may forbid PUBLISH, and that must not fail the append.
for key, due in pairs(notices) do redis.pcall('PUBLISH', 'sabot:due', key .. ' ' .. digits(due - now)) end
return results
