#!lua flags=allow-oom
-- A write for replicas to acknowledge. It notes how many replicas this primary has, so that a replica which takes
-- over knows whether others could have confirmed a write without it. See takeover.py.
--
-- KEYS[1]: the hash of these counts, by the primary's replication id.

local info, seen, count = redis.call('INFO', 'replication'), {}, 0
-- A replica that connects again is listed twice for a while.
for address in string.gmatch(info, 'slave%d+:(ip=[^,]*,port=%d+)') do
  if not seen[address] then seen[address], count = true, count + 1 end
end
return redis.call('HSET', KEYS[1], string.match(info, 'master_replid:(%x+)'), count)
