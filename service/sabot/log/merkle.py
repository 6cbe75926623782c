"""RFC 6962 Merkle trees, grown a leaf at a time in logarithmic memory."""

from collections.abc import Sequence
from hashlib import sha256


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


class Tree:
    """A tree's right edge: the root of one perfect subtree for each bit set in `size`, largest first."""

    def __init__(self, size: int = 0, edge: Sequence[bytes] = ()) -> None:
        if len(edge) != size.bit_count():
            raise ValueError(f"a tree of {size} leaves has {size.bit_count()} edge hashes, not {len(edge)}")
        self.size = size
        self.edge = list(edge)

    def append(self, leaf: bytes) -> None:
        node, carries = leaf_hash(leaf), self.size
        while carries & 1:
            node = node_hash(self.edge.pop(), node)
            carries >>= 1
        self.edge.append(node)
        self.size += 1

    def extend(self, leaves: Sequence[bytes]) -> None:
        """Append many leaves. The result is that of `append` for each, but hashing a level at a time is faster."""
        nodes, size, lower_edge = [sha256(b"\x00" + leaf).digest() for leaf in leaves], self.size, []
        while nodes:
            if size & 1:
                nodes.insert(0, self.edge.pop())
            if len(nodes) & 1:
                lower_edge.append(nodes.pop())
            pairs = zip(nodes[::2], nodes[1::2], strict=True)
            nodes, size = [sha256(b"\x01" + left + right).digest() for left, right in pairs], size >> 1
        self.edge += reversed(lower_edge)
        self.size += len(leaves)

    def root(self) -> bytes:
        if not self.edge:
            return sha256().digest()
        root = self.edge[-1]
        for left in reversed(self.edge[:-1]):
            root = node_hash(left, root)
        return root
