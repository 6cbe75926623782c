import json

import pytest

from sabot.remote.wallet import load_private_key, load_public_key, new_private_key
from sabot.walletkit.books import Books
from tests.support import peers
from tests.support.processes import sabot


class Forgetful(Books):
    def answer(self, call, request):
        self.transactions.pop(request.get("transaction_uuid"), None)
        return super().answer(call, request)


class DeafToEarlyRollbacks(Books):
    def rollback(self, rollback):
        return (
            super().rollback(rollback)
            if rollback["reference_transaction_uuid"] in self.transactions
            else None
        )


@pytest.mark.parametrize(
    ("books", "checks_signatures", "broken"),
    [
        (Books, True, []),
        (Books, False, ["A call signed"]),
        (Forgetful, True, ["An identical ", "Copies that a", "The same id w"]),
        (DeafToEarlyRollbacks, True, ["A rollback be"]),
    ],
)
def test_the_check_names_the_rules_that_a_wallet_breaks(tmp_path, books, checks_signatures, broken):
    public = sabot("wallet", "keygen", tmp_path / "key.pem").stdout
    with peers.wallet(books("EUR", 10**8)) as wallet:
        wallet.key = load_public_key(public.encode()) if checks_signatures else None
        options = [
            "--private-key",
            tmp_path / "key.pem",
            "--player",
            "ann",
            "--token",
            "t",
            "--expired-token",
            "expired",
        ]
        result = sabot("wallet", "check", wallet.url, *options, "--json")
    assert [each["rule"][:13] for each in json.loads(result.stdout)["rules"] if each["broken"]] == broken
    assert result.returncode == bool(broken)
    assert broken or wallet.books.balances == {"ann": 10**8}


@pytest.mark.parametrize("protocol", ["caleta", "hub88"])
@pytest.mark.parametrize("valkyrie", [False, True])
def test_the_reference_wallet_passes_in_each_protocol(tmp_path, protocol, valkyrie):
    (path := tmp_path / "key.pem").write_bytes(private := new_private_key())
    with peers.wallet(cents=1999, protocol=protocol, valkyrie=valkyrie) as wallet:
        wallet.key = load_private_key(private).public_key()
        options = ["--private-key", path, "--player", "ann", "--token", "t", "--protocol", protocol]
        result = sabot("wallet", "check", wallet.url, *options)
    assert (result.returncode, wallet.books.balances) == (0, {"ann": 1_999_000}), result.stdout
