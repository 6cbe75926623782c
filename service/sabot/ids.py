"""The grammar of every name and number that comes from outside."""

from typing import Annotated

from msgspec import Meta

# Table and operator ids.
ID = r"[a-z0-9_-]{1,64}"
ID_RULE = "1 to 64 of a-z 0-9 _ -"
PLAYER_ID = r"[A-Za-z0-9][A-Za-z0-9._:|@-]{0,127}"
PLAYER_ID_RULE = "1 to 128 of A-Z a-z 0-9 . _ - : | @, starting with a letter or digit"
DEPLOYMENT = r"[a-z0-9][a-z0-9.-]{0,63}"
DEPLOYMENT_RULE = "1 to 64 of a-z 0-9 . -, starting with a letter or digit"
CURRENCY = r"[A-Za-z][A-Za-z0-9]{2,9}"
CURRENCY_RULE = "3 to 10 letters or digits, such as EUR or uBTC"
BET_ID = r"[0-9a-f]{32}"
HASH = r"[0-9a-f]{64}"

MAX_AMOUNT = 10**12
# The largest integer that JavaScript and Redis's Lua hold exactly.
MAX_INTEGER = 2**53 - 1

Hash = Annotated[str, Meta(pattern=rf"\A{HASH}\Z")]
BetId = Annotated[str, Meta(pattern=rf"\A{BET_ID}\Z")]
PlayerId = Annotated[str, Meta(pattern=rf"\A{PLAYER_ID}\Z")]
Amount = Annotated[int, Meta(ge=1, le=MAX_AMOUNT)]
Ordinal = Annotated[int, Meta(ge=1, le=MAX_INTEGER)]
Count = Annotated[int, Meta(ge=0, le=MAX_INTEGER)]
