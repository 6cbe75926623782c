from base64 import b64decode

import pytest

from sabot.log.merkle import Tree, leaf_hash
from sabot.log.proofs import check_consistency, check_inclusion, prove_consistency, prove_inclusion
from tests.support.paths import public_data

LEAVES = [bytes([n]) for n in range(20)]


def root_of(leaves):
    tree = Tree()
    for leaf in leaves:
        tree.append(leaf)
    return tree.root()


def subtree(start, end):
    return root_of(LEAVES[start:end])


def damaged(proof):
    yield [*proof, bytes(32)]
    for index in range(len(proof)):
        yield proof[:index] + proof[index + 1 :]
        yield [*proof[:index], bytes(32), *proof[index + 1 :]]


def test_public_roots():
    vectors = public_data("rfc6962-roots.json")
    leaves = list(map(bytes.fromhex, vectors["leaves_hex"]))
    assert [root_of(leaves[:size]).hex() for size in range(9)] == vectors["roots_hex_by_size"]


def test_public_inclusion_proofs():
    cases = public_data("rfc6962-inclusion.json")
    assert len(cases) == 98
    for case in cases:
        leaf, root, proof = (
            b64decode(case["leafHash"]),
            b64decode(case["root"]),
            list(map(b64decode, case["proof"] or [])),
        )
        assert check_inclusion(leaf, case["leafIdx"], case["treeSize"], proof, root) != case["wantErr"], case[
            "file"
        ]


def test_public_consistency_proofs():
    cases = public_data("rfc6962-consistency.json")
    assert len(cases) == 98
    for case in cases:
        old, new, proof = (
            b64decode(case["root1"]),
            b64decode(case["root2"]),
            list(map(b64decode, case["proof"] or [])),
        )
        assert check_consistency(case["size1"], old, case["size2"], new, proof) != case["wantErr"], case[
            "file"
        ]


def test_a_tree_goes_on_from_its_edge():
    tree = Tree()
    for size, leaf in enumerate(LEAVES, 1):
        tree = Tree(tree.size, tree.edge)
        tree.append(leaf)
        assert tree.root() == root_of(LEAVES[:size])


def test_every_proof_checks_and_no_damaged_one_does():
    for size in range(1, len(LEAVES) + 1):
        root = subtree(0, size)
        for index in range(size):
            leaf, old = leaf_hash(LEAVES[index]), subtree(0, index + 1)
            included, extended = (
                prove_inclusion(subtree, index, size),
                prove_consistency(subtree, index + 1, size),
            )
            assert check_inclusion(leaf, index, size, included, root)
            assert check_consistency(index + 1, old, size, root, extended)
            assert not any(check_inclusion(leaf, index, size, bad, root) for bad in damaged(included))
            assert not any(check_consistency(index + 1, old, size, root, bad) for bad in damaged(extended))


@pytest.mark.parametrize("before", [0, 1, 6, 7, 8])
def test_extending_is_appending_each(before):
    leaves = [bytes([n]) for n in range(40)]
    for count in range(len(leaves) - before):
        one_by_one, at_once = Tree(), Tree()
        for leaf in leaves[: before + count]:
            one_by_one.append(leaf)
        at_once.extend(leaves[:before])
        at_once.extend(leaves[before : before + count])
        assert vars(at_once) == vars(one_by_one)
