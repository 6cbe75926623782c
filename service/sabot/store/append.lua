#!lua
-- The one way in which events reach a stream: all of a list of steps, or none.
--
-- Redis does not roll back, so the first pass only reads and plans, and the second only writes. The line
-- above makes Redis refuse the script at the start if it is out of memory, rather than halfway.
--
-- KEYS[1] is the operator's clock and KEYS[2] its house. ARGV[1] is a JSON list of steps, which name keys by
-- their place in KEYS. ARGV[2], unless empty, is the incarnation that the steps were decided on.

local incarnation = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
if ARGV[2] ~= '' and ARGV[2] ~= incarnation then return redis.error_reply('ERR the server has been replaced') end

local steps = cjson.decode(ARGV[1])
local epoch, admitted, frozen, held = unpack(redis.call('HMGET', KEYS[2], 'epoch', 'admitted', 'frozen', 'held'))
local ends_hold = steps[1] and steps[1][1] == 'end_hold'
if frozen or not ends_hold and (held or epoch and admitted ~= incarnation) then return {-1, ''} end

local MAX = 9007199254740991
local KEY_TYPE = {HSET = 'hash', HDEL = 'hash', HINCRBY = 'hash', ZADD = 'zset', ZREM = 'zset',
                  SET = 'any', DEL = 'any', PEXPIREAT = 'any'}

-- tostring would round to 14 digits. %d is exact on the 64-bit servers that Sabot asks for.
local function digits(number) return string.format('%d', number) end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local at = math.max(now, tonumber(redis.call('HGET', KEYS[1], 'at')) or 0)

local line_start = '{"at":' .. digits(at) .. ',"data":'
local writes, lines, last_seq, counters, accounts, types = {}, {}, {}, {}, {}, {}
local seq, entry = 0, 0

local function counter(key, field)
  counters[key] = counters[key] or {}
  counters[key][field] = counters[key][field] or tonumber(redis.call('HGET', key, field) or 0)
  return counters[key][field]
end

local function size_of(stream)
  if not last_seq[stream] then
    local last = redis.call('XREVRANGE', stream, '+', '-', 'COUNT', 1)[1]
    last_seq[stream] = last and tonumber(string.match(last[1], '%d+')) or 0
  end
  return last_seq[stream]
end

local function move_money(key, currency, change, pending_change)
  local account = accounts[key .. ' ' .. currency]
  if not account then
    local fields = {currency .. ':balance', currency .. ':pending', currency .. ':entry'}
    local held = redis.call('HMGET', key, unpack(fields))
    account = {key = key, fields = fields, balance = held[1] or 0, pending = held[2] or 0, entry = held[3] or 0}
    accounts[key .. ' ' .. currency] = account
  end
  account.balance, account.pending = account.balance + change, account.pending + pending_change
  account.entry = account.entry + 1
  entry = account.entry
  if account.balance < 0 then return nil, 'funds' end
  if account.balance + account.pending > MAX then return nil, 'overflow' end
  return string.format(',"ledger":{"balance":%d,"entry":%d}', account.balance, entry)
end

-- A list in place of a string stands for a value that only this script knows: prefix, name, offset, suffix.
local function spliced(argument)
  local name, value = argument[2], nil
  if name == 'line' then value = lines[#lines]
  elseif name == 'stamp' then value = string.format('%013d-%012d', at, entry)
  else value = digits((name == 'seq' and seq or name == 'at' and at or now) + argument[3]) end
  return argument[1] .. value .. argument[4]
end

-- Turns a step such as {'HSET', 3, field, value} into its command, in place.
local function plan_write(step, key, wanted)
  if wanted ~= 'any' then
    types[key] = types[key] or redis.call('TYPE', key).ok
    if types[key] ~= 'none' and types[key] ~= wanted then error('WRONGTYPE ' .. key) end
  end
  step[2] = key
  for place = 3, #step do
    if type(step[place]) == 'table' then step[place] = spliced(step[place]) end
  end
  writes[#writes + 1] = step
end

-- Each returns nothing, or why the append is refused.
local plan = {}

function plan.absent(key)
  return redis.call('GET', key) or nil
end

function plan.expect(key, field, value)
  if (redis.call('HGET', key, field) or '') ~= value then return 'differs' end
end

function plan.incarnation(_, run_id)
  if incarnation ~= run_id then return 'restarted' end
end

function plan.before(_, deadline)
  if at >= tonumber(deadline) then return 'late' end
end

function plan.size(key, size)
  if digits(size_of(key)) ~= size then return 'differs' end
end

function plan.end_hold(house)
  if not held then return 'not held' end
  writes[#writes + 1] = {'HDEL', house, 'held'}
end

function plan.sum(_, most, terms)
  local sum = 0
  for _, term in ipairs(terms) do sum = sum + term[3] * (redis.call('HGET', KEYS[term[1]], term[2]) or 0) end
  if sum > tonumber(most) then return 'exceeds' end
end

function plan.fewer(key, most)
  if redis.call('ZCARD', key) >= tonumber(most) then return 'full' end
end

function plan.add(key, field, change, most)
  local sum = counter(key, field) + tonumber(change)
  if sum > tonumber(most) or sum < -MAX then return 'exceeds' end
  counters[key][field] = sum
end

function plan.event(key, kind, data, account, currency, change, pending_change)
  local ledger, refusal = '', nil
  if account then
    ledger, refusal = move_money(KEYS[account], currency, tonumber(change), tonumber(pending_change))
    if refusal then return refusal end
  end
  seq = size_of(key) + 1
  last_seq[key] = seq
  lines[#lines + 1] = line_start .. data .. ledger
    .. ',"seq":' .. digits(seq) .. ',"type":"' .. kind .. '"}'
  writes[#writes + 1] = {'XADD', key, digits(seq) .. '-0', 'line', lines[#lines]}
end

for number, step in ipairs(steps) do
  if KEY_TYPE[step[1]] then
    plan_write(step, KEYS[step[2]], KEY_TYPE[step[1]])
  else
    local refusal = plan[step[1]](KEYS[step[2]], unpack(step, 3))
    if refusal then return {number, refusal} end
  end
end

redis.call('HSET', KEYS[1], 'at', digits(at))
for key, fields in pairs(counters) do
  for field, value in pairs(fields) do redis.call('HSET', key, field, digits(value)) end
end
for _, account in pairs(accounts) do
  local fields = account.fields
  redis.call('HSET', account.key, fields[1], digits(account.balance), fields[2], digits(account.pending),
             fields[3], digits(account.entry))
end
for _, write in ipairs(writes) do redis.call(unpack(write)) end
return {0, lines}
