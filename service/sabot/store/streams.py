"""Reads one stream by `seq`, and keeps its latest checkpoint."""

from collections.abc import Iterator, Sequence

from sabot.log.lines import Record, decode_line
from sabot.log.merkle import Tree
from sabot.store.connection import Store
from sabot.store.keyspace import Keys

PAGE = 1000


class Stream:
    def __init__(self, store: Store, operator: str, name: str) -> None:
        self.name = name
        self._store = store
        self._key = Keys(operator).stream(name)
        self._tree_key = Keys(operator).tree(name)

    def size(self) -> int:
        last = self._store.redis.xrevrange(self._key, count=1)
        return int(last[0][0].split(b"-")[0]) if last else 0

    def page(self, after: int, limit: int) -> list[bytes]:
        return [fields[b"line"] for _, fields in self._store.redis.xrange(self._key, after + 1, count=limit)]

    def pages(self, after: int, through: int) -> Iterator[list[bytes]]:
        while after < through:
            page = self.page(after, min(PAGE, through - after))
            if not page:
                raise LookupError(f"{self._key} ends at {after}, before {through}")
            after += len(page)
            yield page

    def records(self, after: int, through: int) -> Iterator[Record]:
        return (decode_line(line) for page in self.pages(after, through) for line in page)

    def record(self, seq: int) -> Record:
        return next(self.records(seq - 1, seq))

    def tree(self) -> Tree:
        """The tree as far as it has been signed."""
        size, edge = self._store.redis.hmget(self._tree_key, "size", "edge")
        return Tree(int(size), [edge[at : at + 32] for at in range(0, len(edge), 32)]) if size else Tree()

    def keep_checkpoint(self, tree: Tree, note: str) -> None:
        self._store.run("checkpoint", [self._tree_key], tree.size, b"".join(tree.edge), note)


def read_each(store: Store, operator: str, places: Sequence[tuple[str, int]]) -> list[Record]:
    """Single events by stream and `seq`, in one round trip."""
    pipeline, keys = store.redis.pipeline(transaction=False), Keys(operator)
    for stream, seq in places:
        pipeline.xrange(keys.stream(stream), seq, seq)
    return [decode_line(entries[0][1][b"line"]) for entries in pipeline.execute()]
