"""Redis and the archive. The streams are the only truth. `keyspace.py` says which keys derive from them."""
