#!lua flags=allow-oom
-- Moves the operator's clock (KEYS[1]) up to ARGV[1], or to the present if that is sooner, and returns which. The clock
-- is derived from the log, so the house hash (KEYS[2]), if it is given, also keeps the time, for a rebuild to put back.

local function raise(key, field, at)
  if at > (tonumber(redis.call('HGET', key, field)) or 0) then redis.call('HSET', key, field, string.format('%d', at)) end
end

local last = math.min(tonumber(ARGV[1]), now)
raise(KEYS[1], 'at', last)
if KEYS[2] then raise(KEYS[2], 'sealed', last) end
return last
