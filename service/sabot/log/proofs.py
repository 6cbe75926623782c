"""Inclusion and consistency proofs (RFC 6962 section 2.1). Checking one needs no log."""

from collections.abc import Callable, Sequence

from sabot.log.merkle import node_hash

# The root of the leaves from the first index up to, but without, the second.
Subtree = Callable[[int, int], bytes]
_Step = tuple[int, int, bool]


def _descend(goal: int, size: int, to_leaf: bool) -> tuple[list[_Step], int]:
    """Walk from the root to a node whose last leaf is number `goal` (from 1).

    With `to_leaf` that node is the leaf itself, and otherwise the highest such node.

    Returns the siblings passed, lowest first, each as (start, end, is on the left), and the node's start.
    """
    start, end, siblings = 0, size, []
    while end - start > 1 and (to_leaf or end != goal):
        split = start + (1 << (end - start - 1).bit_length() - 1)
        if goal <= split:
            siblings.append((split, end, False))
            end = split
        else:
            siblings.append((start, split, True))
            start = split
    return siblings[::-1], start


def prove_inclusion(subtree: Subtree, index: int, size: int) -> list[bytes]:
    siblings, _ = _descend(index + 1, size, to_leaf=True)
    return [subtree(start, end) for start, end, _ in siblings]


def check_inclusion(leaf_hash: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= index < size or any(len(node) != 32 for node in (leaf_hash, *proof)):
        return False
    siblings, _ = _descend(index + 1, size, to_leaf=True)
    if len(proof) != len(siblings):
        return False
    node = leaf_hash
    for (_, _, on_left), sibling in zip(siblings, proof, strict=True):
        node = node_hash(sibling, node) if on_left else node_hash(node, sibling)
    return node == root


def prove_consistency(subtree: Subtree, old_size: int, size: int) -> list[bytes]:
    siblings, start = _descend(old_size, size, to_leaf=False)
    # A node that starts at 0 is the old root, which the checker already has.
    first = [subtree(start, old_size)] if start else []
    return first + [subtree(start, end) for start, end, _ in siblings]


def check_consistency(old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]) -> bool:
    if not 0 < old_size <= size or any(len(node) != 32 for node in proof):
        return False
    siblings, start = _descend(old_size, size, to_leaf=False)
    nodes = list(proof) if start else [old_root, *proof]
    if len(nodes) != len(siblings) + 1:
        return False
    old = new = nodes[0]
    for (_, _, on_left), sibling in zip(siblings, nodes[1:], strict=True):
        if on_left:
            old, new = node_hash(sibling, old), node_hash(sibling, new)
        else:
            new = node_hash(new, sibling)
    return old == old_root and new == root
