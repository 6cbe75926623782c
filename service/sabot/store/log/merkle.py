"""A stream's Merkle tree. Large subtrees are stored, so any root or proof needs only a few lines."""

from collections.abc import Sequence

from sabot.log.merkle import Tree, leaf_hash, node_hash
from sabot.store.archive.segments import Segment
from sabot.store.connection import Store
from sabot.store.keyspace import Keys
from sabot.store.log.streams import Stream

# Subtrees of this many leaves and more are stored. Smaller ones are hashed again from the lines.
TILE = 256


def nodes_within(segment: Segment) -> list[str]:
    """Name the stored subtrees to delete when a segment is archived: those inside it and smaller than it."""
    before, length = segment.first - 1, segment.last - segment.first + 1
    return [
        f"{start}-{start + width}"
        for width in (TILE << level for level in range(((length - 1) // TILE).bit_length()))
        for start in range(-(-before // width) * width, segment.last - width + 1, width)
    ]


class _NotingTree(Tree):
    """A tree that records the root of each large subtree when the subtree is completed."""

    def __init__(self, size: int, edge: list[bytes]) -> None:
        super().__init__(size, edge)
        self.completed: dict[str, bytes] = {}

    def extend(self, leaves: Sequence[bytes]) -> None:
        while len(leaves) >= (room := TILE - self.size % TILE):
            super().extend(leaves[: room - 1])
            end, node = self.size + 1, leaf_hash(leaves[room - 1])
            for level in range(1, (end & -end).bit_length()):
                node = node_hash(self.edge[-level], node)
                if 1 << level >= TILE:
                    self.completed[f"{end - (1 << level)}-{end}"] = node
            self.append(leaves[room - 1])
            leaves = leaves[room:]
        super().extend(leaves)


class StoredTree:
    def __init__(self, store: Store, operator: str, name: str) -> None:
        self.stream = Stream(store, operator, name)
        self._store = store
        self._operator = operator
        self._key, self._nodes_key = Keys(operator).tree(name), Keys(operator).nodes(name)
        self._known: dict[tuple[int, int], bytes] = {}

    def grow(self, afresh: bool = False) -> tuple[Tree, bool]:
        """Extend the tree over every durable event. Returns the tree, and whether it is larger than the checkpoint."""
        size, edge = (0, b"") if afresh else self._store.of(self._operator).hmget(self._key, "size", "edge")
        signed = int(size or 0) if edge else 0
        tree = _NotingTree(signed, [edge[at : at + 32] for at in range(0, 32 * signed.bit_count(), 32)])
        for page in self.stream.pages(signed, self.stream.durable_size()):
            tree.extend(page)
            if tree.completed:
                self._keep_nodes(tree.completed)
                tree.completed = {}
        return tree, tree.size > signed

    def _keep_nodes(self, nodes: dict[str, bytes]) -> None:
        for name in list(nodes):
            segment = self.stream.segments.holding(int(name.partition("-")[2]))
            if segment and name in nodes_within(segment):
                del nodes[name]
        if nodes:
            self._store.of(self._operator).hset(self._nodes_key, mapping=nodes)

    def note(self) -> str | None:
        """The latest checkpoint."""
        note = self._store.of(self._operator).hget(self._key, "note")
        return note.decode() if note else None

    def keep_checkpoint(self, tree: Tree, note: str) -> None:
        self._store.run("checkpoint", [self._key], tree.size, b"".join(tree.edge), note)

    def edge(self, size: int) -> list[bytes]:
        """Return the tree's edge at `size`. Like `subtree`, this works only up to the size that `grow` has reached."""
        ends = [size >> bit << bit for bit in reversed(range(size.bit_length())) if size >> bit & 1]
        return [self.subtree(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    def root(self, size: int) -> bytes:
        return Tree(size, self.edge(size)).root()

    def subtree(self, start: int, end: int) -> bytes:
        if (node := self._known.get((start, end))) is None:
            node = self._known[start, end] = self._find_subtree(start, end)
        return node

    def _find_subtree(self, start: int, end: int) -> bytes:
        if (width := end - start) == 1:
            tile = start - start % TILE
            leaves = map(leaf_hash, self.stream.page(tile, TILE))
            self._known.update(((index, index + 1), leaf) for index, leaf in enumerate(leaves, tile))
            return self._known[start, end]
        is_stored = width >= TILE and width.bit_count() == 1
        if is_stored and (node := self._store.of(self._operator).hget(self._nodes_key, f"{start}-{end}")):
            return bytes(node)
        split = start + (1 << (width - 1).bit_length() - 1)
        return node_hash(self.subtree(start, split), self.subtree(split, end))
