#!lua flags=no-writes,allow-cross-slot-keys
-- Finds the work of some operators on this server. ARGV[1] is the number of keys for each operator. The keys follow:
-- an operator's house hash, its clock, then its schedules.
--
-- Returns pairs of a schedule and the milliseconds until its first work is due. The house hash is listed if the
-- operator must be admitted. An operator that is frozen, or a key that cannot be read, is left out.

local incarnation = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
local time = redis.call('TIME')
local server, width, found = time[1] * 1000 + math.floor(time[2] / 1000), tonumber(ARGV[1]), {}
for at = 2, #ARGV, width do
  local house = redis.pcall('HMGET', ARGV[at], 'held', 'epoch', 'admitted')
  if house[1] == false or house[1] == '$FENCE' then
    if house[2] and not (house[1] and house[3] == incarnation) then found[#found + 1] = {ARGV[at], 0} end
    local now = math.max(server, tonumber(redis.pcall('HGET', ARGV[at + 1], 'at')) or 0)
    for place = at + 2, at + width - 1 do
      local due = redis.pcall('ZRANGE', ARGV[place], 0, 0, 'WITHSCORES')[2]
      if due then found[#found + 1] = {ARGV[place], due - now} end
    end
  end
end
return found
