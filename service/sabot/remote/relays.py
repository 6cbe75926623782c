"""Fetches a beacon from drand's relays. None is trusted: only the signature counts."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

import msgspec

from sabot.game.beacon import Chain, Signature
from sabot.remote.outbound import ANYWHERE, Unreachable, get

_QUICKNET_HASH = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971"
QUICKNET_RELAYS = tuple(
    f"https://{host}/{_QUICKNET_HASH}"
    for host in ("api.drand.sh", "api2.drand.sh", "api3.drand.sh", "drand.cloudflare.com")
)
TIMEOUT_SECONDS = 3


class NoBeacon(Exception):
    """No relay gave the beacon. Players see the message, so it names relays by number and not by URL."""


class _Reply(msgspec.Struct):
    signature: Signature


def fetch_beacon(relays: Sequence[str], chain: Chain, beacon_round: int) -> str:
    """Return a beacon's verified signature. All relays are asked at once, so a slow relay causes no delay."""
    if not (relays := relays or (QUICKNET_RELAYS if chain.is_quicknet else ())):
        raise NoBeacon("no relay is set for its chain")
    pool, failures = ThreadPoolExecutor(len(relays)), []
    try:
        asked = {pool.submit(_ask, each, chain, beacon_round): place for place, each in enumerate(relays, 1)}
        for answer in as_completed(asked):
            try:
                return answer.result()
            except NoBeacon as failure:
                failures.append(f"relay {asked[answer]} {failure}")
    finally:
        pool.shutdown(wait=False)
    raise NoBeacon("; ".join(sorted(failures)))


def _ask(relay: str, chain: Chain, beacon_round: int) -> str:
    try:
        # Any address is allowed, because relays come from the deployment's settings and not from a tenant.
        status, body = get(f"{relay}/public/{beacon_round}", TIMEOUT_SECONDS, ANYWHERE)
        if status != 200:
            raise NoBeacon(
                "does not have it yet" if status in (404, 425) else f"answers with status {status}"
            )
        signature = msgspec.json.decode(body, type=_Reply).signature
    except Unreachable:
        raise NoBeacon("cannot be reached") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise NoBeacon("sends no beacon") from None
    if not chain.has_signed(beacon_round, signature):
        raise NoBeacon("sends a wrong signature")
    return signature
