#!lua flags=no-writes
-- Atomically reads the server's incarnation, the operator's time (KEYS[1]), the switches in its house hash
-- (KEYS[2]), and the fields ARGV of a table's hash (KEYS[3]). The stored field 'frozen' means rebuilding.

local time = redis.call('TIME')
local now = math.max(time[1] * 1000 + math.floor(time[2] / 1000), tonumber(redis.call('HGET', KEYS[1], 'at')) or 0)
return {string.match(redis.call('INFO', 'server'), 'run_id:(%x+)'), now,
        redis.call('HMGET', KEYS[2], 'frozen', 'generation', 'suspended', 'days'),
        redis.call('HMGET', KEYS[3], unpack(ARGV))}
