#!lua flags=allow-oom
-- Leases work in a schedule, such as the marks. KEYS: the operator's clock, its house, and the schedule. ARGV: the lease
-- in ms, and a limit.
--
-- Returns the leased work, and the milliseconds until more is due, or nil. A frozen operator has no work.

if (redis.call('HGET', KEYS[2], 'held') or '$FENCE') ~= '$FENCE' then return {{}, false} end
local due = redis.call('ZRANGE', KEYS[3], '-inf', string.format('%d', now), 'BYSCORE', 'LIMIT', 0, ARGV[2])
for _, name in ipairs(due) do
  redis.call('ZADD', KEYS[3], string.format('%d', now + ARGV[1]), name)
end
local next_due = redis.call('ZRANGE', KEYS[3], 0, 0, 'WITHSCORES')[2]
-- Other processes cannot tell this time from the server's clock.
if next_due and now > server then redis.call('HSET', KEYS[1], 'at', string.format('%d', now)) end
return {due, next_due and next_due - now or false}
