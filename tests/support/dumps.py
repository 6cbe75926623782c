"""Everything in a Redis, as JSON that any version of Redis or Valkey can be given back."""


def _text(value):
    return value.decode("latin-1")


def dump(client, pattern="*"):
    readers = {
        b"string": lambda key: _text(client.get(key) or b""),
        b"hash": lambda key: {_text(k): _text(v) for k, v in sorted(client.hgetall(key).items())},
        b"set": lambda key: sorted(map(_text, client.smembers(key))),
        b"list": lambda key: list(map(_text, client.lrange(key, 0, -1))),
        b"zset": lambda key: {_text(k): v for k, v in client.zrange(key, 0, -1, withscores=True)},
        b"stream": lambda key: {
            _text(id_): {_text(k): _text(v) for k, v in f.items()} for id_, f in client.xrange(key)
        },
    }
    types = {key: client.type(key) for key in sorted(client.scan_iter(pattern, count=1000))}
    return {_text(key): {_text(kind): readers[kind](key)} for key, kind in types.items() if kind != b"none"}


def load(client, dumped):
    def raw(fields):
        return {name.encode("latin-1"): value.encode("latin-1") for name, value in fields.items()}

    writers = {
        "string": lambda key, value: client.set(key, value.encode("latin-1")),
        "hash": lambda key, value: client.hset(key, mapping=raw(value)),
        "set": lambda key, value: client.sadd(key, *value),
        "zset": lambda key, value: client.zadd(key, value),
        "stream": lambda key, value: [client.xadd(key, raw(fields), id=id_) for id_, fields in value.items()],
    }
    for key, entry in dumped.items():
        ((kind, value),) = entry.items()
        writers[kind](key, value)
