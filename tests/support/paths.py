import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GOLDEN = ROOT / "tests" / "golden"

_PUBLIC = ROOT.parent / "shared" / "data" / "public"


def public_data(name):
    """Other people's test data is not part of this repository."""
    if not (_PUBLIC / name).exists():
        pytest.skip(f"the public test data {name} is not beside the checkout")
    text = (_PUBLIC / name).read_text()
    return json.loads(text) if name.endswith(".json") else text
