#!lua flags=no-writes
-- Atomically reads the server's incarnation, the operator's time, the switches in its house hash
-- (KEYS[2]), and the fields ARGV of a table's hash (KEYS[3]). The stored field 'frozen' means rebuilding.

return {string.match(redis.call('INFO', 'server'), 'run_id:(%x+)'), now,
        redis.call('HMGET', KEYS[2], 'frozen', 'generation', 'suspended', 'days'),
        redis.call('HMGET', KEYS[3], unpack(ARGV))}
