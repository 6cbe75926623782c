#!lua flags=allow-oom
-- Leases or clears the work in a schedule (KEYS[1]), such as the marks.
--
-- To lease, KEYS[2] is the house hash, and ARGV is 'lease', the lease in ms and a limit. Returns the leased work, and
-- the milliseconds until more is due, or nil. A frozen operator has no work.
-- To clear, KEYS[2] is the mark counts, and ARGV is 'clear', a stream and its expected count.

if ARGV[1] == 'lease' then
  if (redis.call('HGET', KEYS[2], 'held') or '$FENCE') ~= '$FENCE' then return {{}, false} end
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  local due = redis.call('ZRANGE', KEYS[1], '-inf', string.format('%.0f', now), 'BYSCORE', 'LIMIT', 0, ARGV[3])
  for _, stream in ipairs(due) do
    redis.call('ZADD', KEYS[1], string.format('%.0f', now + ARGV[2]), stream)
  end
  local next_due = redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2]
  return {due, next_due and next_due - now or false}
end

if (redis.call('HGET', KEYS[2], ARGV[2]) or '0') == ARGV[3] then
  redis.call('ZREM', KEYS[1], ARGV[2])
end
