#!lua flags=allow-oom
-- Removes the mark (KEYS[1]) of the stream ARGV[1], if its count (KEYS[2]) is still ARGV[2].

if (redis.call('HGET', KEYS[2], ARGV[1]) or '0') == ARGV[2] then
  redis.call('ZREM', KEYS[1], ARGV[1])
end
