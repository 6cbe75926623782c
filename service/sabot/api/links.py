"""Links for a player's browser."""

from urllib.parse import urlencode

from flask import request

from sabot.app.service import Service


def server_url(service: Service) -> str:
    return (service.settings.public_url or request.host_url).rstrip("/")


def launch_link(service: Service, table_id: str, player_id: str, token: str, page: str | None = None) -> str:
    """A browser sends no fragment to any server, so the token reaches no log."""
    given = {"server": server_url(service), "table": table_id, "player_id": player_id, "token": token}
    return f"{page or server_url(service) + '/table'}#{urlencode(given)}"
