"""Replays a log and believes nothing that it can derive. Pure: it needs no server and no secret."""
