#!lua flags=allow-oom
-- Saves a checkpoint (ARGV: size, edge, note) in KEYS[1], unless a later one is already there.

if tonumber(ARGV[1]) >= tonumber(redis.call('HGET', KEYS[1], 'size') or 0) then
  redis.call('HSET', KEYS[1], 'size', ARGV[1], 'edge', ARGV[2], 'note', ARGV[3])
end
