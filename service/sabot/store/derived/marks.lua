#!lua flags=allow-oom
-- Leases or clears the work in a schedule (KEYS[1]), such as the marks. ARGV is either 'lease', the lease in ms and
-- a limit; or 'clear', a stream and its expected count in KEYS[2].

if ARGV[1] == 'lease' then
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  local due = redis.call('ZRANGE', KEYS[1], '-inf', string.format('%.0f', now), 'BYSCORE', 'LIMIT', 0, ARGV[3])
  for _, stream in ipairs(due) do
    redis.call('ZADD', KEYS[1], string.format('%.0f', now + ARGV[2]), stream)
  end
  return due
end

if (redis.call('HGET', KEYS[2], ARGV[2]) or '0') == ARGV[3] then
  redis.call('ZREM', KEYS[1], ARGV[2])
end
