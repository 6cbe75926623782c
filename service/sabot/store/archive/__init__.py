"""The files that take old events, and their indexes, out of Redis."""
