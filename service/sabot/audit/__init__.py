"""Replays a log and recomputes every result in it. Pure: it needs no server and no secret."""
