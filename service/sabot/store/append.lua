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

-- tostring would round to 14 digits.
local function digits(number) return string.format('%.0f', number) end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local at = math.max(now, tonumber(redis.call('HGET', KEYS[1], 'at')) or 0)

local writes, lines, last_seq, counters, types = {}, {}, {}, {}, {}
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
  local balance = counter(key, currency .. ':balance') + change
  local pending = counter(key, currency .. ':pending') + pending_change
  entry = counter(key, currency .. ':entry') + 1
  if balance < 0 then return nil, 'funds' end
  if balance + pending > MAX then return nil, 'overflow' end
  counters[key][currency .. ':balance'] = balance
  counters[key][currency .. ':pending'] = pending
  counters[key][currency .. ':entry'] = entry
  return ',"ledger":{"balance":' .. digits(balance) .. ',"entry":' .. digits(entry) .. '}'
end

-- A list in place of a string stands for a value that only this script knows: prefix, name, offset, suffix.
local function spliced(argument)
  if type(argument) == 'string' then return argument end
  local name, value = argument[2], nil
  if name == 'line' then value = lines[#lines]
  elseif name == 'stamp' then value = string.format('%013.0f-%012.0f', at, entry)
  else value = digits(({seq = seq, now = now, at = at})[name] + argument[3]) end
  return argument[1] .. value .. argument[4]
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
  lines[#lines + 1] = '{"at":' .. digits(at) .. ',"data":' .. data .. ledger
    .. ',"seq":' .. digits(seq) .. ',"type":"' .. kind .. '"}'
  writes[#writes + 1] = {'XADD', key, digits(seq) .. '-0', 'line', lines[#lines]}
end

function plan.write(key, command, ...)
  local wanted = assert(KEY_TYPE[command], 'unknown command')
  if wanted ~= 'any' then
    types[key] = types[key] or redis.call('TYPE', key).ok
    assert(types[key] == 'none' or types[key] == wanted, 'WRONGTYPE ' .. key)
  end
  local write = {command, key}
  for _, argument in ipairs({...}) do write[#write + 1] = spliced(argument) end
  writes[#writes + 1] = write
end

for number, step in ipairs(steps) do
  local refusal = plan[step[1]](KEYS[step[2]], unpack(step, 3))
  if refusal then return {number, refusal} end
end

redis.call('HSET', KEYS[1], 'at', digits(at))
for key, fields in pairs(counters) do
  for field, value in pairs(fields) do redis.call('HSET', key, field, digits(value)) end
end
for _, write in ipairs(writes) do redis.call(unpack(write)) end
return {0, lines}
