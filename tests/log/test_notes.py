import pytest

from sabot.log.checkpoints import Checkpoint
from sabot.log.merkle import Tree
from sabot.log.notes import BadKey, BadNote, Note, Signer, VerifierKey
from tests.support.logs import KEY, SIGNER
from tests.support.paths import public_data


def test_public_notes():
    cases = public_data("signed-notes.json")
    assert len(cases) == 3
    for case in cases:
        key = VerifierKey.parse(case["vkey"])
        assert str(key) == case["vkey"]
        assert Note.parse(case["note"]).signer([SIGNER.verifier_key, key]) == key
        with pytest.raises(BadNote):
            Note.parse("x" + case["note"]).signer([key])


def test_every_checkpoint_of_a_public_log():
    log, tree = public_data("tessera-log.json"), Tree()
    assert len(log["checkpoints"]) == 16
    for signed, entry in zip(log["checkpoints"], [*log["entries_hex"], ""], strict=True):
        note = Note.parse(signed)
        assert note.signer([VerifierKey.parse(log["vkey"])])
        assert Checkpoint.parse(note.text) == ("example.com/log/testdata", tree.size, tree.root())
        assert Checkpoint.parse(note.text).text == note.text
        tree.append(bytes.fromhex(entry))


def test_another_key_of_the_same_name_is_not_the_signer():
    assert Note.parse(SIGNER.sign("text\n")).signer([Signer("test", b"x" * 32).verifier_key]) is None


def test_a_witness_s_signature_may_stand_beside_ours():
    cosigned = SIGNER.sign("text\n") + Signer("witness", b"x" * 32).sign("text\n").partition("\n\n")[2]
    assert Note.parse(cosigned).signer([SIGNER.verifier_key]) == SIGNER.verifier_key


@pytest.mark.parametrize(
    "note",
    ["text\n", "text\n\n", "text\n\n- a AAAAAAAA\n", "te\rxt\n\n— a AAAAAAAA\n", "text\n\n— a AAAAAAAAA\n"],
)
def test_a_malformed_note_is_refused(note):
    with pytest.raises(BadNote):
        Note.parse(note)


@pytest.mark.parametrize("key", ["", KEY[:-1], "x" + KEY, KEY[:-1] + "A"])
def test_a_mistyped_key_is_refused(key):
    with pytest.raises(BadKey):
        VerifierKey.parse(key)
