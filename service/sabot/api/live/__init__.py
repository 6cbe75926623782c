"""Server-sent events: a table's raw feed, its ready-made view, and the hub that writes both to their watchers."""
