#!lua flags=no-writes,allow-cross-slot-keys
-- Returns the sorted sets on this server that have work due. ARGV is pairs of a sorted set and its operator's house
-- hash. An operator that is frozen, or whose keys cannot be read, is left out.

local time = redis.call('TIME')
local now, due = string.format('%d', time[1] * 1000 + math.floor(time[2] / 1000)), {}
for at = 1, #ARGV, 2 do
  local count = redis.pcall('ZCOUNT', ARGV[at], '-inf', now)
  if type(count) == 'number' and count > 0 and redis.pcall('HEXISTS', ARGV[at + 1], 'held') == 0 then
    due[#due + 1] = ARGV[at]
  end
end
return due
