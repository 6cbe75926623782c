"""Links for a player's browser."""

from urllib.parse import urlencode

from flask import request

from sabot.app.service import Service
from sabot.store.unlogged.sessions import Session


def server_url(service: Service) -> str:
    return (service.settings.public_url or request.host_url).rstrip("/")


def launch_link(
    service: Service, table_id: str, session: Session, token: str, page: str | None = None
) -> str:
    """Build a link to a table. The token is in the fragment, which browsers never send, so no server logs it."""
    given = {"server": server_url(service), "table": table_id, "player_id": session.player_id, "token": token}
    given |= {"lang": session.lang} if session.lang else {}
    return f"{page or server_url(service) + '/table'}#{urlencode(given)}"


def bet_link(service: Service, bet_id: str, token: str, lang: str | None = None) -> str:
    given = {"bet": bet_id, "token": token} | ({"lang": lang} if lang else {})
    return f"{server_url(service)}/bet#{urlencode(given)}"
