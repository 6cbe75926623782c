-- Runs a script with the operator's time. server_clock.py puts this after the script, which it has made into
-- `body(now, server)`, and explains the three arguments that it adds to ARGV. KEYS[1] is the operator's clock.
--
-- Returns the server's time, the operator's time and the script's reply. After a step forward it returns only the
-- server's time, and the script has not run.

-- The longest that a round can be open.
local REACH_MS = 3600000

local operators_least, least, most = tonumber(table.remove(ARGV)), tonumber(table.remove(ARGV)), tonumber(table.remove(ARGV))
local time = redis.call('TIME')
local server = time[1] * 1000 + math.floor(time[2] / 1000)
local clock = tonumber(redis.call('HGET', KEYS[1], 'at')) or 0
-- A time that is in the log already can do no more harm.
if server > most and server > clock + 5000 then return {server} end

-- An operator that was idle while the server's clock was wrong keeps to that clock, and a quiet one waits for it.
local now = math.max(server, clock, least < clock + REACH_MS and least or 0, math.min(operators_least, clock + REACH_MS))
local reply = body(now, server)
if type(reply) == 'table' and reply.err then return reply end
return {server, now, reply}
