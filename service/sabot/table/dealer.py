"""The only code that sees a seed. It derives each from a master secret, so that none is ever stored."""

import hmac
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import islice
from typing import Literal, cast

from sabot.errors import Code, Refusal
from sabot.game.cards import Card
from sabot.game.shoe import chain, deal_shoe
from sabot.table.events import RetireReason, ShoeCommitted, ShoeRetired
from sabot.table.state import LiveShoe

SANDBOX = "sandbox"


@dataclass(frozen=True)
class Dealer:
    """A table's dealer for one decision: `nonce` is fresh, and commits at most one shoe."""

    stream: str
    nonce: str
    # By secret id. The last one seeds new shoes.
    master_secrets: Mapping[str, bytes] = field(repr=False)
    lost_secret_ids: frozenset[str] = frozenset()
    sandbox_seed: str | None = None

    def commit(self, shoe: int, decks: int) -> ShoeCommitted:
        secret_id = SANDBOX if self.sandbox_seed else list(self.master_secrets)[-1]
        commitment = chain(self._derive(secret_id, shoe, self.nonce), decks)[0]
        return ShoeCommitted(shoe, cast(Literal[6, 8], decks), commitment.hex(), self.nonce, secret_id)

    def has_lost(self, shoe: ShoeCommitted) -> bool:
        return shoe.secret_id in self.lost_secret_ids

    def next_cards(self, shoe: LiveShoe) -> Iterator[tuple[int, Card, str]]:
        """The position, card and link of all that is still in the shoe."""
        cards = deal_shoe(
            self._seed(shoe.committed), shoe.committed.decks, bytes.fromhex(shoe.salt), shoe.beacons
        )
        for position, (card, link) in islice(enumerate(cards, 1), shoe.drawn, None):
            yield position, card, link.hex()

    def retire(self, shoe: ShoeCommitted, reason: RetireReason) -> ShoeRetired:
        return ShoeRetired(shoe.shoe, reason, None if self.has_lost(shoe) else self._seed(shoe).hex())

    def _seed(self, shoe: ShoeCommitted) -> bytes:
        # Do not treat a secret that this process lacks as lost, because another process may have it.
        if not self.sandbox_seed and shoe.secret_id not in self.master_secrets:
            raise Refusal(Code.SECRET_UNAVAILABLE, f"this process lacks master secret {shoe.secret_id}")
        return self._derive(shoe.secret_id, shoe.shoe, shoe.nonce)

    def _derive(self, secret_id: str, shoe: int, nonce: str) -> bytes:
        if self.sandbox_seed:
            return sha256(f"sabot/sandbox/v1\n{shoe}\n{self.sandbox_seed}".encode()).digest()
        message = f"sabot/seed/v1\n{self.stream}\n{shoe}\n{nonce}".encode()
        return hmac.digest(self.master_secrets[secret_id], message, "sha256")
