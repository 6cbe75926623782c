import json
from pathlib import Path

import msgspec

from sabot import canonical
from sabot.house.events import WalletConfigured
from sabot.store.derived.outbox import Attempts

STORED = json.loads((Path(__file__).parent / "wallet-1" / "stored.json").read_text())


def test_stored_settings_encode_to_the_same_bytes():
    """A change of the settings is guarded by these bytes."""
    settings = msgspec.json.decode(STORED["wallet"], type=WalletConfigured)
    assert (settings.next_sealed_key, canonical.encode(settings).decode()) == ("s1.next", STORED["wallet"])


def test_stored_attempts_still_open():
    assert [msgspec.json.decode(each, type=Attempts) for each in STORED["attempts"]] == [
        Attempts(2, "HTTP 502"),
        Attempts(debit_status="RS_OK"),
        Attempts(acknowledged_at=1798229000000),
    ]
