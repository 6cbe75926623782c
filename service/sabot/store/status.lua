#!lua flags=no-writes
-- Fields of a hash (KEYS[2], ARGV), with the store's incarnation and the operator's time at the same instant.

local time = redis.call('TIME')
local now = math.max(time[1] * 1000 + math.floor(time[2] / 1000), tonumber(redis.call('HGET', KEYS[1], 'at')) or 0)
return {string.match(redis.call('INFO', 'server'), 'run_id:(%x+)'), now, redis.call('HMGET', KEYS[2], unpack(ARGV))}
