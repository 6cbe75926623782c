"""A witness for an outsider to run: C2SP tlog-witness, with its own key and store."""
