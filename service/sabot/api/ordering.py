"""The query of a list that can run in either direction."""

from typing import Any

from sabot.api import fields as f


class Ordered(f.Input):
    order = f.one_of(
        "oldest",
        "newest",
        load_default="oldest",
        metadata={"description": "Which come first. Send the same for every page."},
    )


def page_of(query: dict[str, Any]) -> tuple[Any, int, bool]:
    """The cursor, the limit, and whether the newest come first."""
    return query.get("after"), query["limit"], query["order"] == "newest"
