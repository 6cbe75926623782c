"""The golden table read by the format pages alone, with none of the product's code."""

import base64
import hashlib
import hmac
import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from tests.support.paths import GOLDEN

HEADER, *LINES = (GOLDEN / "v1" / "table-t.jsonl").read_bytes().splitlines()


def sha(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def root(lines):
    if len(lines) == 1:
        return sha(b"\0", lines[0])
    split = 1 << (len(lines) - 1).bit_length() - 1
    return sha(b"\1", root(lines[:split]), root(lines[split:]))


def test_the_checkpoint():
    name, key_id, key = (GOLDEN / "v1" / "verifier.pub").read_text().strip().split("+", 2)
    text, _, signature_line = json.loads(HEADER)["checkpoint"].partition("\n\n")
    signature, key = base64.b64decode(signature_line.split()[2]), base64.b64decode(key)
    assert signature[:4].hex() == key_id == sha(name.encode(), b"\n", key)[:4].hex()
    Ed25519PublicKey.from_public_bytes(key[1:]).verify(signature[4:], f"{text}\n".encode())
    assert text.split("\n") == [
        "golden/default/1/table/t",
        str(len(LINES)),
        base64.b64encode(root(LINES)).decode(),
    ]


def test_the_lines_and_cards():
    seeds, commitments, drawn = {}, {}, 0
    for line in LINES:
        event = json.loads(line)
        assert json.dumps(event, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode() == line
        kind, data = event["type"], event["data"]
        if kind == "shoe_committed":
            commitments[data["shoe"]], seeds[data["shoe"]] = bytes.fromhex(data["commitment"]), []
        elif kind == "client_seed_added":
            seeds[data["shoe"]].append(bytes.fromhex(data["seed_hash"]))
        elif kind == "shoe_shuffled":
            before = commitments[data["shoe"]]
            salt = sha(b"sabot/salt/v1", before, *seeds[data["shoe"]])
            cards = [rank + suit for suit in "SHDC" for rank in "A23456789TJQK"] * data["decks"]
            rules_hash = sha(json.dumps(data["rules"], sort_keys=True, separators=(",", ":")).encode())
        elif kind == "round_opened":
            assert (data["salt"], data["rules_hash"]) == (salt.hex(), rules_hash.hex())
        elif kind == "card_drawn":
            link, here = bytes.fromhex(data["link"]), data["position"] - 1
            x = int.from_bytes(hmac.digest(link, b"sabot/card/v1" + salt + bytes(33), "sha256"))
            there = here + x % (len(cards) - here)
            cards[here], cards[there] = cards[there], cards[here]
            assert (sha(b"sabot/link/v1", link), data["card"]) == (before, cards[here])
            before, drawn = link, drawn + 1
    assert drawn > 16
